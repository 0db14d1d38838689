use serde::Serialize;
use sivcrypt_format::{Container, Error, Input, RepairReport, Repairer};
use sivcrypt_fs::{FileWriter, Location, LockedFile, Reading};

use crate::args::groups::OutputArgs;
use crate::args::repair::RepairArgs;
use crate::failure::{Failure, Status};
use crate::output::{self, Content, Outputs, Written};
use crate::plan::inputs::Plan;
use crate::plan::job::{Destination, Job, Origin};
use crate::plan::tree::Selection;
use crate::report::{self, Span, Verdict};
use crate::run::outcome::Outcome;
use crate::settings::Settings;
use crate::ui::escape::escape;
use crate::{input, repair_report, run, ui};

#[derive(Serialize)]
struct Report {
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

struct Work<'a> {
    args: &'a RepairArgs,
    copies: &'a [Job],
    settings: &'a Settings,
}

/// How far a job got, which is reported even if it fails.
#[derive(Default)]
struct Progress {
    found: Option<RepairReport>,
    rewritten: bool,
}

pub fn run(args: RepairArgs, settings: &Settings) -> Result<Status, Failure> {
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
    let protected = || {
        let protected = output::protected(Vec::new(), &plan.jobs);
        copies
            .iter()
            .filter_map(|copy| copy.id)
            .for_each(|id| protected.add(id, sivcrypt_fs::Role::Input));
        protected
    };
    if args.json {
        if matches!(destination, Some(Destination::Stdout)) {
            return Err(Failure::usage("--json needs standard output for itself")
                .hint("add -o FILE or --check"));
        }
        output::check_report(protected())?;
    }
    let rules = OutputArgs { force: args.force, no_sync: args.no_sync, ..OutputArgs::default() };
    let outputs = Outputs::new(&rules, Content::Binary, protected());
    ui::start_progress(plan.total_size());

    let work = Work { args: &args, copies: &copies, settings };
    Ok(run::each_job(&plan, settings.threads, |index, _| {
        let (job, mut progress) = (&plan.jobs[index], Progress::default());
        let result = match &destination {
            _ if args.check => work.check(job, &mut progress).map(|()| None),
            Some(destination) => work.write_to(job, destination, &outputs, &mut progress),
            None => work.in_place(job, &mut progress).map(|()| None),
        };
        let failure = result.as_ref().err().cloned();
        let verdict = Verdict::new(&job.origin, failure.as_ref());
        let note =
            failure.is_none().then(|| format!("{}: {}", job.origin, progress.summary(args.parity)));
        let blocks = progress.found.as_ref().map(Blocks::new);
        let report = args
            .json
            .then(|| report::json_line(&Report { verdict, rewritten: progress.rewritten, blocks }));
        Ok(Outcome {
            written: result.ok().flatten().map(Box::new),
            report,
            note,
            failure,
            ..Outcome::default()
        })
    }))
}

impl Work<'_> {
    fn repairer<'a>(&self, input: Input<'a>, copies: &[Job]) -> Result<Repairer<'a>, Failure> {
        let mut repairer = Repairer::new(input).backend(self.settings.backend);
        for copy in copies {
            repairer = repairer.copy(open(copy)?);
        }
        Ok(self.args.parity.into_iter().fold(repairer, Repairer::parity))
    }

    /// Notes what a pass found, also if it failed.
    fn settle(
        &self,
        result: Result<RepairReport, Error>,
        job: &Job,
        output: impl std::fmt::Display,
        progress: &mut Progress,
    ) -> Result<RepairReport, Failure> {
        progress.found = match &result {
            Ok(report) => Some(report.clone()),
            Err(Error::BeyondRepair(report)) => Some(*report.clone()),
            Err(_) => None,
        };
        result.map_err(|error| match error {
            Error::NotACopy(index) => Failure::from(error).about(&self.copies[index].origin),
            _ => Failure::in_transfer(error, &job.origin, output),
        })
    }

    fn check(&self, job: &Job, progress: &mut Progress) -> Result<(), Failure> {
        let report =
            self.settle(self.repairer(open(job)?, self.copies)?.check(), job, "", progress)?;
        repair_report::damage(&report).map_or(Ok(()), |damage| Err(damage.about(&job.origin)))
    }

    fn write_to(
        &self,
        job: &Job,
        destination: &Destination,
        outputs: &Outputs,
        progress: &mut Progress,
    ) -> Result<Option<Written>, Failure> {
        let repairer = self.repairer(open(job)?, self.copies)?;
        let Some(mut output) = outputs.create(destination, None)? else { return Ok(None) };
        let report = self.settle(repairer.write(&mut output), job, destination, progress)?;
        warn_of_damage(&report, job);
        progress.rewritten = true;
        Ok(Some(outputs.written(output, destination)))
    }

    fn in_place(&self, job: &Job, progress: &mut Progress) -> Result<(), Failure> {
        job.check()?;
        let (Origin::File(target), Some(_)) = (&job.origin, job.size) else {
            let failure = Failure::usage("only a regular file can be repaired in place");
            return Err(failure.hint("add -o FILE or --check").about(&job.origin));
        };
        let present = || Some(Container::open(open(job).ok()?).ok()?.parity_percent().unwrap_or(0));
        match self.args.parity.and_then(|wanted| Some((wanted, present()?))) {
            Some((0, 0)) => return Ok(()),
            Some((wanted, present)) if wanted != present => {
                return self.replace(job, target, progress);
            }
            _ => {}
        }
        // The copies may be pipes, so they wait for the second pass.
        let report = self.settle(self.repairer(open(job)?, &[])?.check(), job, "", progress)?;
        if report.is_whole() && report.holds_more() {
            ui::warn(format_args!(
                "{}: it is whole, and another sivcrypt file, or other data, follows it",
                job.origin
            ));
        }
        match repair_report::damage(&report) {
            None if !report.trailing_bytes || report.holds_more() => Ok(()),
            Some(damage) if !report.is_repairable() && self.copies.is_empty() => {
                Err(damage.about(&job.origin))
            }
            _ => self.replace(job, target, progress),
        }
    }

    fn replace(
        &self,
        job: &Job,
        target: &Location,
        progress: &mut Progress,
    ) -> Result<(), Failure> {
        let failed = |error| Failure::from(error).about(&job.origin);
        let locked = LockedFile::open(target).map_err(failed)?;
        let replacement =
            locked.start_replacement().map_err(failed)?.keep_times().sync(!self.args.no_sync);
        let repairer = self.repairer(Input::positioned(locked.file()), self.copies)?;
        let result = repairer.write(FileWriter::new(replacement.file()));
        let report = self.settle(result, job, &job.origin, progress)?;
        if report.holds_more() {
            return Err(Failure::from(Error::HoldsMore).about(&job.origin));
        }
        output::replace(locked, replacement, &escape(target.path()), "bytes").map_err(failed)?;
        warn_of_damage(&report, job);
        progress.rewritten = true;
        Ok(())
    }
}

fn open(job: &Job) -> Result<Input<'static>, Failure> {
    Ok(input::open(job, Reading::Container)?.input)
}

/// Damage says something about the medium, so even a script's log should have it.
fn warn_of_damage(report: &RepairReport, job: &Job) {
    if !report.is_whole() {
        ui::warn(format_args!(
            "{}: repaired; it had this damage: {}",
            job.origin,
            repair_report::describe(report)
        ));
    }
    if report.trailing_bytes {
        ui::warn(format_args!("{}: the bytes after its end were left out", job.origin));
    }
}

impl Progress {
    fn summary(&self, wanted: Option<u8>) -> String {
        let percent = wanted.or(self.found.as_ref().map(|report| report.parity_percent));
        let state = if self.rewritten { "written" } else { "OK" };
        match percent {
            None | Some(0) => format!("{state}, with no repair data"),
            Some(percent) => format!("{state}, with {percent}% of repair data"),
        }
    }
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
