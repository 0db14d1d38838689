use serde::Serialize;
use sivcrypt_format::RepairReport;
use sivcrypt_ops::{Content, Failure, OutputOptions, RepairOptions, Repaired, Session, Status};

use crate::args::repair::RepairArgs;
use crate::plan::inputs::Plan;
use crate::plan::job::{Destination, Job, Origin};
use crate::plan::stdout;
use crate::plan::tree::Selection;
use crate::report::{self, Span, Verdict};
use crate::run::outcome::Outcome;
use crate::{run, ui};

#[derive(Serialize)]
struct RepairLine {
    #[serde(flatten)]
    verdict: Verdict,
    rewritten: bool,
    #[serde(flatten)]
    blocks: Option<Blocks>,
}

#[derive(Serialize)]
struct Blocks {
    parity_percent: u8,
    repairable: bool,
    lost_blocks: u64,
    margin_used_percent: u32,
    lost: Vec<Span>,
    truncated: bool,
    displaced: bool,
    trailing_bytes: bool,
}

pub fn run(args: RepairArgs, session: &Session) -> Result<Status, Failure> {
    let mut plan = Plan::new(&args.inputs, &Selection::Containers)?;
    plan.drop_repeats();
    let copies: Vec<_> = args.from.iter().map(|path| Job::new(Origin::named(path))).collect();
    let writes_elsewhere =
        !args.check && (args.output.is_some() || args.stdout || plan.reads_stdin());
    let destination = writes_elsewhere.then(|| Destination::named(args.output.as_deref()));
    if plan.jobs.len() > 1 && (writes_elsewhere || !copies.is_empty()) {
        return Err(Failure::usage("--from, -o, -c and a pipe are for one input at a time"));
    }
    if plan.jobs.iter().chain(&copies).filter(|job| job.origin == Origin::Stdin).count() > 1 {
        return Err(Failure::usage("standard input can be read only once"));
    }
    let inputs = plan.ids().chain(copies.iter().filter_map(|copy| copy.id));
    if args.json {
        stdout::check_report(session, inputs.clone(), destination.as_slice())?;
    } else if !args.check {
        stdout::refuse_idle_redirect(destination.as_slice())?;
    }
    let rules =
        OutputOptions { force: args.force, no_sync: args.no_sync, ..OutputOptions::default() };
    let outputs = session.outputs(rules, Content::Binary, inputs);
    ui::start_progress(plan.total_size());

    let repair = |job: &Job| {
        let copies = copies.iter().map(Job::container).collect::<Result<_, _>>()?;
        let output = destination.as_ref().map(Destination::target).transpose()?;
        Ok(outputs.repair(
            job.container()?,
            RepairOptions { check: args.check, parity: args.parity, copies, output },
        ))
    };
    Ok(run::each_job(&plan, session.threads, |index, _| {
        let origin = &plan.jobs[index].origin;
        let Repaired { found, rewritten, sink, failure } = repair(&plan.jobs[index])
            .unwrap_or_else(|failure| Repaired { failure: Some(failure), ..Repaired::default() });
        let state = if rewritten { "written" } else { "OK" };
        let note = failure.is_none().then(|| {
            match args.parity.or(found.as_ref().map(|it| it.parity_percent)) {
                None | Some(0) => format!("{origin}: {state}, with no repair data"),
                Some(percent) => format!("{origin}: {state}, with {percent}% of repair data"),
            }
        });
        let (verdict, blocks) =
            (Verdict::new(origin, failure.as_ref()), found.as_ref().map(Blocks::new));
        let report =
            args.json.then(|| report::json_line(&RepairLine { verdict, rewritten, blocks }));
        Ok(Outcome { written: sink.map(Box::new), report, note, failure, ..Outcome::default() })
    }))
}

impl Blocks {
    fn new(report: &RepairReport) -> Self {
        Self {
            parity_percent: report.parity_percent,
            repairable: report.is_repairable(),
            lost_blocks: report.lost_blocks,
            margin_used_percent: report.margin_used_percent,
            lost: report.lost.iter().map(Span::from).collect(),
            truncated: report.truncated,
            displaced: report.displaced,
            trailing_bytes: report.trailing_bytes,
        }
    }
}
