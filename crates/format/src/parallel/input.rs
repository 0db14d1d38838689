//! Handing out the input, a batch at a time.

use std::io::{ErrorKind, IoSliceMut, Read};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use portable_atomic::AtomicU64;

use super::batch::{BATCH_SEGMENTS, Batch};
use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::base::threads::{Threads, lock};
use crate::io::hold_back::HoldBack;
use crate::io::measured::Measured;
use crate::wire::layout::{Layout, NO_TAG, TAG_SIZE, Tag};

/// Past these, more threads only queue up: for memory, or for the one end of a pipe.
const USEFUL_FOR_FILES: usize = 16;
const USEFUL_FOR_STREAMS: usize = 4;

/// A thread must have this many segments to work on to be worth starting.
const SEGMENTS_PER_THREAD: u64 = 2 * BATCH_SEGMENTS as u64;

/// Some segments of an input, as far as it goes.
pub(crate) struct BatchInput<'a> {
    pub layout: Layout,
    indices: Range<u64>,
    access: Access<'a>,
}

/// How workers share the input.
enum Access<'a> {
    InTurn(Mutex<(&'a mut (dyn Read + Send), &'a mut Feed)>),
    SideBySide { file: &'a Measured<'a>, turns: AtomicU64 },
}

/// How far a stream has been cut into segments.
pub(crate) struct Feed {
    hold_back: HoldBack,
    turn: u64,
    index: u64,
    ended: bool,
    previous_tag: Tag,
    /// The start of a segment that came with the last batch.
    carry: Buffer,
    carried: usize,
}

impl<'a> BatchInput<'a> {
    /// Goes on where `feed` stands, up to the segment `end`.
    pub fn from_stream(
        input: &'a mut (dyn Read + Send),
        feed: &'a mut Feed,
        layout: Layout,
        end: u64,
    ) -> Self {
        feed.turn = 0;
        Self { layout, indices: feed.index..end, access: Access::InTurn(Mutex::new((input, feed))) }
    }

    /// For segments past the end it gives the last, which proves where the end is.
    pub fn from_file(file: &'a Measured<'a>, layout: Layout, indices: Range<u64>) -> Self {
        let last = layout.locate(file.size).0;
        let indices = indices.start.min(last)..indices.end.min(last + 1);
        Self { layout, indices, access: Access::SideBySide { file, turns: AtomicU64::new(0) } }
    }

    /// Whether a read can wait for a producer.
    pub(super) fn may_block(&self) -> bool {
        matches!(self.access, Access::InTurn(_))
    }

    pub(super) fn workers(&self, threads: Threads) -> usize {
        match self.indices.end.saturating_sub(self.indices.start) / SEGMENTS_PER_THREAD {
            0 | 1 => 1,
            _ if self.may_block() => threads.count(USEFUL_FOR_STREAMS),
            worthwhile => (threads.count(USEFUL_FOR_FILES) as u64).min(worthwhile) as usize,
        }
    }

    pub(super) fn new_batch(&self) -> Result<Batch, Error> {
        let size = match self.access {
            Access::InTurn(_) => u64::MAX,
            Access::SideBySide { file, .. } => file.size.saturating_sub(self.layout.offset(0)),
        };
        Batch::new(self.layout.full_len(), size)
    }

    /// For when every batch has been read.
    pub(super) fn confirm_unchanged(&self) -> Result<(), Error> {
        match self.access {
            Access::InTurn(_) => Ok(()),
            Access::SideBySide { file, .. } => file.confirm_unchanged(),
        }
    }

    /// What follows the last segment, for when that has been read. It is short only if the payload is.
    pub(super) fn trailer(&self) -> Result<Vec<u8>, Error> {
        match &self.access {
            Access::InTurn(stream) => Ok(lock(stream).1.hold_back.held().to_vec()),
            Access::SideBySide { file, .. } => {
                let len =
                    file.size.saturating_sub(self.layout.offset(0)).min(self.layout.trailer as u64);
                let mut trailer = vec![0; len as usize];
                file.read_exactly(&mut [IoSliceMut::new(&mut trailer)], file.size - len)?;
                Ok(trailer)
            }
        }
    }

    /// Claims and reads the next batch. It is left empty at the end of the input, once the run has
    /// `stopped`, and after an error, which still takes a turn.
    pub(super) fn fill(&self, batch: &mut Batch, stopped: &AtomicBool) -> Result<(), Error> {
        (batch.count, batch.ending) = (0, None);
        let result = match &self.access {
            Access::InTurn(stream) => match &mut *lock(stream) {
                (_, feed) if feed.ended || feed.index >= self.indices.end => Ok(()),
                (input, feed) => feed.fill(input, batch, self.layout, stopped),
            },
            Access::SideBySide { file, turns } => {
                batch.turn = turns.fetch_add(1, Ordering::Relaxed);
                self.fill_from(file, batch)
            }
        };
        result.inspect_err(|_| (batch.count, batch.ending) = (0, None))
    }

    fn fill_from(&self, file: &Measured, batch: &mut Batch) -> Result<(), Error> {
        let first = self.indices.start + batch.turn * BATCH_SEGMENTS as u64;
        let count = self.indices.end.saturating_sub(first).min(BATCH_SEGMENTS as u64);
        if count == 0 {
            return Ok(());
        }
        let (last, last_len) = self.layout.locate(file.size);
        (batch.first_index, batch.count, batch.previous_tag) = (first, count as usize, NO_TAG);
        batch.ending = (first + count > last).then_some(last_len);
        match self.layout.previous_tag(first) {
            Some(offset) => file.read_exactly(&mut batch.room(), offset),
            None => file.read_exactly(&mut batch.room()[1..], self.layout.offset(first)),
        }
    }
}

impl Feed {
    /// For a stream that stands at the segment `index`.
    pub fn new(layout: Layout, index: u64) -> Result<Self, Error> {
        let (hold_back, carry) = (HoldBack::new(layout.trailer), Buffer::new(layout.full_len())?);
        Ok(Self {
            hold_back,
            turn: 0,
            index,
            ended: false,
            previous_tag: NO_TAG,
            carry,
            carried: 0,
        })
    }

    /// Returns as soon as one segment is whole, so that a slow producer holds nothing back.
    fn fill(
        &mut self,
        input: &mut dyn Read,
        batch: &mut Batch,
        layout: Layout,
        stopped: &AtomicBool,
    ) -> Result<(), Error> {
        (batch.turn, batch.first_index, batch.previous_tag) =
            (self.turn, self.index, self.previous_tag);
        batch.count = BATCH_SEGMENTS;
        let full_len = layout.full_len();
        // Stays set if this batch turns out to be the last, or fails.
        self.ended = true;

        let mut room = batch.room();
        let (mut unfilled, mut filled) = (&mut room[1..], self.carried);
        unfilled[0][..filled].copy_from_slice(&self.carry[..filled]);
        IoSliceMut::advance_slices(&mut unfilled, filled);
        while filled < full_len {
            if stopped.load(Ordering::Relaxed) {
                batch.count = 0;
                return Ok(());
            }
            match self.hold_back.read(input, unfilled) {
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

        let (whole, room) = (filled / full_len, batch.room());
        // When sealing these bytes are plaintext, which must stay in memory that is wiped.
        if layout.has_tags() {
            self.previous_tag.copy_from_slice(&room[whole][full_len - TAG_SIZE..]);
        }
        self.carried = filled % full_len;
        if self.carried > 0 {
            self.carry[..self.carried].copy_from_slice(&room[whole + 1][..self.carried]);
        }
        batch.count = whole;
        (self.turn, self.index, self.ended) = (self.turn + 1, self.index + whole as u64, false);
        Ok(())
    }
}
