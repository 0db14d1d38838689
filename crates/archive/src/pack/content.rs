//! Reading a file's bytes, once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use sivcrypt_format::{Bytes, Writer};
use sivcrypt_fs::{FileInfo, Visit};

use crate::error::Problem;

pub(super) const BUFFER: usize = 256 * 1024;
/// Of a file whose size says nothing. Some in /proc have no end.
pub(super) const MOST_MADE_UP: usize = 16 << 20;

type Opened<'a> = (&'a File, &'a FileInfo);

/// A file, unless it has been read already, and its extents.
pub(super) type Data<'a> = (Option<Opened<'a>>, &'a [Range<u64>]);

/// Some bytes of an extent.
pub(super) struct Window<'w> {
    pub extent: &'w Range<u64>,
    pub start: u64,
    pub bytes: &'w [u8],
    /// How many of them were left over from the window before.
    pub seen: usize,
}

#[derive(Default)]
pub(super) struct Content {
    buffer: Bytes,
    /// Whether a small file had to come from the disk.
    pub has_waited: bool,
}

impl Content {
    fn grow_to(&mut self, len: usize) -> io::Result<()> {
        Ok(self.buffer.resize(len.max(self.buffer.len()))?)
    }

    /// Reads `len` bytes, or all that there are.
    pub fn read_whole(&mut self, file: &File, len: Option<usize>) -> io::Result<usize> {
        self.grow_to(len.unwrap_or(BUFFER))?;
        let cached = len.and_then(|len| sivcrypt_fs::read_cached(file, &mut self.buffer[..len]));
        self.has_waited |= cached.is_some() && cached != len;
        let mut filled = cached.unwrap_or(0);
        loop {
            let end = len.unwrap_or(self.buffer.len());
            let (count, result) = fill(file, &mut self.buffer[filled..end]);
            filled += result.map(|()| count)?;
            if len.is_some() || filled < end {
                return Ok(filled);
            } else if filled > MOST_MADE_UP {
                return Err(io::Error::other("it has no size, and goes on past 16 MiB"));
            }
            self.grow_to((2 * end).min(MOST_MADE_UP + 1))?;
        }
    }

    /// Writes the extents of a file, or with no file, what was read whole. `look` sees the same bytes.
    pub fn copy(
        &mut self,
        (file, extents): Data,
        output: &mut Writer<impl Write>,
        mut look: impl FnMut(&Range<u64>, u64, &[u8]),
    ) -> io::Result<Option<Problem>> {
        let Some(mut source) = file.map(Source::new) else {
            let bytes = &self.buffer[..extents[0].end as usize];
            look(&extents[0], 0, bytes);
            return output.write_all(bytes).map(|()| None);
        };
        for extent in extents {
            source.seek(extent.start);
            output.write_with(extent.end - extent.start, |room| {
                let start = source.position;
                source.fill(room);
                look(extent, start, room);
            })?;
        }
        Ok(source.failure)
    }

    /// Shows `take` those bytes instead. It says how many it is done with, and may leave up to `reach`.
    pub fn show(
        &mut self,
        (file, extents): Data,
        reach: usize,
        mut take: impl FnMut(Window) -> io::Result<usize>,
    ) -> io::Result<Option<Problem>> {
        let Some(mut source) = file.map(Source::new) else {
            let bytes = &self.buffer[..extents[0].end as usize];
            return take(Window { extent: &extents[0], start: 0, bytes, seen: 0 }).map(|_| None);
        };
        let step = BUFFER.max(reach);
        self.grow_to(step + reach)?;
        for extent in extents {
            source.seek(extent.start);
            let mut seen = 0;
            for offset in extent.clone().step_by(step) {
                let end = seen + (extent.end - offset).min(step as u64) as usize;
                source.fill(&mut self.buffer[seen..end]);
                let start = offset - seen as u64;
                let taken = take(Window { extent, start, bytes: &self.buffer[..end], seen })?;
                self.buffer.copy_within(taken..end, 0);
                seen = end - taken;
            }
        }
        Ok(source.failure)
    }
}

/// A file in which zeros stand in for all after a failure.
struct Source<'a> {
    file: &'a File,
    visit: Visit<&'a File>,
    position: u64,
    failure: Option<Problem>,
}

impl<'a> Source<'a> {
    fn new((file, info): Opened<'a>) -> Self {
        Self { file, visit: Visit::new(file, info), position: 0, failure: None }
    }

    fn seek(&mut self, position: u64) {
        self.position = position;
        if self.failure.is_none() {
            self.failure = self.file.seek(SeekFrom::Start(position)).err().map(Problem::Unreadable);
        }
    }

    fn fill(&mut self, piece: &mut [u8]) {
        let mut len = 0;
        if self.failure.is_none() {
            let result;
            self.visit.reach(self.position);
            (len, result) = fill(self.file, piece);
            let shrank = (len < piece.len()).then_some(Problem::Changed);
            self.failure = result.err().map(Problem::Unreadable).or(shrank);
        }
        piece[len..].fill(0);
        self.position += piece.len() as u64;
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
