//! The seek table, as the map from plaintext offsets to frames.

use std::ops::Range;

use super::layout::{self, BAD_TABLE, FOOTER, FRAME_SIZE, MAX_FRAMES, MAX_STORED, PAIR};
use crate::base::error::{Error, FrameFault};

/// Enough for the table of 8 GiB.
const PIECE: usize = 1 << 16;

pub(super) struct Table {
    /// Where each frame starts in the stored bytes, and then where the table does.
    starts: Vec<u64>,
    pub data_frames: usize,
    pub plaintext_len: u64,
}

impl Table {
    /// `read` fills a buffer from an offset of the stored bytes, of which there are `len`.
    pub fn load(
        len: u64,
        mut read: impl FnMut(u64, &mut [u8]) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let (mut footer, mut header) = ([0; FOOTER], [0; PAIR]);
        read(len.checked_sub(FOOTER as u64).ok_or(BAD_TABLE)?, &mut footer)?;
        let frames = u32::from_le_bytes(*footer.first_chunk().expect("it is longer"));
        let start = len.checked_sub(layout::table_len(frames)).ok_or(BAD_TABLE)?;
        if frames > MAX_FRAMES || footer != layout::table_footer(frames) {
            return Err(BAD_TABLE);
        }

        let mut table = Self { starts: vec![0], data_frames: 0, plaintext_len: 0 };
        let end = len - FOOTER as u64;
        for offset in (start..end).step_by(PIECE) {
            let mut piece = vec![0; (end - offset).min(PIECE as u64) as usize];
            read(offset, &mut piece)?;
            let mut pairs = piece.as_chunks().0;
            if offset == start {
                header = *pairs.split_off_first().expect("the table has a header");
            }
            pairs.iter().try_for_each(|&entry| table.add(entry))?;
        }
        let is_whole = header == layout::table_header(frames)
            && table.starts.last() == Some(&start)
            && table.has_last_frame();
        if is_whole { Ok(table) } else { Err(BAD_TABLE) }
    }

    fn has_last_frame(&self) -> bool {
        self.plaintext_len < self.data_frames as u64 * FRAME_SIZE as u64
    }

    fn add(&mut self, entry: [u8; PAIR]) -> Result<(), Error> {
        let ((stored, content), is_data) = (layout::unpair(entry), !self.has_last_frame());
        if !(PAIR..=MAX_STORED).contains(&(stored as usize))
            || content > if is_data { FRAME_SIZE } else { 0 }
        {
            return Err(BAD_TABLE);
        }
        let bytes = size_of_val(&self.starts[..]) as u64;
        self.starts.try_reserve(1).map_err(|_| Error::OutOfMemory { bytes })?;
        self.starts.push(self.starts[self.starts.len() - 1] + u64::from(stored));
        self.data_frames += usize::from(is_data);
        self.plaintext_len += content as u64;
        Ok(())
    }

    /// The index and padding frames.
    pub fn skippable(&self) -> Range<usize> {
        self.data_frames..self.starts.len() - 1
    }

    /// The data frame that holds an offset, or the last one.
    pub fn frame_at(&self, offset: u64) -> usize {
        (offset.min(self.plaintext_len) / FRAME_SIZE as u64) as usize
    }

    pub fn stored(&self, frames: Range<usize>) -> Range<u64> {
        self.starts[frames.start]..self.starts[frames.end]
    }

    pub fn plaintext(&self, frame: usize) -> Range<u64> {
        let start = frame as u64 * FRAME_SIZE as u64;
        start..self.plaintext_len.min(start + FRAME_SIZE as u64)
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
