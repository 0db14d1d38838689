//! Where bytes come from.

use std::fs::File;
use std::io::{self, ErrorKind, IoSliceMut, Read};

use crate::Error;

/// Plaintext to encrypt, or a container to open.
pub struct Input<'a>(pub(crate) Source<'a>);

pub(crate) type Stream<'a> = Box<dyn Read + Send + 'a>;

pub(crate) enum Source<'a> {
    Stream(Stream<'a>),
    Positioned(Box<dyn ReadAt + Send + 'a>),
}

impl<'a> Input<'a> {
    /// A pipe, or anything else that is read once, in order.
    ///
    /// An error in place of the end of file leaves the container without its last segment. After
    /// an error elsewhere, a run still waits for a `read` that is under way; a reader that may
    /// block for long can return [`ErrorKind::Interrupted`] now and then to let the run end.
    pub fn stream(reader: impl Read + Send + 'a) -> Self {
        Self(Source::Stream(Box::new(reader)))
    }

    /// A regular file or a slice, which threads read side by side.
    pub fn positioned(source: impl ReadAt + Send + 'a) -> Self {
        Self(Source::Positioned(Box::new(source)))
    }
}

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

/// A positioned source, with the size that it had at first.
pub(crate) struct Snapshot<'a> {
    source: Box<dyn ReadAt + Send + 'a>,
    pub size: u64,
    /// Where `Read` goes on.
    pub position: u64,
}

impl<'a> Snapshot<'a> {
    pub fn new(source: Box<dyn ReadAt + Send + 'a>) -> Result<Self, Error> {
        Ok(Self { size: retry(|| source.size())?, source, position: 0 })
    }

    /// Fills buffers that lie within the first size.
    pub fn read_exactly(
        &self,
        mut buffers: &mut [IoSliceMut<'_>],
        mut offset: u64,
    ) -> Result<(), Error> {
        IoSliceMut::advance_slices(&mut buffers, 0);
        while !buffers.is_empty() {
            match retry(|| self.source.read_at(buffers, offset))? {
                0 => return Err(Error::InputChanged),
                count => {
                    IoSliceMut::advance_slices(&mut buffers, count);
                    offset += count as u64;
                }
            }
        }
        Ok(())
    }

    /// Reads past the end as well, since some files hold more than their size says.
    pub fn confirm_unchanged(&self) -> Result<(), Error> {
        let changed = retry(|| self.source.read_at(&mut [IoSliceMut::new(&mut [0])], self.size))?
            > 0
            || retry(|| self.source.size())? != self.size
            || retry(|| self.source.was_modified())?;
        if changed { Err(Error::InputChanged) } else { Ok(()) }
    }
}

impl Read for Snapshot<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = (self.size - self.position).min(buffer.len() as u64) as usize;
        if self.position == self.size {
            self.confirm_unchanged()?;
        }
        self.read_exactly(&mut [IoSliceMut::new(&mut buffer[..len])], self.position)?;
        self.position += len as u64;
        Ok(len)
    }
}

pub(crate) fn retry<T>(mut read: impl FnMut() -> io::Result<T>) -> Result<T, Error> {
    loop {
        match read() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => return result.map_err(Error::reading),
        }
    }
}

/// Fills `buffer` unless the input ends first, and returns the count.
pub(crate) fn read_fully(
    input: &mut (impl Read + ?Sized),
    buffer: &mut [u8],
) -> Result<usize, Error> {
    let mut filled = 0;
    while filled < buffer.len() {
        match retry(|| input.read(&mut buffer[filled..]))? {
            0 => break,
            count => filled += count,
        }
    }
    Ok(filled)
}
