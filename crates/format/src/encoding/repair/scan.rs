//! Finding good blocks in bytes, at any offset.

use std::io::{self, Read};

use memchr::memmem;

use super::layout::{BLOCK_SIZE, Block, BlockLabel};
use crate::base::limits::MAGIC;

const BUFFER_SIZE: usize = 16 * BLOCK_SIZE;

/// A good block's label, and where the block lies in the input.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub label: BlockLabel,
    pub offset: u64,
}

impl Sighting {
    pub fn is_in_place(self) -> bool {
        self.offset == self.label.offset()
    }
}

/// After an error, [`io::ErrorKind::Interrupted`] among them, it can go on.
pub struct Scanner<R> {
    pub input: R,
    buffer: Vec<u8>,
    /// The part of the buffer that has not been looked at.
    start: usize,
    end: usize,
    /// Where that part lies in the input.
    offset: u64,
    has_ended: bool,
    /// Where the magic was last seen, in a good block or not.
    pub last_magic: Option<u64>,
}

impl<R: Read> Scanner<R> {
    /// `input` stands at `offset`.
    pub fn new(input: R, offset: u64) -> Self {
        let buffer = vec![0; BUFFER_SIZE];
        Self { input, buffer, start: 0, end: 0, offset, has_ended: false, last_magic: None }
    }

    /// The next good block that starts before `limit`.
    pub fn next(&mut self, limit: u64) -> io::Result<Option<(Sighting, &Block)>> {
        while self.offset < limit {
            if !self.has_a_block() && !self.has_ended {
                self.refill()?;
                continue;
            }
            let (bytes, offset) = (&self.buffer[self.start..self.end], self.offset);
            if bytes.is_empty() {
                break;
            }
            if bytes.starts_with(&MAGIC) {
                self.last_magic = Some(offset);
            }
            let label = bytes.first_chunk().and_then(BlockLabel::read);
            let step = match label {
                Some(_) => BLOCK_SIZE,
                // The end of the buffer may hold the start of a magic.
                None => {
                    1 + memmem::find(&bytes[1..], &MAGIC)
                        .unwrap_or(bytes.len().saturating_sub(MAGIC.len()))
                }
            };
            let start = self.start;
            (self.start, self.offset) = (start + step, offset + step as u64);
            if let Some(label) = label {
                return Ok(Some((
                    Sighting { label, offset },
                    &self.buffer[start..].as_chunks().0[0],
                )));
            }
        }
        Ok(None)
    }

    fn refill(&mut self) -> io::Result<()> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        let count = self.input.read(&mut self.buffer[self.end..])?;
        (self.end, self.has_ended) = (self.end + count, count == 0);
        Ok(())
    }

    /// Whether a block's worth of bytes can be had without reading.
    pub fn has_a_block(&self) -> bool {
        self.end - self.start >= BLOCK_SIZE
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Where the input stands.
    pub fn consumed(&self) -> u64 {
        self.offset + (self.end - self.start) as u64
    }
}
