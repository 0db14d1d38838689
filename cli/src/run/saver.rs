//! Committing the jobs' outputs: in groups that share their syncs, where the file system allows.

use std::sync::{Mutex, PoisonError};

use sivcrypt_ops::Sink;

use super::outcome::Outcome;
use super::reporter::Reporter;
use super::summary::Effect;

const MOST_FILES: usize = 1024;
/// This much may be on the disk twice while files are replaced, and is lost to a signal.
const MOST_BYTES: u64 = 32 << 20;

/// A file and its folder, in the group that fills and in the one that is being committed.
const DESCRIPTORS_OF_A_PLACE: usize = 4;

/// How many descriptors a saver can use.
pub fn descriptors_for(jobs: usize) -> usize {
    jobs.min(MOST_FILES) * DESCRIPTORS_OF_A_PLACE
}

pub struct Saver<'a> {
    reporter: &'a Reporter<'a>,
    most_files: usize,
    filling: Mutex<Group>,
    committing: Mutex<()>,
}

#[derive(Default)]
struct Group {
    jobs: Vec<(usize, Outcome, Sink)>,
    bytes: u64,
}

impl<'a> Saver<'a> {
    pub fn new(reporter: &'a Reporter<'a>, descriptors: usize) -> Self {
        let most_files = descriptors / DESCRIPTORS_OF_A_PLACE;
        Self { reporter, most_files, filling: Mutex::default(), committing: Mutex::default() }
    }

    /// The outcome is reported once its output is safe.
    pub fn add(&self, index: usize, mut outcome: Outcome, bytes: u64) {
        let Some(written) = outcome.written.take() else {
            return self.reporter.add(index, outcome);
        };
        if self.most_files < 2 || !written.can_share_sync() {
            return self.commit(vec![(index, outcome, *written)]);
        }
        let mut group = self.filling.lock().unwrap_or_else(PoisonError::into_inner);
        group.jobs.push((index, outcome, *written));
        group.bytes += bytes;
        if group.jobs.len() >= self.most_files || group.bytes >= MOST_BYTES {
            let _turn = self.committing.lock().unwrap_or_else(PoisonError::into_inner);
            let full = std::mem::take(&mut *group);
            drop(group);
            self.commit(full.jobs);
        }
    }

    pub fn finish(&self) {
        let last =
            std::mem::take(&mut *self.filling.lock().unwrap_or_else(PoisonError::into_inner));
        self.commit(last.jobs);
    }

    fn commit(&self, jobs: Vec<(usize, Outcome, Sink)>) {
        let (jobs, sinks): (Vec<_>, _) =
            jobs.into_iter().map(|(index, outcome, sink)| ((index, outcome), sink)).unzip();
        for (result, (index, outcome)) in Sink::commit_all(sinks).into_iter().zip(jobs) {
            let outcome = match result {
                Ok(true) => outcome,
                Ok(false) => Outcome {
                    note: None,
                    effect: Effect::skipped(outcome.effect.output.unwrap_or_default()),
                    ..outcome
                },
                Err(failure) => failure.into(),
            };
            self.reporter.add(index, outcome);
        }
    }
}
