use std::path::PathBuf;

use sivcrypt_ops::{Failure, LockOptions, Locks, Session, Status, default_seed_file};

use super::append_log::append;
use crate::args::encrypt::EncryptArgs;
use crate::options::Options;
use crate::plan::inputs::Plan;
use crate::plan::job::{CommandLine, Destination, Job, Origin};
use crate::plan::naming::{self, Rename};
use crate::plan::stdout;
use crate::plan::tree::Selection;
use crate::run::outcome::Outcome;
use crate::{run, ui};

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
        let seed_file = self.container.writer.seed_file.clone().or_else(default_seed_file);
        Plan::new(
            &self.inputs,
            &Selection::Plaintext {
                output_dir: self.output.output_dir.as_deref(),
                seed_file: seed_file.as_deref(),
            },
        )
    }
}

pub fn run(mut args: EncryptArgs, session: &Session) -> Result<Status, Failure> {
    let mut plan = args.plan()?;
    if args.log && args.inputs.paths.len() > 1 {
        return Err(Failure::usage("--log takes one input"));
    }
    let destinations =
        naming::assign_destinations(&mut plan, &args.inputs, &args.output, Rename::AddExtension)?;
    let options = Options::beside(&plan).container(args.container)?;
    let locks = Locks::read(LockOptions { deterministic: args.deterministic, ..options }, session)?;
    match args.json {
        true => stdout::check_report(locks.session(), plan.ids(), &destinations)?,
        false => stdout::refuse_idle_redirect(&destinations)?,
    }
    let outputs = locks.session().outputs((&args.output).into(), locks.content(), plan.ids());
    match &plan.jobs[..] {
        [job] if args.log => {
            return append(&locks, (&job.origin, &destinations[0]), &outputs, args.flush_every)
                .map(|()| plan.status);
        }
        [] | [_] => {}
        // What would fail for every file fails once, and before any is touched.
        _ => {
            let mut piped = destinations.iter().filter(|it| matches!(it, Destination::Stdout));
            piped.try_for_each(|stdout| outputs.check(&stdout.target()?))?;
            locks.encryptor()?;
        }
    }
    if !plan.uses_terminal(&destinations) {
        ui::start_progress(
            plan.total_size().map(|size| size.saturating_mul(1 + u64::from(args.deterministic))),
        );
    }
    Ok(run::each_write(&plan, session.threads, args.json, |index, threads| {
        let (job, destination) = (&plan.jobs[index], &destinations[index]);
        let transfer = locks.encrypt(job.plaintext()?, destination.target()?, &outputs, threads)?;
        Ok(Outcome::of_transfer(&job.origin, destination, transfer))
    }))
}
