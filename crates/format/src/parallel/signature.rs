//! Checking a trailer with no key: hash on any core, and gather in order.

use std::ops::ControlFlow;

use super::batch::{Batch, SegmentHashes};
use super::input::BatchInput;
use super::workers;
use crate::base::error::Error;
use crate::base::threads::Threads;
use crate::io::ledger::{Digest, Ledger};
use crate::keys::signature::Transcript;
use crate::wire::layout::{TAG_SIZE, plaintext_of};

pub(super) fn mark(hash: &blake3::Hash) -> Digest {
    hash.as_bytes().as_chunks().0[0]
}

/// Returns the plaintext length that the signed payload claims, and notes each segment in `ledger`.
pub(crate) fn check(
    input: &BatchInput,
    mut transcript: Transcript,
    mut ledger: Option<&mut Ledger>,
    threads: Threads,
) -> Result<u64, Error> {
    let mut len = 0;
    let work = |batch: &mut Batch, hashes: &mut SegmentHashes| *hashes = batch.hashes(0);
    workers::each(input, threads, work, |batch, hashes| {
        for hash in hashes.iter().flatten() {
            transcript.add(hash);
            ledger.iter_mut().try_for_each(|ledger| ledger.push(&mark(hash)))?;
        }
        if let Some(stored) = batch.ending {
            input.confirm_unchanged()?;
            if stored < TAG_SIZE {
                return Err(Error::Truncated);
            }
            transcript.check(input.layout.signature_in(&input.trailer()?)?)?;
            len = plaintext_of(transcript.pieces() - 1, stored).end;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(len)
}
