//! What findings amount to.

use std::fmt::Write;
use std::ops::Range;

use sivcrypt_format::{Error, Findings, Gap, RepairReport};

use crate::failure::{Failure, Status};
use crate::remedy::Remedy;

/// `verb` says what became of the ranges that were lost.
pub(crate) fn of_payload(findings: &Findings, verb: &str) -> Option<Failure> {
    if findings.is_intact() {
        return None;
    }
    let causes = findings.other_faults().iter().map(ToString::to_string);
    if findings.runs() > 0 || !findings.gaps().is_empty() {
        let status = findings.other_faults().iter().map(|fault| Status::from(fault.kind())).max();
        let lines: String =
            findings.gaps().iter().map(|gap| format!("\n  {}", describe_gap(gap))).collect();
        let gaps = (!lines.is_empty())
            .then(|| format!("the log is incomplete, so records may be missing{lines}"));
        return Some(Failure::new(
            status.unwrap_or(Status::Incomplete),
            Vec::from_iter(causes.chain(gaps)).join("; "),
        ));
    }
    let lost: u64 = findings.lost().iter().map(|range| range.end - range.start).sum();
    let of_segments = match findings.end_fault() {
        None if lost == 0 => "no plaintext is lost".into(),
        None => format!("the file is damaged: {lost} plaintext bytes fail to verify"),
        Some(fault) => format!("{fault}; anything after {} bytes is unknown", findings.reached()),
    };
    let mut message = Vec::from_iter(causes.chain([of_segments])).join("; ");
    for range in findings.lost() {
        let _ = write!(message, "\n  {verb}: bytes {}-{}", range.start, range.end - 1);
    }
    Some(Failure::new(Status::Damaged, message))
}

/// Where a log's gap is, and what shows it.
pub fn describe_gap(gap: &Gap) -> String {
    let Range { start, end } = gap.torn;
    let cause = match end - start {
        0 => format!("a run stops unfinished at stored byte {start}"),
        _ => format!("stored bytes {start}-{} are torn", end - 1),
    };
    let signature = match gap.lacks_signature {
        true => {
            ", and no signature covers that run's records, so they are withheld if a signer is required"
        }
        false => "",
    };
    format!("a gap after {} bytes of plaintext: {cause}{signature}", gap.offset)
}

/// The damage in a file that can be mended.
pub(crate) fn describe_blocks(report: &RepairReport) -> String {
    let blocks = match report.lost_blocks {
        0 => return "bytes were inserted or moved".into(),
        1 => "1 block of 4 KiB is lost".into(),
        count => format!("{count} blocks of 4 KiB are lost"),
    };
    let moved = if report.displaced { " and others are out of place" } else { "" };
    format!("{blocks}{moved}, which uses {}% of the repair margin", report.margin_used_percent)
}

/// For a verb that only reads.
pub(crate) fn of_blocks(report: &RepairReport) -> Option<Failure> {
    if !report.is_repairable() {
        return Some(Error::BeyondRepair(Box::new(report.clone())).into());
    }
    let damaged = || format!("the file is damaged: {}", describe_blocks(report));
    (!report.is_whole()).then(|| Failure::new(Status::Damaged, damaged()).remedy(Remedy::Repair))
}
