use indicatif::HumanBytes;
use serde::Serialize;
use sivcrypt_format::{Container, Findings};

use super::Verdict;
use crate::args::{InputArgs, KeyArgs};
use crate::batch::{self, Outcome};
use crate::credentials::{Keys, Sources};
use crate::failure::{Failure, Status};
use crate::input::{self, Reading};
use crate::output::{self, Guard};
use crate::plan::{Origin, Plan, Selection};
use crate::{Context, ui};

const EXAMPLES: &str = "\
Examples:
  sivcrypt verify -k backup.key photos.tar.siv
  sivcrypt verify -i operator.id --recursive backups --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    inputs: InputArgs,

    /// Print one line of JSON for each input
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    keys: KeyArgs,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    verdict: Verdict,
    plaintext_bytes: Option<u64>,
    end_verified: bool,
    damaged: Vec<Span>,
}

#[derive(Serialize)]
struct Span {
    offset: u64,
    length: u64,
}

pub fn run(args: Args, context: &Context) -> Result<Status, Failure> {
    let plan = Plan::new(&args.inputs, &Selection::Containers)?;
    let mut sources = Sources::new(plan.reads_stdin());
    let keys = Keys::read(args.keys, &mut sources, context)?;
    if args.json {
        output::check_report(Guard::new(sources.paths, &plan.jobs))?;
    }
    ui::progress::start(plan.total_size());
    Ok(batch::run(&plan, context.threads, |index, threads| {
        let origin = &plan.jobs[index].origin;
        let (findings, failure) = match examine(&keys, origin, threads) {
            Ok(findings) => {
                let damage = super::damage(&findings, 0, "damaged").map(|damage| {
                    damage.about(origin).hint("`sivcrypt decrypt --salvage` recovers the rest")
                });
                (Some(findings), damage)
            }
            Err(failure) => (None, Some(failure)),
        };
        let report = args
            .json
            .then(|| super::json_line(&Report::new(origin, findings.as_ref(), failure.as_ref())));
        let note = findings
            .filter(Findings::is_intact)
            .map(|findings| format!("{origin}: OK ({})", HumanBytes(findings.bytes())));
        Ok(Outcome { report, note, failure })
    }))
}

fn examine(keys: &Keys, origin: &Origin, threads: usize) -> Result<Findings, Failure> {
    let input = input::open(origin, Reading::Container)?.input;
    let verify = || Ok(keys.unlock(Container::open(input)?)?.threads(threads).verify()?);
    verify().map_err(|failure: Failure| failure.about(origin))
}

impl Report {
    fn new(origin: &Origin, findings: Option<&Findings>, failure: Option<&Failure>) -> Self {
        let with_end = findings.filter(|findings| findings.end_fault().is_none());
        let lost = findings.map_or(&[][..], Findings::lost);
        Self {
            verdict: Verdict::new(origin, failure),
            plaintext_bytes: with_end.map(Findings::bytes),
            end_verified: with_end.is_some(),
            damaged: lost
                .iter()
                .map(|range| Span { offset: range.start, length: range.end - range.start })
                .collect(),
        }
    }
}
