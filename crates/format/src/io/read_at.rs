#[cfg(any(unix, windows))]
use std::fs::File;
use std::io::{self, IoSliceMut, Read, Seek, SeekFrom};
use std::sync::Mutex;

use crate::base::threads::lock;

/// Bytes that several threads can read at any position.
pub trait ReadAt: Sync {
    /// The number of bytes.
    fn size(&self) -> io::Result<u64>;

    /// Like [`Read::read_vectored`], from `offset`.
    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize>;

    /// Asked when the last byte has been read. A change of size is noticed without it.
    fn was_modified(&self) -> io::Result<bool> {
        Ok(false)
    }
}

impl ReadAt for [u8] {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        (&self[offset.min(self.len() as u64) as usize..]).read_vectored(buffers)
    }
}

#[cfg(any(unix, windows))]
impl ReadAt for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        #[cfg(target_os = "linux")]
        return Ok(rustix::io::preadv(self, buffers, offset)?);
        #[cfg(not(target_os = "linux"))]
        {
            let Some(buffer) = buffers.iter_mut().find(|buffer| !buffer.is_empty()) else {
                return Ok(0);
            };
            #[cfg(unix)]
            return std::os::unix::fs::FileExt::read_at(self, buffer, offset);
            #[cfg(windows)]
            return std::os::windows::fs::FileExt::seek_read(self, buffer, offset);
        }
    }
}

impl<T: ReadAt + ?Sized> ReadAt for &T {
    fn size(&self) -> io::Result<u64> {
        T::size(self)
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        T::read_at(self, buffers, offset)
    }

    fn was_modified(&self) -> io::Result<bool> {
        T::was_modified(self)
    }
}

/// A reader, and where it stood at first.
pub(super) struct Seeking<R>(Mutex<(R, Option<u64>)>);

impl<R: Seek> Seeking<R> {
    pub fn new(reader: R) -> Self {
        Self(Mutex::new((reader, None)))
    }

    fn with<T>(&self, work: impl FnOnce(&mut R, u64) -> io::Result<T>) -> io::Result<T> {
        let (reader, known) = &mut *lock(&self.0);
        let start = known.map_or_else(|| reader.stream_position(), Ok)?;
        work(reader, *known.insert(start))
    }
}

impl<R: Read + Seek + Send> ReadAt for Seeking<R> {
    fn size(&self) -> io::Result<u64> {
        self.with(|reader, start| Ok(reader.seek(SeekFrom::End(0))?.saturating_sub(start)))
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        self.with(|reader, start| {
            reader.seek(SeekFrom::Start(start + offset))?;
            reader.read_vectored(buffers)
        })
    }
}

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

/// Gives zeros for each 4 KiB that the disk cannot read.
pub(crate) struct SkippingBadSectors<F>(pub F);

impl<F: ReadAt> ReadAt for SkippingBadSectors<F> {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        const SECTOR: u64 = 4096;
        match self.0.read_at(buffers, offset) {
            Err(error) if is_bad_sector(&error) => {}
            result => return result,
        }
        let Some(buffer) = buffers.iter_mut().find(|buffer| !buffer.is_empty()) else {
            return Ok(0);
        };
        let left = (SECTOR - offset % SECTOR).min(self.size()?.saturating_sub(offset));
        let len = buffer.len().min(left as usize);
        match self.0.read_at(&mut [IoSliceMut::new(&mut buffer[..len])], offset) {
            Err(error) if is_bad_sector(&error) => {
                buffer[..len].fill(0);
                Ok(len)
            }
            result => result,
        }
    }

    fn was_modified(&self) -> io::Result<bool> {
        self.0.was_modified()
    }
}
