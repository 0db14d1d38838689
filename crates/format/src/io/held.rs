use std::io::{self, IoSliceMut, Read};

use super::read_at::ReadAt;
use super::transfer::read_fully;
use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::base::limits::MAX_HELD_STREAM;

const PIECE: usize = 64 * 1024;

/// A stream of plaintext that has to be read twice. It stays in memory that is wiped.
pub(crate) struct Held {
    pieces: Vec<Buffer>,
    len: usize,
}

impl Held {
    pub fn read(mut stream: impl Read) -> Result<Self, Error> {
        let (mut pieces, mut len) = (Vec::new(), 0);
        while len == pieces.len() * PIECE {
            let mut piece = Buffer::new(PIECE)?;
            len += read_fully(&mut stream, &mut piece)?;
            if len > MAX_HELD_STREAM {
                return Err(Error::StreamTooLong);
            }
            pieces.push(piece);
        }
        Ok(Self { pieces, len })
    }
}

impl ReadAt for Held {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len as u64)
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        let offset = offset.min(self.len as u64) as usize;
        let (index, start) = (offset / PIECE, offset % PIECE);
        (&self.pieces[index][start..PIECE.min(self.len - index * PIECE)]).read_vectored(buffers)
    }
}
