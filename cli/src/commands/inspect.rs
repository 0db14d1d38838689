use std::fmt;

use indicatif::HumanBytes;
use serde::Serialize;
use sivcrypt_format::{Place, SlotKind};
use sivcrypt_ops::{About, Failure, Session, Status, short, utc};

use crate::args::inspect::InspectArgs;
use crate::plan::inputs::Plan;
use crate::plan::job::Job;
use crate::plan::stdout;
use crate::plan::tree::Selection;
use crate::report::{self, SignerReport, Verdict};
use crate::run;
use crate::run::outcome::Outcome;

#[derive(Serialize)]
struct InspectLine {
    #[serde(flatten)]
    verdict: Verdict,
    /// Always false, so that no script takes this for a check.
    verified: bool,
    #[serde(flatten)]
    claims: Option<Claims>,
}

#[derive(Serialize)]
struct Claims {
    version: u8,
    cipher: &'static str,
    armored: bool,
    parity_percent: Option<u8>,
    has_context: bool,
    frames: bool,
    /// For a log.
    runs: Option<u64>,
    place: Option<PlaceReport>,
    signer: Option<SignerReport>,
    header_bytes: usize,
    plaintext_bytes: Option<u64>,
    slots: Vec<Slot>,
}

#[derive(Serialize)]
struct PlaceReport {
    series: String,
    number: u64,
    label: String,
    parent: Option<String>,
    time: i64,
    has_patches: bool,
}

impl From<Place> for PlaceReport {
    fn from(Place { series, number, label, parent, time, has_patches }: Place) -> Self {
        Self {
            series: short(&series),
            number,
            label: short(&label),
            parent: parent.as_ref().map(short),
            time,
            has_patches,
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Slot {
    Key,
    Passphrase { memory_kib: u32, passes: u32, lanes: u8 },
    X25519,
    XWing,
    Plugin,
    Unknown { id: Option<u8> },
}

pub fn run(args: InspectArgs, session: &Session) -> Result<Status, Failure> {
    let plan = Plan::new(&args.inputs, &Selection::Containers)?;
    stdout::check_report(session, plan.ids(), &[])?;
    Ok(run::each_job(&plan, session.threads, |index, _| {
        let origin = &plan.jobs[index].origin;
        let (claims, failure) = match look(&plan.jobs[index], session) {
            Ok((claims, failure)) => (Some(claims), failure),
            Err(failure) => (None, Some(failure)),
        };
        let report = match args.json {
            true => Some(report::json_line(&InspectLine {
                verdict: Verdict::new(origin, failure.as_ref()),
                verified: false,
                claims,
            })),
            false => claims.map(|claims| format!("{origin}\n{claims}")),
        };
        Ok(Outcome { report, failure, ..Outcome::default() })
    }))
}

/// A truncated file still has a header to show.
fn look(job: &Job, session: &Session) -> Result<(Claims, Option<Failure>), Failure> {
    let container = job.container()?.container(session, false)?;
    let (header, armored) = (container.header().clone(), container.is_armored());
    let parity_percent = container.parity_percent();
    let mut runs = None;
    let len = match header.is_log() {
        true => container.survey_log().map(|log| {
            runs = Some(log.runs());
            log.bytes()
        }),
        false => container.claimed_len(),
    }
    .about(&job.origin);
    let claims = Claims {
        version: header.version(),
        cipher: header.suite().name(),
        armored,
        parity_percent,
        has_context: header.has_context(),
        frames: header.has_frames(),
        signer: header.signer().map(|signer| SignerReport::new(&signer, &[], false)),
        runs,
        place: header.place().map(PlaceReport::from),
        header_bytes: header.as_bytes().len(),
        plaintext_bytes: len.as_ref().ok().copied().filter(|_| !header.has_frames()),
        slots: header.slots().map(Slot::from).collect(),
    };
    Ok((claims, len.err()))
}

impl From<SlotKind> for Slot {
    fn from(kind: SlotKind) -> Self {
        match kind {
            SlotKind::Key => Self::Key,
            SlotKind::Passphrase(cost) => Self::Passphrase {
                memory_kib: cost.memory_kib(),
                passes: cost.passes(),
                lanes: cost.lanes(),
            },
            SlotKind::X25519 => Self::X25519,
            SlotKind::XWing => Self::XWing,
            SlotKind::Plugin => Self::Plugin,
            SlotKind::Unknown(id) => Self::Unknown { id: Some(id) },
            _ => Self::Unknown { id: None },
        }
    }
}

impl fmt::Display for Claims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "  format:    version {}, {}",
            self.version,
            if self.armored { "armored" } else { "binary" }
        )?;
        if let Some(percent) = self.parity_percent {
            writeln!(f, "  parity:    {percent}% of repair data")?;
        }
        writeln!(f, "  cipher:    {}", self.cipher)?;
        writeln!(f, "  context:   {}", if self.has_context { "required" } else { "none" })?;
        if let Some(signer) = &self.signer {
            writeln!(f, "  signer:    {}", signer.fingerprint)?;
        }
        if let Some(runs) = self.runs {
            writeln!(f, "  runs:      {runs}; it is a log, and the header is the first run's")?;
        }
        if let Some(PlaceReport { series, number, label, parent, time, has_patches }) = &self.place
        {
            let parent = parent.as_ref().map_or("full".into(), |it| format!("builds on {it}"));
            let patches = if *has_patches { ", and may have patches" } else { "" };
            writeln!(
                f,
                "  place:     series {series}, night {number}, label {label}, {}; {parent}{patches}",
                utc(*time)
            )?;
        }
        if self.frames {
            writeln!(f, "  plaintext: compressed, padded or an archive; its length needs a key")?;
        }
        if let Some(bytes) = self.plaintext_bytes {
            writeln!(f, "  plaintext: {bytes} bytes ({})", HumanBytes(bytes))?;
        }
        for slot in &self.slots {
            f.write_str("  slot:      ")?;
            match slot {
                Slot::Key => writeln!(f, "key"),
                Slot::Passphrase { memory_kib, passes, lanes } => {
                    writeln!(
                        f,
                        "passphrase (Argon2id, {}, {passes} passes, {lanes} lanes)",
                        HumanBytes(u64::from(*memory_kib) * 1024)
                    )
                }
                Slot::X25519 => writeln!(f, "X25519 recipient"),
                Slot::XWing => writeln!(f, "X-Wing recipient (post-quantum)"),
                Slot::Plugin => writeln!(f, "age plugin"),
                Slot::Unknown { id: Some(id) } => writeln!(f, "unknown (type {id})"),
                Slot::Unknown { id: None } => writeln!(f, "unknown"),
            }?;
        }
        writeln!(f, "  This is not verified: without a key, a header is only a claim.")
    }
}
