use sivcrypt_format::{Container, Error, Offset};
use sivcrypt_fs::Reading;

use super::follow_log::follow;
use crate::args::decrypt::{DecryptArgs, PartArgs};
use crate::credentials::files::CredentialFiles;
use crate::credentials::keys::Keys;
use crate::failure::{Failure, Status};
use crate::output::{self, Content, Outputs};
use crate::plan::inputs::Plan;
use crate::plan::job::{Destination, Job};
use crate::plan::naming::{self, Rename};
use crate::plan::tree::Selection;
use crate::run::outcome::Outcome;
use crate::settings::Settings;
use crate::{input, repair_report, report, run, ui};

impl PartArgs {
    fn is_range(&self) -> bool {
        self.offset.is_some() || self.length.is_some()
    }
}

pub fn run(mut args: DecryptArgs, settings: &Settings) -> Result<Status, Failure> {
    if args.follow && args.inputs.paths.len() > 1 {
        return Err(Failure::usage("--follow takes one input"));
    }
    args.output.stdout |= args.follow;
    let mut plan = Plan::new(&args.inputs, &Selection::Containers)?;
    let destinations =
        naming::assign_destinations(&mut plan, &args.inputs, &args.output, Rename::DropExtension)?;
    let mut files = CredentialFiles::new(plan.reads_stdin());
    let keys = Keys::read(args.keys, &mut files, settings)?;
    if args.json {
        output::check_report_beside(
            &destinations,
            output::protected(files.paths.clone(), &plan.jobs),
        )?;
    }
    let outputs =
        Outputs::new(&args.output, Content::Plaintext, output::protected(files.paths, &plan.jobs));
    if let (true, [job]) = (args.follow, &plan.jobs[..]) {
        return follow(job, keys.for_log()?, args.part.offset, &outputs).map(|()| plan.status);
    }
    if !plan.uses_terminal(&destinations) {
        ui::start_progress(plan.total_size().filter(|_| !args.part.is_range()));
    }
    Ok(run::each_write(&plan, settings.threads, args.json, |index, threads| {
        decrypt(&keys, &args.part, &plan.jobs[index], &destinations[index], &outputs, threads)
            .map_err(|failure| if args.part.salvage { failure.after_salvage() } else { failure })
    }))
}

fn decrypt(
    keys: &Keys,
    part: &PartArgs,
    job: &Job,
    destination: &Destination,
    outputs: &Outputs,
    threads: usize,
) -> Result<Outcome, Failure> {
    let origin = &job.origin;
    let failed = |error| match error {
        Error::NotSeekable => {
            Failure::usage("a negative --offset needs a binary file, not a pipe or armored text")
                .about(origin)
        }
        _ => Failure::in_transfer(error, origin, destination),
    };
    let opened = input::open(job, Reading::Container)?;
    // Only a whole file may pass for the original.
    let modified = opened.modified.filter(|_| !part.is_range());
    // Before any prompt.
    if !outputs.is_needed(destination, modified)? {
        return Ok(Outcome::skipped(origin, destination));
    }
    let container = Container::open(opened.input.salvage(part.salvage)).map_err(failed)?;
    let mut unlocked =
        keys.unlock(container).map_err(|failure| failure.about(origin))?.threads(threads);
    if part.is_range() {
        unlocked = unlocked.range(part.offset.unwrap_or(Offset::FromStart(0)), part.length);
    }

    let Some(mut output) = outputs.create(destination, modified)? else {
        return Ok(Outcome::skipped(origin, destination));
    };
    let findings = unlocked.withheld(output.is_staged()).copy_to(&mut output).map_err(failed)?;
    let (bytes, loss) = (findings.bytes(), report::damage(&findings, "lost, and written as zeros"));
    if let (Some(report), None) = (findings.repair(), &loss) {
        repair_report::warn_if_mended(report, origin);
    }
    output.set_modified(modified.filter(|_| loss.is_none()));
    Ok(Outcome {
        failure: loss.map(|loss| loss.about(origin)),
        ..Outcome::transferred(origin, outputs.written(output, destination), bytes)
    })
}
