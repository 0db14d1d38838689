use std::sync::{Mutex, PoisonError};

use indicatif::HumanBytes;
use serde::Serialize;
use sivcrypt_format::{Findings, Header, RepairReport};
use sivcrypt_ops::{Failure, Keys, Label, Session, Status, Verification, gaps_between};

use crate::args::verify::VerifyArgs;
use crate::options::Options;
use crate::plan::inputs::Plan;
use crate::plan::stdout;
use crate::plan::tree::Selection;
use crate::report::{self, GapReport, SignerReport, Span, Verdict};
use crate::run::outcome::Outcome;
use crate::{run, stdio, ui};

#[derive(Serialize)]
struct VerifyLine<'a> {
    #[serde(flatten)]
    verdict: Verdict,
    plaintext_bytes: Option<u64>,
    end_verified: bool,
    /// False if there were only signers to check with, or the file did not open.
    decrypted: bool,
    opened_by: Option<&'a Label>,
    signer: Option<SignerReport>,
    damaged: Vec<Span>,
    gaps: Vec<GapReport>,
    repairable: bool,
}

pub fn run(args: VerifyArgs, session: &Session) -> Result<Status, Failure> {
    let mut plan = Plan::new(&args.inputs, &Selection::Containers)?;
    let keys = Keys::read(Options::beside(&plan).keys(args.keys)?, session)?;
    if args.json {
        stdout::check_report(keys.session(), plan.ids(), &[])?;
    }
    if !args.header_only {
        ui::start_progress(plan.total_size());
    }
    let outcome = |name: &str, verdict: Verdict, seen: Verification| {
        let report = args.json.then(|| report::json_line(&VerifyLine::new(verdict, &seen, &keys)));
        let note = seen.failure.is_none().then(|| match (seen.findings, seen.opened_by) {
            (_, None) => format!("{name}: signed by a given signer; nothing was decrypted"),
            (Some(findings), _) => format!("{name}: OK ({})", HumanBytes(findings.bytes())),
            (None, Some(label)) => format!("{name}: opened by {label}; the payload was not read"),
        });
        Outcome { report, note, failure: seen.failure, ..Outcome::default() }
    };
    let mut status = Status::Done;
    let mut show = |name: &str, seen: Verification| {
        let Outcome { report, note, failure, .. } =
            outcome(name, Verdict::of(name.into(), seen.failure.as_ref()), seen);
        let unprinted = report.and_then(|line| ui::progress::suspend(|| stdio::print(line)).err());
        note.into_iter().for_each(ui::tell);
        status = failure.iter().chain(&unprinted).map(ui::report).fold(status, Status::max);
    };
    let failed = |failure| Verification { failure: Some(failure), ..Verification::default() };
    let folders =
        Vec::from_iter(plan.jobs.extract_if(.., |job| job.unlisted.is_none() && job.is_folder()));
    for folder in folders {
        let failures = keys.verify_folder(folder.container()?, args.header_only, &mut show);
        failures.into_iter().for_each(|failure| show(&folder.origin.to_string(), failed(failure)));
    }

    let placed = Mutex::new(Vec::new());
    let of_files = run::each_job(&plan, session.threads, |index, threads| {
        let origin = &plan.jobs[index].origin;
        let seen = plan.jobs[index]
            .container()
            .map_or_else(failed, |it| keys.verify(it, args.header_only, threads));
        let place = seen.header.as_ref().and_then(Header::place).map(|it| (origin.to_string(), it));
        placed.lock().unwrap_or_else(PoisonError::into_inner).extend(place);
        Ok(outcome(&origin.to_string(), Verdict::new(origin, seen.failure.as_ref()), seen))
    });
    let gaps = gaps_between(&placed.into_inner().unwrap_or_else(PoisonError::into_inner));
    Ok(gaps.iter().map(ui::report).fold(status.max(of_files), Status::max))
}

impl<'a> VerifyLine<'a> {
    fn new(verdict: Verdict, seen: &'a Verification, keys: &Keys) -> Self {
        let findings = seen.findings.as_ref();
        let end_verified = findings.is_some_and(Findings::end_verified);
        let (claimed, passed) =
            (seen.header.as_ref().and_then(Header::signer), seen.failure.is_none() && end_verified);
        Self {
            verdict,
            plaintext_bytes: seen.plaintext_bytes(),
            end_verified,
            decrypted: findings.is_some() && seen.opened_by.is_some(),
            opened_by: seen.opened_by.as_ref(),
            signer: claimed.map(|signer| SignerReport::new(&signer, keys.signers(), passed)),
            damaged: findings.map_or(&[][..], Findings::lost).iter().map(Span::from).collect(),
            gaps: findings.map_or(&[][..], Findings::gaps).iter().map(GapReport::from).collect(),
            repairable: findings.is_some_and(|it| {
                it.is_intact() && it.repair().is_some_and(RepairReport::is_repairable)
            }),
        }
    }
}
