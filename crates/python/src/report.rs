//! Findings as dictionaries, from which `sivcrypt._reports` makes its classes.

use std::ops::Range;

use pyo3::prelude::*;
use sivcrypt_format::{Findings, Gap, RepairReport};

use crate::failure::{status, warn};

type Span = (u64, u64);

#[derive(Default, IntoPyObject)]
pub struct Found {
    pub bytes: u64,
    end_verified: bool,
    signature_verified: bool,
    damaged: Vec<Span>,
    gaps: Vec<u64>,
    faults: Vec<(u8, String)>,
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

impl Found {
    /// What decrypting has to tell, if it did not fail.
    pub fn decrypted(bytes: u64, gaps: &[Gap]) -> Self {
        let gaps: Vec<_> = gaps.iter().map(|gap| gap.offset).collect();
        Self { bytes, end_verified: gaps.last() != Some(&bytes), gaps, ..Self::default() }
    }

    pub fn is_intact(&self) -> bool {
        self.damaged.is_empty() && self.gaps.is_empty() && self.faults.is_empty()
    }
}

impl From<Findings> for Found {
    fn from(findings: Findings) -> Self {
        let faults = findings.other_faults().iter().chain(findings.end_fault());
        let ends_in_gap = findings.gaps().last().is_some_and(|it| it.offset == findings.reached());
        Self {
            end_verified: findings.end_fault().is_none() && !ends_in_gap,
            signature_verified: findings.signature_verified(),
            damaged: spans(findings.lost()),
            faults: faults.map(|fault| (status(fault.kind()), fault.to_string())).collect(),
            repair: findings.repair().map(Blocks::from),
            ..Self::decrypted(findings.bytes(), findings.gaps())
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

pub fn warn_if_mended(report: Option<&RepairReport>, name: &str) -> PyResult<()> {
    match report {
        Some(report) if report.lost_blocks > 0 || report.displaced => {
            warn(format_args!("{name}: the file is damaged, and was mended on the way; repair it"))
        }
        _ => Ok(()),
    }
}
