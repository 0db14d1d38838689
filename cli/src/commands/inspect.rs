use std::fmt;

use indicatif::HumanBytes;
use serde::Serialize;
use sivcrypt_format::{Container, SlotKind};

use super::Verdict;
use crate::Context;
use crate::args::InputArgs;
use crate::batch::{self, Outcome};
use crate::failure::{Failure, Status};
use crate::input::{self, Reading};
use crate::output::{self, Guard};
use crate::plan::{Origin, Plan, Selection};

const EXAMPLES: &str = "\
Examples:
  sivcrypt inspect photos.tar.siv
  sivcrypt inspect --recursive backups --json

Anyone can write a header, so nothing shown is verified. `sivcrypt verify` does that.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    inputs: InputArgs,

    /// Print one line of JSON for each input
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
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
    has_context: bool,
    header_bytes: usize,
    plaintext_bytes: Option<u64>,
    slots: Vec<Slot>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Slot {
    Key,
    Passphrase { memory_kib: u32, passes: u32, lanes: u8 },
    X25519,
    XWing,
    Unknown { id: Option<u8> },
}

pub fn run(args: Args, context: &Context) -> Result<Status, Failure> {
    let plan = Plan::new(&args.inputs, &Selection::Containers)?;
    output::check_report(Guard::new(Vec::new(), &plan.jobs))?;
    Ok(batch::run(&plan, context.threads, |index, _| {
        let origin = &plan.jobs[index].origin;
        let (claims, failure) = match look(origin) {
            Ok((claims, failure)) => (Some(claims), failure),
            Err(failure) => (None, Some(failure)),
        };
        let report = match args.json {
            true => Some(super::json_line(&Report {
                verdict: Verdict::new(origin, failure.as_ref()),
                verified: false,
                claims,
            })),
            false => claims.map(|claims| format!("{origin}\n{claims}")),
        };
        Ok(Outcome { report, note: None, failure })
    }))
}

/// A truncated file still has a header to show.
fn look(origin: &Origin) -> Result<(Claims, Option<Failure>), Failure> {
    let failed = |error| Failure::from(error).about(origin);
    let container =
        Container::open(input::open(origin, Reading::Container)?.input).map_err(failed)?;
    let (header, armored) = (container.header().clone(), container.is_armored());
    let len = container.claimed_len().map_err(failed);
    let claims = Claims {
        version: header.version(),
        cipher: header.suite().name(),
        armored,
        has_context: header.has_context(),
        header_bytes: header.as_bytes().len(),
        plaintext_bytes: len.as_ref().ok().copied(),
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
        writeln!(f, "  cipher:    {}", self.cipher)?;
        writeln!(f, "  context:   {}", if self.has_context { "required" } else { "none" })?;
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
                Slot::Unknown { id: Some(id) } => writeln!(f, "unknown (type {id})"),
                Slot::Unknown { id: None } => writeln!(f, "unknown"),
            }?;
        }
        writeln!(f, "  This is not verified: without a key, a header is only a claim.")
    }
}
