//! Memory for blocks. It holds only ciphertext, so it is not wiped.

use std::ops::{Deref, DerefMut};

use super::layout::{BLOCK_SIZE, Block};
use crate::base::error::Error;

const CACHE_LINE: usize = 64;

/// Blocks that start on cache lines. A small file touches only the few that it needs.
pub struct Blocks {
    memory: Vec<u8>,
    start: usize,
}

impl Blocks {
    /// No blocks yet, and room for `most`.
    pub fn with_capacity(most: usize) -> Result<Self, Error> {
        let (mut memory, bytes) = (Vec::<u8>::new(), most * BLOCK_SIZE + CACHE_LINE);
        memory.try_reserve_exact(bytes).map_err(|_| Error::OutOfMemory { bytes: bytes as u64 })?;
        let start = memory.as_ptr().align_offset(CACHE_LINE);
        memory.resize(start, 0);
        Ok(Self { memory, start })
    }

    pub fn zeroed(count: usize) -> Result<Self, Error> {
        let mut blocks = Self::with_capacity(count)?;
        blocks.grow_to(count);
        Ok(blocks)
    }

    /// Adds blocks of zeros until there are at least `count`.
    pub fn grow_to(&mut self, count: usize) {
        self.memory.resize(self.memory.len().max(self.start + count * BLOCK_SIZE), 0);
    }

    pub fn truncate(&mut self, count: usize) {
        self.memory.truncate(self.start + count * BLOCK_SIZE);
    }
}

impl Deref for Blocks {
    type Target = [Block];

    fn deref(&self) -> &[Block] {
        self.memory[self.start..].as_chunks().0
    }
}

impl DerefMut for Blocks {
    fn deref_mut(&mut self) -> &mut [Block] {
        self.memory[self.start..].as_chunks_mut().0
    }
}
