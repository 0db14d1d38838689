use std::ops::{Deref, DerefMut};

use crate::base::buffer::Buffer;
use crate::base::error::Error;

/// Memory for plaintext that grows, so that a small file pays for no more. It is wiped, and starts on
/// a cache line: some CPUs copy from the kernel at a quarter of the speed otherwise.
#[derive(Default)]
pub struct Bytes {
    buffer: Option<Buffer>,
    len: usize,
}

impl Bytes {
    /// What is added holds anything.
    pub fn resize(&mut self, len: usize) -> Result<(), Error> {
        let capacity = self.buffer.as_ref().map_or(0, |buffer| buffer.len());
        if len > capacity {
            let mut larger = Buffer::new(len.next_power_of_two().min(len + (256 << 10)))?;
            larger[..self.len].copy_from_slice(self);
            self.buffer = Some(larger);
        }
        self.len = len;
        Ok(())
    }

    /// Keeps the memory.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Appends.
    pub fn extend(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let start = self.len;
        self.resize(start + bytes.len())?;
        self[start..].copy_from_slice(bytes);
        Ok(())
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.buffer.as_ref().map_or(&[], |buffer| &buffer[..self.len])
    }
}

impl DerefMut for Bytes {
    fn deref_mut(&mut self) -> &mut [u8] {
        self.buffer.as_mut().map_or(&mut [], |buffer| &mut buffer[..self.len])
    }
}
