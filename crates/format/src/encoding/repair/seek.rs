//! Unwrapping an input that may turn out to be seekable.

use std::io::{self, IoSliceMut, Read, Seek, SeekFrom};

use super::file::resolve;
use super::read::BlockReader;
use super::view::BlockView;
use crate::base::error::Error;

/// Reads in order until the first seek, and through a view from then on.
pub struct SeekableReader<R> {
    reader: BlockReader<R>,
    seeking: Option<Seeking<R>>,
}

struct Seeking<R> {
    view: BlockView,
    position: u64,
    origin: Origin<R>,
}

/// Where the blocks start in the input, and its `Seek::seek`, which `Read` cannot ask for.
struct Origin<R> {
    start: u64,
    seek: fn(&mut R, SeekFrom) -> io::Result<u64>,
}

struct FromOrigin<'a, R>(&'a mut R, &'a Origin<R>);

impl<R: Read> Read for FromOrigin<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl<R> Seek for FromOrigin<'_, R> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let Self(input, Origin { start, seek }) = self;
        let target = match target {
            SeekFrom::Start(offset) => SeekFrom::Start(start + offset),
            relative => relative,
        };
        Ok(seek(input, target)?.saturating_sub(*start))
    }
}

impl<R> SeekableReader<R> {
    pub fn new(reader: BlockReader<R>) -> Self {
        Self { reader, seeking: None }
    }
}

impl<R: Read> Read for SeekableReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        let Some(Seeking { view, position, origin }) = &mut self.seeking else {
            return self.reader.read_vectored(buffers);
        };
        let mut input = FromOrigin(&mut self.reader.source().scanner.input, origin);
        view.read_at(&mut input, buffers, *position).inspect(|&count| *position += count as u64)
    }
}

impl<R: Read + Seek> Seek for SeekableReader<R> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let seeking = match &mut self.seeking {
            Some(seeking) => seeking,
            none => none.insert(Seeking::new(&mut self.reader)?),
        };
        seeking.position = resolve(target, seeking.position, seeking.view.len())?;
        Ok(seeking.position)
    }
}

impl<R: Read + Seek> Seeking<R> {
    fn new(reader: &mut BlockReader<R>) -> io::Result<Self> {
        let (family, multiplier, position) =
            (reader.family(), reader.multiplier, reader.position());
        let (monitor, scanner) = (reader.monitor().clone(), &mut reader.source().scanner);
        let before = scanner.input.stream_position()?;
        let start = before.checked_sub(scanner.consumed()).ok_or(Error::NotSeekable)?;
        let origin = Origin { start, seek: R::seek };
        let view = BlockView::open(
            &mut FromOrigin(&mut scanner.input, &origin),
            family,
            multiplier,
            monitor,
        );
        // If there is no view, reading goes on in order.
        scanner.input.seek(SeekFrom::Start(before))?;
        Ok(Self { view: view?.ok_or(Error::NotSeekable)?, position, origin })
    }
}
