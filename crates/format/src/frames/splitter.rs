//! Cutting stored bytes into frames as they come, and checking the table against those frames.

use std::mem;

use super::bytes::Bytes;
use super::layout::{self, BAD_FRAME, BAD_TABLE, Extent, PAIR, Walk};
use super::layout::{INDEX, MAX_FRAMES, MAX_STORED, PADDING, TABLE};
use crate::base::error::Error;
use crate::io::transfer::ZEROS;

/// A frame that a reader has a use for.
pub(super) enum Frame {
    Data { len: usize, is_last: bool },
    Index,
}

/// What may come next.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Phase {
    Data,
    Index,
    Padding,
    Table,
    End,
}

pub(super) struct Splitter {
    /// What [`advance`](Self::advance) has announced, until the next call of `room`.
    pub frame: Bytes,
    /// The first data frame that holds less is the last.
    least: usize,
    filled: usize,
    wanted: usize,
    walk: Walk,
    phase: Phase,
    frames: u32,
    /// The table that the frames call for, and the one that came. Hashes keep the memory flat.
    expected: blake3::Hasher,
    seen: blake3::Hasher,
}

fn is_zeros(bytes: &[u8]) -> bool {
    bytes.chunks(ZEROS.len()).all(|piece| ZEROS.starts_with(piece))
}

impl Splitter {
    pub fn new(least: usize) -> Self {
        let (frame, walk, expected, seen) = Default::default();
        let phase = Phase::Data;
        Self { frame, least, filled: 0, wanted: PAIR, walk, phase, frames: 0, expected, seen }
    }

    /// Where the next stored bytes go. It is never empty.
    pub fn room(&mut self) -> Result<&mut [u8], Error> {
        self.frame.truncate(self.filled);
        self.frame.resize(self.wanted)?;
        Ok(&mut self.frame[self.filled..])
    }

    /// Takes `count` bytes that were put in the room.
    pub fn advance(&mut self, count: usize) -> Result<Option<Frame>, Error> {
        self.filled += count;
        if self.phase == Phase::End {
            return Err(BAD_TABLE);
        } else if self.filled < self.wanted {
            return Ok(None);
        } else if self.phase == Phase::Table {
            return self.take_table().map(|()| None);
        }
        let header = *self.frame.first_chunk().expect("at least that is wanted");
        match (layout::unpair(header), self.phase) {
            (_, Phase::Data) => match self.walk.advance(&self.frame)? {
                Extent::Known { stored, content } if stored == self.filled => {
                    let is_last = content < self.least;
                    self.end_frame(content, if is_last { Phase::Index } else { Phase::Data })?;
                    return Ok(Some(Frame::Data { len: content, is_last }));
                }
                Extent::Needs(len) | Extent::Known { stored: len, .. } => self.wanted = len,
            },
            ((TABLE, _), _) if header == layout::table_header(self.frames) => {
                self.expected.update(&layout::table_footer(self.frames));
                (self.phase, self.filled) = (Phase::Table, 0);
                self.frame.truncate(0);
                self.take_table()?;
            }
            ((TABLE, _), _) => return Err(BAD_TABLE),
            ((INDEX | PADDING, len), _) if len > MAX_STORED - PAIR => return Err(BAD_FRAME),
            ((INDEX | PADDING, len), _) if PAIR + len > self.filled => self.wanted = PAIR + len,
            ((INDEX, _), Phase::Index) => {
                return self.end_frame(0, Phase::Index).map(|()| Some(Frame::Index));
            }
            ((PADDING, _), _) if is_zeros(&self.frame[PAIR..]) => {
                self.end_frame(0, Phase::Padding)?;
            }
            _ => return Err(BAD_FRAME),
        }
        Ok(None)
    }

    /// For when the stored bytes have ended.
    pub fn finish(&self) -> Result<(), Error> {
        if self.phase == Phase::End { Ok(()) } else { Err(BAD_TABLE) }
    }

    fn end_frame(&mut self, content: usize, next: Phase) -> Result<(), Error> {
        if self.frames == MAX_FRAMES {
            return Err(BAD_FRAME);
        }
        self.expected.update(&layout::pair(mem::take(&mut self.filled) as u32, content));
        (self.wanted, self.walk, self.phase) = (PAIR, Walk::default(), next);
        self.frames += 1;
        Ok(())
    }

    fn take_table(&mut self) -> Result<(), Error> {
        self.seen.update(&self.frame);
        let left = self.expected.count() - self.seen.count();
        (self.filled, self.wanted) = (0, left.clamp(1, 1 << 16) as usize);
        if left == 0 {
            self.phase = Phase::End;
            if self.seen.finalize() != self.expected.finalize() {
                return Err(BAD_TABLE);
            }
        }
        Ok(())
    }
}
