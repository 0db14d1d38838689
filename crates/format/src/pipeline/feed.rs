//! Handing out the input, a batch at a time.

use std::io::{ErrorKind, IoSliceMut, Read};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::batch::{BATCH_SEGMENTS, Batch};
use super::crew::lock;
use super::threads::Threads;
use crate::Error;
use crate::buffer::Buffer;
use crate::input::Snapshot;
use crate::payload::{NO_TAG, SEALED_SIZE, TAG_SIZE, Tag};

/// Past these, more threads only queue up: for memory, or for the one end of a pipe.
const USEFUL_FOR_FILES: usize = 16;
const USEFUL_FOR_STREAMS: usize = 4;

/// A thread must have this many segments to work on to be worth starting.
const SEGMENTS_PER_THREAD: u64 = 2 * BATCH_SEGMENTS as u64;

/// An input as the pipeline takes it.
pub(crate) enum Supply<'a> {
    /// It stands at the first segment that is wanted.
    Stream(&'a mut (dyn Read + Send)),
    /// Segment 0 starts at the given offset.
    File(&'a Snapshot<'a>, u64),
}

pub(crate) struct Feed<'a> {
    /// The input bytes in a full segment.
    unit: usize,
    indices: Range<u64>,
    origin: Origin<'a>,
}

enum Origin<'a> {
    Stream(Mutex<Stream<'a>>),
    File { file: &'a Snapshot<'a>, start: u64, turns: AtomicU64 },
}

struct Stream<'a> {
    input: &'a mut (dyn Read + Send),
    turn: u64,
    index: u64,
    ended: bool,
    previous_tag: Tag,
    /// The start of a segment that came with the last batch.
    carry: Buffer,
    carried: usize,
}

impl<'a> Feed<'a> {
    /// Feeds the segments in `indices`, as far as the input goes.
    pub fn new(supply: Supply<'a>, unit: usize, mut indices: Range<u64>) -> Result<Self, Error> {
        let origin = match supply {
            Supply::Stream(input) => {
                let carry = Buffer::new(unit)?;
                Origin::Stream(Mutex::new(Stream {
                    input,
                    turn: 0,
                    index: indices.start,
                    ended: false,
                    previous_tag: NO_TAG,
                    carry,
                    carried: 0,
                }))
            }
            Supply::File(file, start) => {
                indices.end = indices.end.min((file.size - start) / unit as u64 + 1);
                Origin::File { file, start, turns: AtomicU64::new(0) }
            }
        };
        Ok(Self { unit, indices, origin })
    }

    /// Whether a read can wait for a producer.
    pub(super) fn may_block(&self) -> bool {
        matches!(self.origin, Origin::Stream(_))
    }

    pub(super) fn workers(&self, threads: Threads) -> usize {
        match self.indices.end.saturating_sub(self.indices.start) / SEGMENTS_PER_THREAD {
            0 | 1 => 1,
            _ if self.may_block() => threads.count(USEFUL_FOR_STREAMS),
            worthwhile => (threads.count(USEFUL_FOR_FILES) as u64).min(worthwhile) as usize,
        }
    }

    pub(super) fn new_batch(&self) -> Result<Batch, Error> {
        match self.origin {
            Origin::Stream(_) => Batch::new(self.unit, u64::MAX),
            Origin::File { file, start, .. } => Batch::new(self.unit, file.size - start),
        }
    }

    /// For when every batch has been read.
    pub(super) fn confirm_unchanged(&self) -> Result<(), Error> {
        match self.origin {
            Origin::Stream(_) => Ok(()),
            Origin::File { file, .. } => file.confirm_unchanged(),
        }
    }

    /// Claims and reads the next batch. It is left empty at the end of the input, once the run has
    /// `stopped`, and after an error, which still takes a turn.
    pub(super) fn fill(&self, batch: &mut Batch, stopped: &AtomicBool) -> Result<(), Error> {
        self.read(batch, stopped).inspect_err(|_| (batch.count, batch.ending) = (0, None))
    }

    fn read(&self, batch: &mut Batch, stopped: &AtomicBool) -> Result<(), Error> {
        (batch.count, batch.ending) = (0, None);
        match &self.origin {
            Origin::Stream(stream) => {
                let stream = &mut *lock(stream);
                if stream.ended || stream.index >= self.indices.end {
                    return Ok(());
                }
                stream.fill(batch, self.unit, stopped)
            }
            Origin::File { file, start, turns } => {
                batch.turn = turns.fetch_add(1, Ordering::Relaxed);
                batch.first_index = self.indices.start + batch.turn * BATCH_SEGMENTS as u64;
                batch.count =
                    self.indices.end.saturating_sub(batch.first_index).min(BATCH_SEGMENTS as u64)
                        as usize;
                if batch.count == 0 {
                    return Ok(());
                }
                let offset = start + batch.first_index * self.unit as u64;
                let last_len = file.size - offset - ((batch.count - 1) * self.unit) as u64;
                batch.ending = (last_len < self.unit as u64).then_some(last_len as usize);
                if self.unit == SEALED_SIZE && batch.first_index > 0 {
                    return file.read_exactly(&mut batch.room(), offset - TAG_SIZE as u64);
                }
                batch.previous_tag = NO_TAG;
                file.read_exactly(&mut batch.room()[1..], offset)
            }
        }
    }
}

impl Stream<'_> {
    /// Returns as soon as one segment is whole, so that a slow producer holds nothing back.
    fn fill(&mut self, batch: &mut Batch, unit: usize, stopped: &AtomicBool) -> Result<(), Error> {
        (batch.turn, batch.first_index, batch.previous_tag) =
            (self.turn, self.index, self.previous_tag);
        batch.count = BATCH_SEGMENTS;
        // Stays set if this batch turns out to be the last, or fails.
        self.ended = true;

        let mut room = batch.room();
        let (mut unfilled, mut filled) = (&mut room[1..], self.carried);
        unfilled[0][..filled].copy_from_slice(&self.carry[..filled]);
        IoSliceMut::advance_slices(&mut unfilled, filled);
        while filled < unit {
            if stopped.load(Ordering::Relaxed) {
                batch.count = 0;
                return Ok(());
            }
            match self.input.read_vectored(unfilled) {
                Ok(0) => {
                    (batch.count, batch.ending) = (1, Some(filled));
                    return Ok(());
                }
                Ok(count) => {
                    IoSliceMut::advance_slices(&mut unfilled, count);
                    filled += count;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(Error::reading(error)),
            }
        }

        let (whole, room) = (filled / unit, batch.room());
        // When sealing these bytes are plaintext, which must stay in memory that is wiped.
        if unit == SEALED_SIZE {
            self.previous_tag.copy_from_slice(&room[whole][unit - TAG_SIZE..]);
        }
        self.carried = filled % unit;
        if self.carried > 0 {
            self.carry[..self.carried].copy_from_slice(&room[whole + 1][..self.carried]);
        }
        batch.count = whole;
        (self.turn, self.index, self.ended) = (self.turn + 1, self.index + whole as u64, false);
        Ok(())
    }
}
