#[cfg(any(unix, windows))]
use std::fs::File;
use std::io::{self, IoSliceMut, Read};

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
