use sivcrypt_ops::{Content, Failure, Keys, Part, Remedy, Session, Status};

use super::follow_log::follow;
use crate::args::decrypt::{DecryptArgs, PartArgs};
use crate::options::Options;
use crate::plan::inputs::Plan;
use crate::plan::naming::{self, Rename};
use crate::plan::stdout;
use crate::plan::tree::Selection;
use crate::run::outcome::Outcome;
use crate::{run, ui};

pub fn run(mut args: DecryptArgs, session: &Session) -> Result<Status, Failure> {
    if args.follow && args.inputs.paths.len() > 1 {
        return Err(Failure::usage("--follow takes one input"));
    }
    args.output.stdout |= args.follow;
    let mut plan = Plan::new(&args.inputs, &Selection::Containers)?;
    let destinations =
        naming::assign_destinations(&mut plan, &args.inputs, &args.output, Rename::DropExtension)?;
    let keys = Keys::read(Options::beside(&plan).keys(args.keys)?, session)?;
    if args.json {
        stdout::check_report(keys.session(), plan.ids(), &destinations)?;
    }
    let outputs = keys.session().outputs((&args.output).into(), Content::Plaintext, plan.ids());
    let PartArgs { offset, length, salvage } = args.part;
    if let (true, [job]) = (args.follow, &plan.jobs[..]) {
        return follow(&job.origin, &keys, offset, &outputs).map(|()| plan.status);
    }
    if !plan.uses_terminal(&destinations) {
        ui::start_progress(plan.total_size().filter(|_| offset.is_none() && length.is_none()));
    }
    let is_named_by_us =
        matches!(&destinations[..], [one] if one.path().is_some()) && args.output.output.is_none();
    Ok(run::each_write(&plan, session.threads, args.json, |index, threads| {
        let (job, destination, part) =
            (&plan.jobs[index], &destinations[index], Part { offset, length, salvage });
        let transfer =
            keys.decrypt(job.container()?, destination.target()?, &outputs, part, threads)?;
        if is_named_by_us && transfer.findings.as_ref().is_some_and(|it| it.is_archive()) {
            ui::hint(&Remedy::Unpack);
        }
        Ok(Outcome::of_transfer(&job.origin, destination, transfer))
    }))
}
