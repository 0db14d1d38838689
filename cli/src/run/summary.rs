//! What became of each job: a line of JSON for programs, and totals for people.

use indicatif::HumanBytes;
use serde::Serialize;
use sivcrypt_ops::Failure;

use crate::plan::job::Origin;
use crate::report::{self, Verdict};

/// What a job that writes has done.
#[derive(Default, Serialize)]
pub struct Effect {
    pub output: Option<String>,
    /// There was nothing to do.
    pub skipped: bool,
    pub plaintext_bytes: Option<u64>,
    #[serde(flatten)]
    pub slots: Option<SlotChange>,
}

#[derive(Serialize)]
pub struct SlotChange {
    pub slots_added: usize,
    pub slots_dropped: usize,
    pub payload_kept: bool,
}

impl Effect {
    pub fn skipped(output: String) -> Self {
        Self { output: Some(output), skipped: true, ..Self::default() }
    }
}

pub fn json_line(origin: &Origin, effect: &Effect, failure: Option<&Failure>) -> String {
    #[derive(Serialize)]
    struct TotalsLine<'a> {
        #[serde(flatten)]
        verdict: Verdict,
        #[serde(flatten)]
        effect: &'a Effect,
    }
    report::json_line(&TotalsLine { verdict: Verdict::new(origin, failure), effect })
}

#[derive(Default)]
pub struct Totals {
    done: usize,
    skipped: usize,
    failed: usize,
    bytes: Option<u64>,
}

impl Totals {
    pub fn add(&mut self, effect: &Effect, has_failed: bool) {
        match (has_failed, effect.skipped) {
            (true, _) => self.failed += 1,
            (_, true) => self.skipped += 1,
            _ => self.done += 1,
        }
        if let Some(bytes) = effect.plaintext_bytes.filter(|_| !has_failed) {
            self.bytes = Some(self.bytes.unwrap_or(0).saturating_add(bytes));
        }
    }

    /// One file needs none.
    pub fn line(&self) -> Option<String> {
        let Self { done, skipped, failed, bytes } = self;
        let files = done + skipped + failed;
        let size = bytes.map(|bytes| format!(" ({})", HumanBytes(bytes))).unwrap_or_default();
        (files > 1).then(|| {
            format!("{files} files: {done} done{size}, {skipped} skipped, {failed} failed")
        })
    }
}
