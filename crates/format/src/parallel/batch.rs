use std::io::{IoSlice, IoSliceMut};

use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::wire::layout::{NO_TAG, SEALED_SIZE, TAG_SIZE, Tag};
use crate::wire::log::FULL_RECORD;

/// Two batches fit a second-level cache, and one is worth a system call.
pub(super) const BATCH_SEGMENTS: usize = 4;

/// Every segment starts on a cache line, and has room for its tag.
const STRIDE: usize = SEALED_SIZE.next_multiple_of(64);
const _: () = assert!(FULL_RECORD <= STRIDE);

pub(super) const BATCH_MEMORY: usize = BATCH_SEGMENTS * STRIDE;

/// For a signature: the hash of each stored segment.
pub(super) type SegmentHashes = [Option<blake3::Hash>; BATCH_SEGMENTS];

/// Consecutive segments.
pub(super) struct Batch {
    memory: Buffer,
    /// The input bytes in a full segment: with its tag when opening, without when sealing.
    full_len: usize,
    /// The batch's place among the batches of this run.
    pub turn: u64,
    pub first_index: u64,
    pub count: usize,
    /// The input bytes in the last of them, if that is the last segment of the file.
    pub ending: Option<usize>,
    /// When opening, the tag before the first segment.
    pub previous_tag: Tag,
}

impl Batch {
    /// `input_size` shrinks the batch for a file of one segment.
    pub fn new(full_len: usize, input_size: u64) -> Result<Self, Error> {
        let segments = (input_size / full_len as u64).min(BATCH_SEGMENTS as u64 - 1) as usize + 1;
        let len = if segments == 1 { input_size as usize + TAG_SIZE } else { segments * STRIDE };
        Ok(Self {
            memory: Buffer::new(len)?,
            full_len,
            turn: 0,
            first_index: 0,
            count: 0,
            ending: None,
            previous_tag: NO_TAG,
        })
    }

    fn lengths(&self, extra: usize) -> impl Iterator<Item = usize> + use<> {
        let (full_len, count, ending) = (self.full_len, self.count, self.ending);
        (1..=count)
            .map(move |number| extra + ending.filter(|_| number == count).unwrap_or(full_len))
    }

    /// Each segment with its index: its input bytes, and `extra` more.
    pub fn segments(&mut self, extra: usize) -> impl Iterator<Item = (u64, &mut [u8])> {
        let lengths = self.lengths(extra);
        (self.first_index..)
            .zip(self.memory.chunks_mut(STRIDE).zip(lengths).map(|(slot, len)| &mut slot[..len]))
    }

    /// The room of the segment at a place in this batch.
    pub fn slot(&self, place: usize) -> &[u8] {
        &self.memory[place * STRIDE..]
    }

    pub fn slot_mut(&mut self, place: usize) -> &mut [u8] {
        &mut self.memory[place * STRIDE..]
    }

    pub fn hashes(&mut self, extra: usize) -> SegmentHashes {
        let mut hashes = self.segments(extra).map(|(_, stored)| blake3::hash(stored));
        std::array::from_fn(|_| hashes.next())
    }

    /// The segments as they are stored, once they are sealed.
    pub fn sealed(&mut self) -> [IoSlice<'_>; BATCH_SEGMENTS] {
        let mut sealed = self.segments(TAG_SIZE).map(|(_, bytes)| &*bytes);
        std::array::from_fn(|_| IoSlice::new(sealed.next().unwrap_or_default()))
    }

    /// Room for the input of the segments, after room for the tag before them.
    pub fn room(&mut self) -> [IoSliceMut<'_>; BATCH_SEGMENTS + 1] {
        let lengths = self.lengths(0);
        let slots = self.memory.chunks_mut(STRIDE).zip(lengths).map(|(slot, len)| &mut slot[..len]);
        let mut pieces = [&mut self.previous_tag[..]].into_iter().chain(slots);
        std::array::from_fn(|_| IoSliceMut::new(pieces.next().unwrap_or_default()))
    }
}
