//! Files as the block adapters read them: with bad sectors, and from many threads.

use std::io::{self, IoSliceMut, Read, Seek, SeekFrom};

use super::layout::BLOCK_SIZE;
use super::view::BlockView;
use crate::io::read_at::ReadAt;

/// Whether an error is about the bytes that were asked for, so that others may still be there.
pub fn is_bad_sector(error: &io::Error) -> bool {
    #[cfg(unix)]
    // The last two are what file systems answer for a failed checksum and a broken structure.
    let codes = {
        use rustix::io::Errno;
        #[cfg(target_os = "linux")]
        let errors = [Errno::IO, Errno::ILSEQ, Errno::NODATA, Errno::BADMSG, Errno::UCLEAN];
        #[cfg(not(target_os = "linux"))]
        let errors = [Errno::IO];
        errors.map(Errno::raw_os_error)
    };
    // Windows: CRC, SECTOR_NOT_FOUND, READ_FAULT, DEVICE_HARDWARE_ERROR, IO_DEVICE, FILE_CORRUPT.
    #[cfg(not(unix))]
    let codes = [23, 27, 30, 483, 1117, 1392];
    error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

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

    /// `None` at a bad sector.
    fn try_read(&self, buffer: &mut [u8]) -> io::Result<Option<usize>> {
        match self.file.read_at(&mut [IoSliceMut::new(buffer)], self.position) {
            Err(error) if is_bad_sector(&error) => Ok(None),
            result => result.map(Some),
        }
    }
}

impl<F: ReadAt> Read for FileCursor<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.size.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        let block_len = len.min(BLOCK_SIZE - (self.position % BLOCK_SIZE as u64) as usize);
        let mut count = self.try_read(&mut buffer[..len])?;
        if count.is_none() && block_len < len {
            count = self.try_read(&mut buffer[..block_len])?;
        }
        let count = count.unwrap_or_else(|| {
            buffer[..block_len].fill(0);
            block_len
        });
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

pub fn resolve(target: SeekFrom, position: u64, len: u64) -> io::Result<u64> {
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
