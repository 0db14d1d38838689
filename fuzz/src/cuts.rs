//! Reads that are short or interrupted.

use std::io::{self, Cursor, ErrorKind, Read, Seek, SeekFrom};

use arbitrary::Arbitrary;

/// After this many reads, each is large, so that a long input does not take seconds.
const SMALL_READS: usize = 600;
const LARGE_READ: usize = 30_011;

/// The sizes of successive reads, repeated. Zero is an interruption.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub struct Cuts([u8; 4]);

impl Cuts {
    pub fn of(self, bytes: &[u8]) -> CutReader<'_> {
        CutReader { bytes: Cursor::new(bytes), cuts: self, reads: 0 }
    }
}

pub struct CutReader<'a> {
    bytes: Cursor<&'a [u8]>,
    cuts: Cuts,
    reads: usize,
}

impl Read for CutReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reads += 1;
        let size = match usize::from(self.cuts.0[self.reads % 4]) {
            size if self.reads > SMALL_READS => LARGE_READ + size,
            0 => return Err(ErrorKind::Interrupted.into()),
            size @ 1..128 => size,
            size => (size - 127) * 517,
        };
        let len = size.min(buffer.len());
        self.bytes.read(&mut buffer[..len])
    }
}

impl Seek for CutReader<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.bytes.seek(target)
    }
}
