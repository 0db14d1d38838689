//! Finding the last segment when other bytes follow it, as on a tape or a device.
//!
//! Nothing stores its length, and its tag is what keys its decryption. So each length has to be
//! tried in full: at worst 2 GiB of work, which is done only once for a run of failed segments.

use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::segment::{Payload, SegmentCipher};
use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::base::threads::{Pool, Threads, lock};
use crate::wire::layout::{SEALED_SIZE, TAG_SIZE, Tag};

/// Fewer lengths are not worth a thread.
const LENGTHS_PER_THREAD: usize = 4096;

/// A segment that failed, as it was stored.
pub(crate) struct Suspect {
    pub index: u64,
    pub previous_tag: Tag,
    pub stored: Vec<u8>,
}

/// A suspect that verifies at a shorter length: its plaintext, then its tag.
pub(crate) struct TrueEnd {
    pub opened: Buffer,
    pub stored_len: usize,
}

impl Suspect {
    /// Tries only where a padding of equal bytes begins, of which the tag may hold a few by chance.
    pub(super) fn before_padding(&self, payload: &Payload) -> Result<Option<TrueEnd>, Error> {
        let padding = self.stored.iter().rev().take_while(|&byte| Some(byte) == self.stored.last());
        let unpadded = self.stored.len() - padding.count();
        if unpadded + TAG_SIZE > self.stored.len() {
            return Ok(None);
        }
        let end = unpadded.saturating_sub(payload.layout.trailer);
        self.search(&payload.cipher, end..=end + 4, Threads(1))
    }

    pub(super) fn at_any_length(
        &self,
        cipher: &SegmentCipher,
        threads: Threads,
    ) -> Result<Option<TrueEnd>, Error> {
        self.search(cipher, 0..=self.stored.len().min(SEALED_SIZE), threads)
    }

    /// Longest first, since what follows is often short.
    fn search(
        &self,
        cipher: &SegmentCipher,
        lengths: RangeInclusive<usize>,
        threads: Threads,
    ) -> Result<Option<TrueEnd>, Error> {
        let (shortest, longest) = (TAG_SIZE.max(*lengths.start()), *lengths.end());
        let count = (longest + 1).saturating_sub(shortest);
        let workers = threads.count(usize::MAX).min(count / LENGTHS_PER_THREAD + 1);
        let (tried, result) = (AtomicUsize::new(0), Mutex::new(Ok(None)));
        Pool::new(workers - 1, SEALED_SIZE).on_each(|_| {
            let search = Buffer::new(longest).map(|mut opened| {
                let turns = std::iter::repeat_with(|| tried.fetch_add(1, Ordering::Relaxed));
                let mut lengths = turns.take_while(|&turn| turn < count).map(|turn| longest - turn);
                let stored_len = lengths.find(|&len| {
                    opened[..len].copy_from_slice(&self.stored[..len]);
                    cipher.opens(self.index, &self.previous_tag, &mut opened[..len])
                })?;
                Some(TrueEnd { opened, stored_len })
            });
            if !matches!(search, Ok(None)) {
                tried.store(count, Ordering::Relaxed);
                *lock(&result) = search;
            }
        });
        std::mem::replace(&mut *lock(&result), Ok(None))
    }
}
