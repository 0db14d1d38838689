use std::ops::Range;

use crate::base::error::Error;
use crate::base::gap::Gap;
use crate::base::repair_report::RepairReport;

/// What a pass over a payload found.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub(crate) written: u64,
    pub(crate) reached: u64,
    pub(crate) lost: Vec<Range<u64>>,
    pub(crate) end_fault: Option<Error>,
    pub(crate) other_faults: Vec<Error>,
    pub(crate) repair: Option<RepairReport>,
    pub(crate) signature_verified: bool,
    pub(crate) is_archive: bool,
    pub(crate) runs: u64,
    pub(crate) gaps: Vec<Gap>,
}

impl Findings {
    /// Whether every segment that was needed verified, and nothing else was wrong.
    pub fn is_intact(&self) -> bool {
        self.lost.is_empty()
            && self.end_fault.is_none()
            && self.other_faults.is_empty()
            && self.gaps.is_empty()
    }

    /// The plaintext bytes that were covered, lost ones included.
    pub fn bytes(&self) -> u64 {
        self.written
    }

    /// Where the last segment that was looked at ends in the whole plaintext, whatever the range.
    pub fn reached(&self) -> u64 {
        self.reached
    }

    /// The plaintext bytes that failed to verify, in order, with neighbours joined.
    pub fn lost(&self) -> &[Range<u64>] {
        &self.lost
    }

    /// [`Error::Truncated`] or [`Error::BadEnd`], if the true length is unknown.
    pub fn end_fault(&self) -> Option<&Error> {
        self.end_fault.as_ref()
    }

    /// What was wrong outside the segments: in the header, in the armor, or after the end.
    pub fn other_faults(&self) -> &[Error] {
        &self.other_faults
    }

    /// The state of the repair blocks, if the file has any. Damage that they mended leaves the
    /// findings intact.
    pub fn repair(&self) -> Option<&RepairReport> {
        self.repair.as_ref()
    }

    /// Whether the whole file was read, and found to be what its signer signed.
    pub fn signature_verified(&self) -> bool {
        self.signature_verified
    }

    /// Whether a whole read has come by an index.
    pub fn is_archive(&self) -> bool {
        self.is_archive
    }

    /// The runs of a log that were met. Any other file has none.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// Where records of a log may be missing, in order.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// Whether the last segment verified, or a log's last run is finished.
    pub fn end_verified(&self) -> bool {
        self.end_fault.is_none() && self.gaps.last().is_none_or(|gap| gap.offset < self.reached)
    }

    /// What must not pass for the end of a whole file.
    pub(crate) fn check_end(&self) -> Result<(), Error> {
        match self.other_faults.iter().chain(&self.end_fault).next() {
            Some(fault) => Err(fault.clone()),
            None if self.gaps.is_empty() => Ok(()),
            None => Err(Error::IncompleteLog { gaps: self.gaps[..].into() }),
        }
    }

    pub(crate) fn add_lost(&mut self, lost: Range<u64>) {
        match self.lost.last_mut() {
            Some(last) if last.end == lost.start => last.end = lost.end,
            _ if lost.is_empty() => {}
            _ => self.lost.push(lost),
        }
    }
}
