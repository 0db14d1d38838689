//! A file for each command.

pub mod bench;
pub mod decrypt;
pub mod encrypt;
pub mod inspect;
pub mod keygen;
pub mod manual;
pub mod pubkey;
pub mod rekey;
pub mod verify;

use std::fmt::Write;

use indicatif::HumanBytes;
use serde::Serialize;
use sivcrypt_format::Findings;

use crate::Context;
use crate::args::Command;
use crate::batch::Outcome;
use crate::failure::{Attempt, Failure, Status};
use crate::plan::{Destination, Origin};
use crate::{output, ui};

pub fn run(command: Command, context: &Context) -> Result<Status, Failure> {
    let done = |()| Status::Done;
    match command {
        Command::Keygen(args) => keygen::run(args).map(done),
        Command::Pubkey(args) => pubkey::run(args).map(done),
        Command::Encrypt(args) => encrypt::run(args, context),
        Command::Decrypt(args) => decrypt::run(args, context),
        Command::Verify(args) => verify::run(args, context),
        Command::Inspect(args) => inspect::run(args, context),
        Command::Rekey(args) => rekey::run(args, context),
        Command::Bench(args) => bench::run(&args, context.backend, &mut output::stdout()?)
            .or_cannot("write", output::STDOUT)
            .map(done),
        Command::Completions(args) => manual::completions(args).map(done),
        Command::Manpages(args) => manual::manpages(args).map(done),
    }
}

fn transferred(origin: &Origin, destination: &Destination, bytes: u64) -> Outcome {
    Outcome::noting(|| format!("{origin} -> {destination} ({})", HumanBytes(bytes)))
}

fn skipped(origin: &Origin, destination: &Destination) -> Outcome {
    Outcome::noting(|| format!("{origin}: skipped, since {destination} exists"))
}

/// `start` is where in the plaintext the pass began, and `verb` says what became of the ranges.
fn damage(findings: &Findings, start: u64, verb: &str) -> Option<Failure> {
    let lost: u64 = findings.lost().iter().map(|range| range.end - range.start).sum();
    let mut message = match findings.end_fault() {
        None if findings.is_intact() => return None,
        None => format!("the file is damaged: {lost} plaintext bytes fail to verify"),
        Some(fault) => {
            format!("{fault}; anything after {} bytes is unknown", start + findings.bytes())
        }
    };
    for range in findings.lost() {
        write!(message, "\n  {verb}: bytes {}-{}", range.start, range.end - 1)
            .expect("a String takes any text");
    }
    Some(Failure::new(Status::Damaged, message))
}

/// The fields that every JSON report starts with.
#[derive(Serialize)]
struct Verdict {
    file: String,
    ok: bool,
    status: u8,
    error: Option<String>,
}

impl Verdict {
    fn new(origin: &Origin, failure: Option<&Failure>) -> Self {
        Self {
            file: if *origin == Origin::Stdin { "-".into() } else { origin.to_string() },
            ok: failure.is_none(),
            status: failure.map_or(Status::Done, |failure| failure.status) as u8,
            error: failure.map(|failure| failure.message.clone()),
        }
    }
}

fn json_line(report: &impl Serialize) -> String {
    ui::redact(&serde_json::to_string(report).expect("reports have only text and numbers")) + "\n"
}

fn say_if_waiting_for_entropy() {
    if !sivcrypt_format::entropy_is_ready() {
        ui::warn("waiting for entropy: the kernel's random generator is not ready yet");
    }
}
