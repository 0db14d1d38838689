use indicatif::HumanBytes;
use serde::Serialize;
use sivcrypt_format::{Container, Findings, Header, RepairReport};
use sivcrypt_fs::Reading;

use crate::args::verify::VerifyArgs;
use crate::credentials::files::CredentialFiles;
use crate::credentials::keys::Keys;
use crate::credentials::signing::SignerReport;
use crate::credentials::source::Label;
use crate::failure::{Failure, Status};
use crate::plan::inputs::Plan;
use crate::plan::job::{Job, Origin};
use crate::plan::tree::Selection;
use crate::report::{self, GapReport, Span, Verdict};
use crate::run::outcome::Outcome;
use crate::settings::Settings;
use crate::{archives, input, output, repair_report, run, ui};

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    verdict: Verdict,
    plaintext_bytes: Option<u64>,
    end_verified: bool,
    /// False if there were only signers to check with, or the file did not open.
    decrypted: bool,
    opened_by: Option<Label>,
    signer: Option<SignerReport>,
    damaged: Vec<Span>,
    gaps: Vec<GapReport>,
    repairable: bool,
}

/// What is known of a file before its payload is read.
#[derive(Default)]
struct Seen {
    header: Option<Header>,
    opened_by: Option<Label>,
}

pub fn run(args: VerifyArgs, settings: &Settings) -> Result<Status, Failure> {
    let plan = Plan::new(&args.inputs, &Selection::Containers)?;
    let mut files = CredentialFiles::new(plan.reads_stdin());
    let keys = Keys::read(args.keys, &mut files, settings)?;
    if args.json {
        output::check_report(output::protected(files.paths, &plan.jobs))?;
    }
    if !args.header_only {
        ui::start_progress(plan.total_size());
    }
    Ok(run::each_job(&plan, settings.threads, |index, threads| {
        let origin = &plan.jobs[index].origin;
        let (job, mut seen) = (&plan.jobs[index], Seen::default());
        let (findings, failure) = match examine(&keys, job, args.header_only, threads, &mut seen) {
            Ok(None) => (None, None),
            Ok(Some(findings)) => {
                let damage =
                    report::damage(&findings, "damaged").map(|damage| match damage.status {
                        Status::Incomplete => damage.about(origin),
                        _ => damage
                            .about(origin)
                            .hint("`sivcrypt decrypt --salvage` recovers the rest"),
                    });
                let of_blocks = || Some(repair_report::damage(findings.repair()?)?.about(origin));
                let damage = damage.or_else(of_blocks);
                (Some(findings), damage)
            }
            Err(failure) => (None, Some(failure)),
        };
        let report = args.json.then(|| {
            let report = Report::new(origin, findings.as_ref(), failure.as_ref());
            let report = Report { opened_by: seen.opened_by.clone(), ..report };
            report::json_line(&report.with_signer(&keys, seen.header.as_ref()))
        });
        let note = match (findings, seen.opened_by) {
            _ if failure.is_some() => None,
            (_, None) => Some(format!("{origin}: signed by a given signer; nothing was decrypted")),
            (Some(findings), _) => Some(format!("{origin}: OK ({})", HumanBytes(findings.bytes()))),
            (None, Some(label)) => {
                Some(format!("{origin}: opened by {label}; the payload was not read"))
            }
        };
        Ok(Outcome { report, note, failure, ..Outcome::default() })
    }))
}

/// Fills in `seen` as it goes, whatever comes after. The header alone gives no findings.
fn examine(
    keys: &Keys,
    job: &Job,
    header_only: bool,
    threads: usize,
    seen: &mut Seen,
) -> Result<Option<Findings>, Failure> {
    let input = input::open(job, Reading::Container)?.input;
    let about = |failure: Failure| failure.about(&job.origin);
    let container = Container::open(input).map_err(|error| about(error.into()))?;
    seen.header = Some(container.header().clone());
    if keys.has_only_signers() && !header_only {
        return keys.verify_signature(container).map(Some).map_err(about);
    }
    let unlocked = keys.unlock(container).map_err(about)?.threads(threads);
    seen.opened_by = Some(keys.opened_by(&unlocked));
    let findings = (!header_only).then(|| sivcrypt_archive::verify(unlocked));
    findings.transpose().map_err(|error| archives::explain(error, std::slice::from_ref(job)))
}

fn ends_in_gap(findings: &Findings) -> bool {
    findings.gaps().last().is_some_and(|gap| gap.offset == findings.reached())
}

impl Report {
    fn with_signer(mut self, keys: &Keys, header: Option<&Header>) -> Self {
        let claimed = header.and_then(Header::signer);
        self.signer = claimed.map(|signer| {
            SignerReport::new(&signer, &keys.signers, self.verdict.ok && self.end_verified)
        });
        if keys.has_only_signers() {
            self.decrypted = false;
            self.plaintext_bytes.take_if(|_| header.is_some_and(Header::has_frames));
        }
        self
    }

    fn new(origin: &Origin, findings: Option<&Findings>, failure: Option<&Failure>) -> Self {
        let with_end =
            findings.filter(|findings| findings.end_fault().is_none() && !ends_in_gap(findings));
        let lost = findings.map_or(&[][..], Findings::lost);
        Self {
            verdict: Verdict::new(origin, failure),
            plaintext_bytes: with_end.map(Findings::bytes),
            end_verified: with_end.is_some(),
            decrypted: findings.is_some(),
            opened_by: None,
            signer: None,
            damaged: lost.iter().map(Span::from).collect(),
            gaps: findings.map_or(&[][..], Findings::gaps).iter().map(GapReport::from).collect(),
            repairable: findings.is_some_and(|findings| {
                findings.is_intact() && findings.repair().is_some_and(RepairReport::is_repairable)
            }),
        }
    }
}
