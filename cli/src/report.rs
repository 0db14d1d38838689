//! What the reading commands say of a file, in words and in JSON.

use std::fmt::Write;
use std::ops::Range;

use serde::Serialize;
use sivcrypt_format::{Findings, Gap};

use crate::failure::{Failure, Status};
use crate::plan::job::Origin;
use crate::ui::escape::redact;

/// `verb` says what became of the ranges that were lost.
pub fn damage(findings: &Findings, verb: &str) -> Option<Failure> {
    if findings.is_intact() {
        return None;
    }
    if findings.runs() > 0 || !findings.gaps().is_empty() {
        return Some(of_log(findings));
    }
    let lost: u64 = findings.lost().iter().map(|range| range.end - range.start).sum();
    let of_segments = match findings.end_fault() {
        None if lost == 0 => "no plaintext is lost".into(),
        None => format!("the file is damaged: {lost} plaintext bytes fail to verify"),
        Some(fault) => format!("{fault}; anything after {} bytes is unknown", findings.reached()),
    };
    let causes = findings.other_faults().iter().map(ToString::to_string);
    let mut message = causes.chain([of_segments]).collect::<Vec<_>>().join("; ");
    for range in findings.lost() {
        write!(message, "\n  {verb}: bytes {}-{}", range.start, range.end - 1)
            .expect("a String takes any text");
    }
    Some(Failure::new(Status::Damaged, message))
}

fn of_log(findings: &Findings) -> Failure {
    let (gaps, faults) = (incomplete(findings.gaps()), findings.other_faults());
    let Some(status) = faults.iter().map(|fault| Status::from(fault.kind())).max() else {
        return gaps;
    };
    let causes = faults.iter().map(ToString::to_string);
    let gaps = (!findings.gaps().is_empty()).then_some(gaps.message);
    Failure::new(status, causes.chain(gaps).collect::<Vec<_>>().join("; "))
}

pub fn incomplete(gaps: &[Gap]) -> Failure {
    let lines: String = gaps.iter().map(|gap| format!("\n  {}", gap_line(gap))).collect();
    Failure::new(
        Status::Incomplete,
        format!("the log is incomplete, so records may be missing{lines}"),
    )
}

pub fn gap_line(gap: &Gap) -> String {
    let Range { start, end } = gap.torn;
    let cause = match end - start {
        0 => format!("a run stops unfinished at stored byte {start}"),
        _ => format!("stored bytes {start}-{} are torn", end - 1),
    };
    let signature =
        if gap.lacks_signature { ", and no signature covers that run's records" } else { "" };
    format!("a gap after {} bytes of plaintext: {cause}{signature}", gap.offset)
}

#[derive(Serialize)]
pub struct GapReport {
    offset: u64,
    stored_offset: u64,
    torn_bytes: u64,
    lacks_signature: bool,
}

impl From<&Gap> for GapReport {
    fn from(gap: &Gap) -> Self {
        let Gap { offset, torn, lacks_signature, .. } = gap.clone();
        Self {
            offset,
            stored_offset: torn.start,
            torn_bytes: torn.end - torn.start,
            lacks_signature,
        }
    }
}

/// The fields that every JSON report starts with.
#[derive(Serialize)]
pub struct Verdict {
    file: String,
    pub ok: bool,
    status: u8,
    error: Option<String>,
}

impl Verdict {
    pub fn new(origin: &Origin, failure: Option<&Failure>) -> Self {
        Self {
            file: if *origin == Origin::Stdin { "-".into() } else { origin.to_string() },
            ok: failure.is_none(),
            status: failure.map_or(Status::Done, |failure| failure.status) as u8,
            error: failure.map(|failure| failure.message.clone()),
        }
    }
}

#[derive(Serialize)]
pub struct Span {
    offset: u64,
    length: u64,
}

impl From<&Range<u64>> for Span {
    fn from(range: &Range<u64>) -> Self {
        Self { offset: range.start, length: range.end - range.start }
    }
}

pub fn json_line(report: &impl Serialize) -> String {
    redact(&serde_json::to_string(report).expect("reports have only text and numbers")) + "\n"
}
