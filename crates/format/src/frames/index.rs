use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use super::bytes::Bytes;
use super::codec::Codec;
use super::layout;
use crate::base::error::Error;
use crate::base::limits::MAX_INDEX;

/// The bytes of an archive's index. They are held compressed, and let go of as they are read.
#[derive(Default)]
pub struct ArchiveIndex {
    frames: VecDeque<(Vec<u8>, usize)>,
    len: usize,
    codec: Codec,
    piece: Bytes,
    taken: usize,
}

impl ArchiveIndex {
    /// Checks an index frame, and adds what it holds if it `is_kept`.
    pub(super) fn add(&mut self, frame: &[u8], is_kept: bool) -> Result<(), Error> {
        let ((mut inner, len), mut smaller) = (layout::index_piece(frame)?, Bytes::default());
        self.codec.expand(inner, len, &mut self.piece)?;
        self.taken = len;
        if !is_kept {
            return Ok(());
        }
        self.len += len;
        if self.len > MAX_INDEX {
            return Err(Error::IndexTooLarge);
        } else if self.frames.len() > 4 && inner.len() > len / 2 {
            self.codec.compress(&self.piece, 1, &mut smaller)?;
            inner = &smaller;
        }
        let mut copy = Vec::new();
        copy.try_reserve_exact(inner.len())
            .map_err(|_| Error::OutOfMemory { bytes: inner.len() as u64 })?;
        copy.extend_from_slice(inner);
        self.frames.push_back((copy, len));
        Ok(())
    }
}

impl BufRead for ArchiveIndex {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.taken == self.piece.len()
            && let Some((frame, len)) = self.frames.pop_front()
        {
            self.codec.expand(&frame, len, &mut self.piece)?;
            self.taken = 0;
        }
        Ok(&self.piece[self.taken..])
    }

    fn consume(&mut self, count: usize) {
        self.taken += count;
    }
}

impl Read for ArchiveIndex {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|&count| self.consume(count))
    }
}
