//! Cutting a piece of the stream into data blocks, which any thread can do.

use std::io::IoSlice;

use super::blocks::Blocks;
use super::layout::{BODY, BODY_SIZE, BlockLabel, Family, GROUP_BLOCKS};
use crate::base::error::Error;

/// The most bytes in a run. It is more than a worker's batch.
pub const RUN_SIZE: usize = 65 * BODY_SIZE;

/// Data blocks in a row. The first may lack its start, and the last is never full.
pub struct Stretch {
    pub blocks: Blocks,
    /// The bytes of the stream in it.
    pub start: u64,
    pub end: u64,
}

impl Stretch {
    pub fn new() -> Result<Self, Error> {
        Ok(Self { blocks: Blocks::with_capacity(RUN_SIZE / BODY_SIZE + 2)?, start: 0, end: 0 })
    }

    /// Takes `pieces`, which start at `offset` in the stream.
    pub fn fill(&mut self, offset: u64, pieces: &[IoSlice<'_>]) {
        (self.start, self.end) = (offset, offset);
        let mut at = (offset % BODY_SIZE as u64) as usize;
        self.blocks
            .grow_to((at + pieces.iter().map(|piece| piece.len()).sum::<usize>()) / BODY_SIZE + 1);
        for mut bytes in pieces.iter().map(|piece| &piece[..]) {
            self.end += bytes.len() as u64;
            while !bytes.is_empty() {
                let room = &mut self.blocks[at / BODY_SIZE][BODY][at % BODY_SIZE..];
                let len = room.len().min(bytes.len());
                room[..len].copy_from_slice(&bytes[..len]);
                (bytes, at) = (&bytes[len..], at + len);
            }
        }
    }

    /// The number of its first block among all data blocks of the file.
    pub fn first(&self) -> u64 {
        self.start / BODY_SIZE as u64
    }

    /// The blocks whose end it holds.
    pub fn ended(&self) -> usize {
        (self.end / BODY_SIZE as u64 - self.first()) as usize
    }

    /// Completes a block that has `len` bytes.
    pub fn label(&mut self, index: usize, family: Family, len: usize) {
        let number = self.first() + index as u64;
        let (group, position) =
            ((number / GROUP_BLOCKS as u64) as u32, (number % GROUP_BLOCKS as u64) as usize);
        BlockLabel { family, group, position, count: position * BODY_SIZE + len }
            .write(&mut self.blocks[index]);
    }

    /// Completes the blocks that need nothing from the runs around.
    pub fn label_inner(&mut self, family: Family) {
        (1..self.ended()).for_each(|index| self.label(index, family, BODY_SIZE));
    }
}
