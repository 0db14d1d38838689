//! The seek table, as the map from plaintext offsets to frames.

use std::ops::Range;

use super::layout::{self, BAD_TABLE, FOOTER, FRAME_SIZE, MAX_FRAMES, MAX_STORED, PAIR};
use crate::base::error::{Error, FrameFault};

/// Enough for the table of 8 GiB.
const PIECE: usize = 1 << 16;

pub(super) struct Table {
    /// Where each frame starts, and then the table: in the stored bytes, and in the plaintext.
    starts: Vec<(u64, u64)>,
    /// It is unknown until the last of them has come.
    data_frames: Option<usize>,
}

impl Table {
    /// `read` fills a buffer from an offset of the stored bytes, of which there are `len`. The
    /// first data frame that holds less than `least` is the last.
    pub fn load(
        len: u64,
        least: usize,
        mut read: impl FnMut(u64, &mut [u8]) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let (mut footer, mut header) = ([0; FOOTER], [0; PAIR]);
        read(len.checked_sub(FOOTER as u64).ok_or(BAD_TABLE)?, &mut footer)?;
        let frames = u32::from_le_bytes(*footer.first_chunk().expect("it is longer"));
        let start = len.checked_sub(layout::table_len(frames)).ok_or(BAD_TABLE)?;
        if frames > MAX_FRAMES || footer != layout::table_footer(frames) {
            return Err(BAD_TABLE);
        }

        let mut table = Self { starts: vec![(0, 0)], data_frames: None };
        let end = len - FOOTER as u64;
        for offset in (start..end).step_by(PIECE) {
            let mut piece = vec![0; (end - offset).min(PIECE as u64) as usize];
            read(offset, &mut piece)?;
            let mut pairs = piece.as_chunks().0;
            if offset == start {
                header = *pairs.split_off_first().expect("the table has a header");
            }
            pairs.iter().try_for_each(|&entry| table.add(entry, least))?;
        }
        let is_whole = header == layout::table_header(frames)
            && table.end().0 == start
            && table.data_frames.is_some();
        if is_whole { Ok(table) } else { Err(BAD_TABLE) }
    }

    fn end(&self) -> (u64, u64) {
        self.starts[self.starts.len() - 1]
    }

    fn add(&mut self, entry: [u8; PAIR], least: usize) -> Result<(), Error> {
        let ((stored, content), (stored_end, plaintext_end)) = (layout::unpair(entry), self.end());
        if !(PAIR..=MAX_STORED).contains(&(stored as usize))
            || content > if self.data_frames.is_none() { FRAME_SIZE } else { 0 }
        {
            return Err(BAD_TABLE);
        }
        if content < least {
            self.data_frames.get_or_insert(self.starts.len());
        }
        let bytes = size_of_val(&self.starts[..]) as u64;
        self.starts.try_reserve(1).map_err(|_| Error::OutOfMemory { bytes })?;
        self.starts.push((stored_end + u64::from(stored), plaintext_end + content as u64));
        Ok(())
    }

    pub fn plaintext_len(&self) -> u64 {
        self.end().1
    }

    /// The index and padding frames.
    pub fn skippable(&self) -> Range<usize> {
        self.data_frames.unwrap_or(0)..self.starts.len() - 1
    }

    /// The data frames that hold these bytes. Past the end, that is the last one.
    pub fn frames_of(&self, plaintext: &Range<u64>) -> Range<usize> {
        let data = &self.starts[..self.skippable().start];
        let frame_at = |offset| data.partition_point(|start| start.1 <= offset) - 1;
        let first = frame_at(plaintext.start);
        first..if plaintext.is_empty() { first } else { frame_at(plaintext.end - 1) + 1 }
    }

    pub fn stored(&self, frames: Range<usize>) -> Range<u64> {
        self.starts[frames.start].0..self.starts[frames.end].0
    }

    pub fn plaintext(&self, frame: usize) -> Range<u64> {
        self.starts[frame].1..self.starts[frame + 1].1
    }
}

/// A segment's fault tells of stored bytes. This makes it tell of the frame that starts at
/// `offset` in the plaintext, or with none, of what follows the data frames.
pub(super) fn in_plaintext(error: Error, offset: Option<u64>) -> Error {
    match (error, offset) {
        (Error::DamagedSegment { stored, .. }, Some(start)) => {
            Error::DamagedSegment { plaintext: start..start + FRAME_SIZE as u64, stored }
        }
        (Error::BadEnd { .. }, Some(start)) => Error::BadEnd { plaintext: start..start },
        (Error::DamagedSegment { .. } | Error::BadEnd { .. } | Error::Truncated, None) => {
            Error::Frames(FrameFault::DamagedTail)
        }
        (error, _) => error,
    }
}
