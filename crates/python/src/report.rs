//! Findings as dictionaries, from which `sivcrypt._reports` makes its classes.

use std::ops::Range;

use pyo3::prelude::*;
use sivcrypt_format::{Findings, RepairReport};
use sivcrypt_ops::Failure;

use crate::caller::exception;

type Span = (u64, u64);

/// What was found, and the exception to raise with it.
pub type Judged<'py, T> = (T, Option<Bound<'py, PyAny>>);

pub fn judged<T>(py: Python<'_>, found: T, failure: Option<Failure>) -> PyResult<Judged<'_, T>> {
    Ok((found, failure.map(|failure| exception(py, &failure)).transpose()?))
}

#[derive(IntoPyObject)]
pub struct Payload {
    pub plaintext_bytes: Option<u64>,
    end_verified: bool,
    signature_verified: bool,
    damaged: Vec<Span>,
    gaps: Vec<u64>,
    repair: Option<Blocks>,
}

#[derive(IntoPyObject)]
pub struct Blocks {
    parity_percent: u8,
    whole: bool,
    repairable: bool,
    lost_blocks: u64,
    margin_used_percent: u32,
    lost: Vec<Span>,
    truncated: bool,
    displaced: bool,
    trailing_bytes: bool,
    trailing_file: bool,
}

fn spans(ranges: &[Range<u64>]) -> Vec<Span> {
    ranges.iter().map(|range| (range.start, range.end - range.start)).collect()
}

impl From<&Findings> for Payload {
    fn from(findings: &Findings) -> Self {
        Self {
            plaintext_bytes: findings.end_verified().then(|| findings.bytes()),
            end_verified: findings.end_verified(),
            signature_verified: findings.signature_verified(),
            damaged: spans(findings.lost()),
            gaps: findings.gaps().iter().map(|gap| gap.offset).collect(),
            repair: findings.repair().map(Blocks::from),
        }
    }
}

impl From<&RepairReport> for Blocks {
    fn from(report: &RepairReport) -> Self {
        Self {
            parity_percent: report.parity_percent,
            whole: report.is_whole(),
            repairable: report.is_repairable(),
            lost_blocks: report.lost_blocks,
            margin_used_percent: report.margin_used_percent,
            lost: spans(&report.lost),
            truncated: report.truncated,
            displaced: report.displaced,
            trailing_bytes: report.trailing_bytes,
            trailing_file: report.trailing_file,
        }
    }
}
