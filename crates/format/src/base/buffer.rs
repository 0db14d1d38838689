use std::ops::{Deref, DerefMut};

use super::error::Error;

const CACHE_LINE: usize = 64;

/// Memory for plaintext: aligned for the kernels, wiped on drop, and an error if there is none.
pub(crate) struct Buffer {
    memory: Vec<u8>,
    start: usize,
}

impl Buffer {
    pub fn new(len: usize) -> Result<Self, Error> {
        let mut memory = Vec::<u8>::new();
        memory
            .try_reserve_exact(len + CACHE_LINE)
            .map_err(|_| Error::OutOfMemory { bytes: len as u64 })?;
        let start = memory.as_ptr().align_offset(CACHE_LINE);
        memory.resize(start + len, 0);
        Ok(Self { memory, start })
    }

    /// Borrows none of the bytes, which foreign code may be using.
    pub fn address(&self) -> usize {
        self.memory.as_ptr().addr() + self.start
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.memory[self.start..]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.memory[self.start..]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.memory.fill(0);
        zeroize::optimization_barrier(self.memory.as_slice());
    }
}
