//! Files as the block adapters read them: with bad sectors, and from many threads.

use std::io::{self, IoSliceMut, Read, Seek, SeekFrom};

use super::view::BlockView;
use crate::io::read_at::{ReadAt, SkippingBadSectors};

/// Reads the first `size` bytes of a file, with zeros for each block that has a bad sector.
pub struct FileCursor<F> {
    pub file: F,
    size: u64,
    position: u64,
}

impl<F: ReadAt> FileCursor<F> {
    pub fn new(file: F, size: u64) -> Self {
        Self { file, size, position: 0 }
    }
}

impl<F: ReadAt> Read for FileCursor<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.size.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        let buffers = &mut [IoSliceMut::new(&mut buffer[..len])];
        let count = SkippingBadSectors(&self.file).read_at(buffers, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl<F> Seek for FileCursor<F> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.position = resolve(target, self.position, self.size)?;
        Ok(self.position)
    }
}

pub(crate) fn resolve(target: SeekFrom, position: u64, len: u64) -> io::Result<u64> {
    let target = match target {
        SeekFrom::Start(target) => Some(target),
        SeekFrom::Current(step) => position.checked_add_signed(step),
        SeekFrom::End(step) => len.checked_add_signed(step),
    };
    Ok(target.ok_or(io::ErrorKind::InvalidInput)?)
}

/// The stream in a file, as a file.
pub struct UnwrappedFile<F> {
    pub view: BlockView,
    pub file: F,
    /// The size that `file` had at first.
    pub size: u64,
}

impl<F: ReadAt> ReadAt for UnwrappedFile<F> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.view.len())
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        self.view.read_at(&mut FileCursor::new(&self.file, self.size), buffers, offset)
    }

    fn was_modified(&self) -> io::Result<bool> {
        Ok(self.file.size()? != self.size || self.file.was_modified()?)
    }
}
