use indicatif::HumanBytes;
use serde::Serialize;
use sivcrypt_format::{Findings, Header, RepairReport};
use sivcrypt_ops::{Failure, Keys, Label, Session, Status, Verification};

use crate::args::verify::VerifyArgs;
use crate::options::Options;
use crate::plan::inputs::Plan;
use crate::plan::job::Origin;
use crate::plan::stdout;
use crate::plan::tree::Selection;
use crate::report::{self, GapReport, SignerReport, Span, Verdict};
use crate::run::outcome::Outcome;
use crate::{run, ui};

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
    let plan = Plan::new(&args.inputs, &Selection::Containers)?;
    let keys = Keys::read(Options::beside(&plan).keys(args.keys)?, session)?;
    if args.json {
        stdout::check_report(keys.session(), plan.ids(), &[])?;
    }
    if !args.header_only {
        ui::start_progress(plan.total_size());
    }
    Ok(run::each_job(&plan, session.threads, |index, threads| {
        let origin = &plan.jobs[index].origin;
        let seen = match plan.jobs[index].container() {
            Ok(source) => keys.verify(source, args.header_only, threads),
            Err(failure) => Verification { failure: Some(failure), ..Verification::default() },
        };
        let report = args.json.then(|| report::json_line(&VerifyLine::new(origin, &seen, &keys)));
        let note = seen.failure.is_none().then(|| match (seen.findings, seen.opened_by) {
            (_, None) => format!("{origin}: signed by a given signer; nothing was decrypted"),
            (Some(findings), _) => format!("{origin}: OK ({})", HumanBytes(findings.bytes())),
            (None, Some(label)) => format!("{origin}: opened by {label}; the payload was not read"),
        });
        Ok(Outcome { report, note, failure: seen.failure, ..Outcome::default() })
    }))
}

impl<'a> VerifyLine<'a> {
    fn new(origin: &Origin, seen: &'a Verification, keys: &Keys) -> Self {
        let findings = seen.findings.as_ref();
        let end_verified = findings.is_some_and(Findings::end_verified);
        let (claimed, passed) =
            (seen.header.as_ref().and_then(Header::signer), seen.failure.is_none() && end_verified);
        Self {
            verdict: Verdict::new(origin, seen.failure.as_ref()),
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
