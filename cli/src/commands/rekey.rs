use sivcrypt_format::OldSlots;
use sivcrypt_ops::{Failure, KeyChange, OutputOptions, Rekeying, Session, Status};

use crate::args::groups::InputArgs;
use crate::args::rekey::RekeyArgs;
use crate::options::Options;
use crate::plan::inputs::Plan;
use crate::plan::job::{Destination, Job, Origin};
use crate::plan::stdout;
use crate::plan::tree::Selection;
use crate::run;
use crate::run::outcome::Outcome;
use crate::run::summary::{Effect, SlotChange};

pub fn run(args: RekeyArgs, session: &Session) -> Result<Status, Failure> {
    let old_slots = OldSlots::chosen(args.add, args.remove, args.keep_payload);
    let inputs = InputArgs { paths: args.files, recursive: args.recursive };
    let mut plan = Plan::new(&inputs, &Selection::Containers)?;
    if plan.reads_stdin() && (plan.jobs.len() > 1 || args.json) {
        return Err(Failure::usage(
            "standard input goes to standard output, so it takes neither other files nor --json",
        ));
    }
    plan.drop_missing();
    plan.drop_repeats();
    if plan.jobs.is_empty() {
        return Ok(run::nothing(&plan, args.json));
    }
    let mut options = Options::beside(&plan);
    let (keys, locks) = (options.keys(args.keys)?, options.locks(args.locks.into(), args.writer)?);
    let rekeying = Rekeying::read(keys, locks, old_slots, session)?;
    if args.json {
        stdout::check_report(rekeying.session(), plan.ids(), &[])?;
    } else if !plan.reads_stdin() {
        stdout::refuse_idle_redirect(&[])?;
    }
    if let [Job { origin: origin @ Origin::File(file), size: Some(_), .. }] = &plan.jobs[..]
        && let Err(failure) = rekeying.check(&origin.to_string(), file)
    {
        plan.fail(&origin.clone(), failure);
        return Ok(run::nothing(&plan, args.json));
    }
    rekeying.rekeyer()?;

    let rules = OutputOptions { no_sync: args.no_sync, ..OutputOptions::default() };
    Ok(run::each_write(&plan, session.threads, args.json, |index, _| {
        let (job, name) = (&plan.jobs[index], plan.jobs[index].origin.to_string());
        if let Origin::File(file) = &job.origin {
            return rekeying
                .in_place(&name, file, args.no_sync)
                .map(|change| outcome(name, change));
        }
        let outputs = |content| rekeying.session().outputs(rules, content, plan.ids());
        let (sink, change) =
            rekeying.to(job.container()?, Destination::Stdout.target()?, outputs)?;
        Ok(Outcome { written: Some(sink.into()), ..outcome(name, change) })
    }))
}

fn outcome(
    name: String,
    KeyChange { slots_added, slots_dropped, payload_kept }: KeyChange,
) -> Outcome {
    let skipped = slots_added + slots_dropped == 0;
    let noted = Outcome::noting(|| match skipped {
        true => format!("{name}: it has these keys already"),
        false => {
            format!("{name}: keys changed (slots: {slots_added} added, {slots_dropped} dropped)")
        }
    });
    let slots = Some(SlotChange { slots_added, slots_dropped, payload_kept });
    Outcome { effect: Effect { output: Some(name), skipped, slots, ..Effect::default() }, ..noted }
}
