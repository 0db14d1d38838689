use std::io::{self, IoSliceMut, Read};

use super::read_at::ReadAt;
use super::transfer::retry;
use crate::base::error::Error;

/// A positioned source, with the size that it had at first.
pub(crate) struct Measured<'a> {
    source: Box<dyn ReadAt + Send + 'a>,
    pub size: u64,
    /// Where `Read` goes on.
    pub position: u64,
}

impl<'a> Measured<'a> {
    /// It counts as empty until it is measured.
    pub fn pending(source: Box<dyn ReadAt + Send + 'a>) -> Self {
        Self { source, size: 0, position: 0 }
    }

    pub fn measure(&mut self) -> Result<(), Error> {
        self.size = retry(|| self.source.size())?;
        Ok(())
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

    /// Reads from `position` up to the first size, for a file that may grow meanwhile.
    pub fn as_it_was(&self, position: u64) -> impl Read + '_ {
        AsItWas { file: self, position }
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

/// The source itself, for an adapter that copes with its errors.
impl ReadAt for Measured<'_> {
    fn size(&self) -> io::Result<u64> {
        self.source.size()
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        self.source.read_at(buffers, offset)
    }

    fn was_modified(&self) -> io::Result<bool> {
        self.source.was_modified()
    }
}

impl Read for Measured<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position == self.size {
            self.confirm_unchanged()?;
        }
        let len = self.as_it_was(self.position).read(buffer)?;
        self.position += len as u64;
        Ok(len)
    }
}

struct AsItWas<'s, 'a> {
    file: &'s Measured<'a>,
    position: u64,
}

impl Read for AsItWas<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = (self.file.size - self.position).min(buffer.len() as u64) as usize;
        self.file.read_exactly(&mut [IoSliceMut::new(&mut buffer[..len])], self.position)?;
        self.position += len as u64;
        Ok(len)
    }
}
