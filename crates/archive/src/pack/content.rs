//! Reading a file's bytes, once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use zeroize::Zeroizing;

use crate::error::Problem;

pub(super) const BUFFER: usize = 256 * 1024;
/// Of a file whose size says nothing. Some in /proc have no end.
pub(super) const MOST_MADE_UP: usize = 16 << 20;

/// Some bytes of an extent.
pub(super) struct Window<'w> {
    pub extent: &'w Range<u64>,
    pub start: u64,
    pub bytes: &'w [u8],
    /// How many of them were left over from the window before.
    pub seen: usize,
}

pub(super) struct Content(Zeroizing<Vec<u8>>);

impl Content {
    pub fn new() -> Self {
        Self(vec![0; BUFFER].into())
    }

    fn grow_to(&mut self, len: usize) {
        if len > self.0.len() {
            let mut larger = Zeroizing::new(vec![0; len]);
            larger[..self.0.len()].copy_from_slice(&self.0);
            self.0 = larger;
        }
    }

    /// Reads `len` bytes, or all that there are.
    pub fn read_whole(&mut self, file: &File, len: Option<usize>) -> io::Result<usize> {
        let mut filled = 0;
        loop {
            let end = len.unwrap_or(self.0.len());
            let (count, result) = fill(file, &mut self.0[filled..end]);
            filled += result.map(|()| count)?;
            if len.is_some() || filled < end {
                return Ok(filled);
            } else if filled > MOST_MADE_UP {
                return Err(io::Error::other("it has no size, and goes on past 16 MiB"));
            }
            self.grow_to((2 * end).min(MOST_MADE_UP + 1));
        }
    }

    /// Shows `take` the extents of a file, or with no file, what was read whole. It says how many
    /// bytes it is done with, and may leave up to `reach`. Zeros stand in for all after a failure.
    pub fn show(
        &mut self,
        (file, extents): (Option<&File>, &[Range<u64>]),
        reach: usize,
        mut take: impl FnMut(Window) -> io::Result<usize>,
    ) -> io::Result<Option<Problem>> {
        let Some(mut file) = file else {
            let bytes = &self.0[..extents[0].end as usize];
            return take(Window { extent: &extents[0], start: 0, bytes, seen: 0 }).map(|_| None);
        };
        let (mut failure, step) = (None, BUFFER.max(reach));
        self.grow_to(step + reach);
        for extent in extents {
            if failure.is_none() {
                failure = file.seek(SeekFrom::Start(extent.start)).err().map(Problem::Unreadable);
            }
            let mut seen = 0;
            for offset in extent.clone().step_by(step) {
                let end = seen + (extent.end - offset).min(step as u64) as usize;
                let (piece, mut len) = (&mut self.0[seen..end], 0);
                if failure.is_none() {
                    let result;
                    (len, result) = fill(file, piece);
                    let shrank = (len < piece.len()).then_some(Problem::Changed);
                    failure = result.err().map(Problem::Unreadable).or(shrank);
                }
                piece[len..].fill(0);
                let taken = take(Window {
                    extent,
                    start: offset - seen as u64,
                    bytes: &self.0[..end],
                    seen,
                })?;
                self.0.copy_within(taken..end, 0);
                seen = end - taken;
            }
        }
        Ok(failure)
    }
}

/// Reads until the buffer is full, the file ends, or it fails, and gives the count in each case.
fn fill(mut file: &File, buffer: &mut [u8]) -> (usize, io::Result<()>) {
    let mut len = 0;
    while len < buffer.len() {
        match file.read(&mut buffer[len..]) {
            Ok(0) => break,
            Ok(count) => len += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return (len, Err(error)),
        }
    }
    (len, Ok(()))
}
