use std::path::PathBuf;

use sivcrypt_format::Encryptor;
use sivcrypt_fs::Reading;

use super::append_log::OpenLog;
use crate::args::encrypt::EncryptArgs;
use crate::credentials::files::CredentialFiles;
use crate::failure::{Failure, Status};
use crate::output::{self, Outputs};
use crate::plan::inputs::Plan;
use crate::plan::job::{CommandLine, Destination, Job, Origin};
use crate::plan::naming::{self, Rename};
use crate::plan::tree::Selection;
use crate::run::outcome::Outcome;
use crate::settings::Settings;
use crate::{environment, input, run, ui};

impl EncryptArgs {
    fn plan(&mut self) -> Result<Plan, Failure> {
        let mut trailing = std::mem::take(&mut self.trailing).into_iter();
        if self.from_command {
            let program = trailing.next().expect("clap requires a program");
            let secrets = &self.container.locks.secrets;
            let line = CommandLine {
                program,
                arguments: trailing.collect(),
                withheld: secrets.key_env.iter().chain(&secrets.passphrase_env).cloned().collect(),
                accepted: self.accept_status.clone(),
            };
            return Ok(Plan::of(vec![Job::new(Origin::Command(line.into()))]));
        }
        self.inputs.paths.extend(trailing.map(PathBuf::from));
        // Deterministic mode takes no seed, but must not back it up either.
        let seed_file = self.container.writer.seed_file.clone().or_else(environment::seed_file);
        Plan::new(
            &self.inputs,
            &Selection::Plaintext {
                output_dir: self.output.output_dir.as_deref(),
                seed_file: seed_file.as_deref(),
            },
        )
    }
}

pub fn run(mut args: EncryptArgs, settings: &Settings) -> Result<Status, Failure> {
    args.container.settle(args.deterministic)?;
    let mut plan = args.plan()?;
    if args.log && args.inputs.paths.len() > 1 {
        return Err(Failure::usage("--log takes one input"));
    }
    let destinations =
        naming::assign_destinations(&mut plan, &args.inputs, &args.output, Rename::AddExtension)?;
    let mut files = CredentialFiles::new(plan.reads_stdin());
    let locks = args.container.read_locks(&mut files, settings)?;
    if args.json {
        output::check_report_beside(
            &destinations,
            output::protected(files.paths.clone(), &plan.jobs),
        )?;
    }
    let content = args.container.content();
    let outputs = Outputs::new(&args.output, content, output::protected(files.paths, &plan.jobs));

    // What can be seen to fail should do so before a prompt, and before the seed advances.
    if plan.jobs.is_empty() {
        return Ok(run::nothing(&plan, args.json));
    }
    if args.log {
        let log = OpenLog::new(&plan.jobs[0], &destinations[0], &outputs, !args.output.no_sync)?;
        let encryptor = args.container.encryptor(locks, false)?;
        return log.write(&encryptor, args.flush_every).map(|()| plan.status);
    }
    let check = || {
        if let [Job { origin: origin @ Origin::File(file), size: Some(_), .. }] = &plan.jobs[..] {
            file.open().map_err(|error| Failure::from(error).about(origin))?;
        }
        destinations
            .iter()
            .filter(|destination| {
                plan.jobs.len() == 1 || matches!(destination, Destination::Stdout)
            })
            .try_for_each(|destination| outputs.is_needed(destination, None).map(drop))
    };
    if let Err(failure) = check() {
        let origin = plan.jobs[0].origin.clone();
        plan.fail(&origin, failure);
        return Ok(run::nothing(&plan, args.json));
    }
    let encryptor = args.container.encryptor(locks, args.deterministic)?;

    if !plan.uses_terminal(&destinations) {
        ui::start_progress(
            plan.total_size().map(|size| size.saturating_mul(1 + u64::from(args.deterministic))),
        );
    }
    Ok(run::each_write(&plan, settings.threads, args.json, |index, threads| {
        encrypt(&encryptor.with_threads(threads), &plan.jobs[index], &destinations[index], &outputs)
    }))
}

fn encrypt(
    encryptor: &Encryptor,
    job: &Job,
    destination: &Destination,
    outputs: &Outputs,
) -> Result<Outcome, Failure> {
    let origin = &job.origin;
    // A producer starts only once its output is sure; a file is opened before folders are made for it.
    let opened = matches!(origin, Origin::File(_) | Origin::Stdin)
        .then(|| input::open(job, Reading::Plaintext))
        .transpose()?;
    let modified = opened.as_ref().and_then(|opened| opened.modified);
    let Some(mut output) = outputs.create(destination, modified)? else {
        return Ok(Outcome::skipped(origin, destination));
    };
    let opened = opened.map_or_else(|| input::open(job, Reading::Plaintext), Ok)?;
    let result = encryptor.encrypt(opened.input, &mut output);
    let bytes = result.map_err(|error| Failure::in_transfer(error, origin, destination))?;
    Ok(Outcome::transferred(origin, outputs.written(output, destination), bytes))
}
