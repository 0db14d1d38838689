//! Holding a second pass to the plaintext of the first, for less than a second BLAKE3.

use std::ops::ControlFlow;

use super::batch::{BATCH_SEGMENTS, Batch};
use super::input::BatchInput;
use super::workers;
use crate::base::error::Error;
use crate::base::threads::Threads;
use crate::io::ledger::{Digest, Ledger};
use crate::keys::derivation::{KeyMaker, Purpose};
use crate::stream::segment::SegmentCipher;
use crate::wire::layout::NO_TAG;
use crate::wire::suite::Suite;

pub(super) type Marks = [Option<Digest>; BATCH_SEGMENTS];

/// The tag of each segment after the first, which stays in memory between the passes.
pub(crate) struct Fingerprint {
    pub(super) marker: Marker,
    pub(super) ledger: Ledger,
}

/// Its key never leaves the process, so whoever changes a segment cannot keep its tag.
pub(super) struct Marker(SegmentCipher);

impl Marker {
    pub fn marks(&self, batch: &mut Batch) -> Marks {
        let mut tags = batch.segments(0).map(|(index, data)| self.0.tag(index, &NO_TAG, data));
        std::array::from_fn(|_| tags.next())
    }
}

impl Fingerprint {
    pub fn new(keys: &KeyMaker, noise: &[u8]) -> Self {
        let key = keys.root(Purpose::Fingerprint, &keys.binding, &[noise]);
        let cipher = SegmentCipher::new(Suite::fastest(keys.backend), &key, keys.backend);
        Self { marker: Marker(cipher), ledger: Ledger::new() }
    }

    /// Makes the first pass, and returns the hash of its marks. That tells inputs apart as a hash
    /// of their bytes would, for all who lack the locks' secrets.
    pub fn take(&mut self, input: &BatchInput, threads: Threads) -> Result<blake3::Hash, Error> {
        let (Self { marker, ledger }, mut all) = (self, blake3::Hasher::new());
        let work = |batch: &mut Batch, marks: &mut Marks| *marks = marker.marks(batch);
        workers::each(input, threads, work, |_, marks| {
            for mark in marks.iter().flatten() {
                all.update(mark);
                ledger.push(mark)?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(all.finalize())
    }

    pub(super) fn check(&self, batch: &Batch, marks: &Marks) -> Result<(), Error> {
        let mut numbered = (batch.first_index..).zip(marks.iter().flatten());
        numbered.try_for_each(|(index, mark)| self.ledger.check(index - 1, mark))
    }

    /// Gives `put` each segment in order, as long as they are those of the first pass.
    pub fn read_again(
        &self,
        input: &BatchInput,
        mut put: impl FnMut(&[u8]) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let work = |batch: &mut Batch, marks: &mut Marks| *marks = self.marker.marks(batch);
        // Whatever `put` feeds has the threads.
        workers::each(input, Threads(1), work, |batch, marks| {
            self.check(batch, marks)?;
            batch.segments(0).try_for_each(|(_, plaintext)| put(plaintext))?;
            Ok(ControlFlow::Continue(()))
        })?;
        input.confirm_unchanged()
    }
}
