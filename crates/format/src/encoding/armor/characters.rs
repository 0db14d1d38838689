use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

const READ_SIZE: usize = 128 * 1024;

/// Buffered text, with one byte for each code unit. A decoder would change the count of damaged
/// or foreign characters, and it is that count which tells where the next line belongs.
pub(super) struct Characters<R> {
    input: R,
    pub encoding: &'static Encoding,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// In UTF-16: the stored form of the buffer, and perhaps half a unit more.
    wide: Vec<u8>,
    pub ended: bool,
}

impl<R> Characters<R> {
    pub fn available(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    pub fn available_mut(&mut self) -> &mut [u8] {
        &mut self.buffer[self.start..self.end]
    }

    /// The available characters as they are stored.
    pub fn stored(&self) -> &[u8] {
        if self.encoding == UTF_8 { self.available() } else { &self.wide[2 * self.start..] }
    }

    pub fn unit_size(&self) -> usize {
        if self.encoding == UTF_8 { 1 } else { 2 }
    }

    pub fn consume(&mut self, count: usize) {
        self.start += count;
    }

    /// Takes in `count` new bytes at the end of the buffer.
    fn admit(&mut self, count: usize) {
        if self.encoding == UTF_8 {
            self.end += count;
            return;
        }
        self.wide.extend_from_slice(&self.buffer[self.end..][..count]);
        let read = if self.encoding == UTF_16BE { u16::from_be_bytes } else { u16::from_le_bytes };
        for unit in self.wide[2 * self.end..].as_chunks().0 {
            self.buffer[self.end] = read(*unit).min(0xff) as u8;
            self.end += 1;
        }
    }
}

impl<R: Read> Characters<R> {
    /// `start` was already read from the input. Returns its BOM too.
    pub fn new(input: R, start: &[u8]) -> (Self, &[u8]) {
        let (encoding, bom) = Encoding::for_bom(start).unwrap_or((UTF_8, 0));
        let (bom, buffer) = (&start[..bom], start[bom..].to_vec());
        let mut characters =
            Self { input, encoding, buffer, start: 0, end: 0, wide: Vec::new(), ended: false };
        characters.admit(start.len() - bom.len());
        (characters, bom)
    }

    /// Reads once.
    pub fn read_more(&mut self) -> io::Result<()> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            self.wide.drain(..self.wide.len().min(2 * self.start));
            (self.start, self.end) = (0, self.end - self.start);
        }
        self.buffer.resize(self.buffer.len().max(self.end + READ_SIZE), 0);
        let count = self.input.read(&mut self.buffer[self.end..][..READ_SIZE])?;
        self.ended = count == 0;
        self.admit(count);
        Ok(())
    }
}
