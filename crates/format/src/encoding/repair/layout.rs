//! The bytes of a block, and how many blocks a group has.

use std::ops::Range;

use sha2::{Digest, Sha256};

use crate::base::limits::MAGIC;
use crate::base::limits::MAX_PARITY;

/// It stands where a header has its version.
pub const MARK: u8 = 0x81;

pub const BLOCK_SIZE: usize = 4096;
pub const BODY_SIZE: usize = 4064;
pub const BODY: Range<usize> = 28..28 + BODY_SIZE;

/// The data blocks of a full group, and the bytes of the stream that they hold.
pub const GROUP_BLOCKS: usize = 4096;
pub const GROUP_SIZE: usize = GROUP_BLOCKS * BODY_SIZE;

/// The columns of every group but a very small first one.
pub const COLUMNS: usize = 32;

pub type Block = [u8; BLOCK_SIZE];

/// What all blocks of one file have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Family {
    pub id: [u8; 8],
    pub percent: u8,
}

impl Family {
    /// `start` is the part of the stream that its first block holds.
    pub fn of_stream(start: &[u8], percent: u8) -> Self {
        Self { id: Sha256::digest(start).as_chunks().0[0], percent }
    }

    pub fn shape(self, group: u32, len: usize) -> Shape {
        let data = GROUP_BLOCKS.min(len / BODY_SIZE + 1);
        let covered = if group == 0 { data } else { GROUP_BLOCKS };
        let rows = (covered.div_ceil(COLUMNS) * usize::from(self.percent)).div_ceil(100);
        Shape { data, columns: covered.min(COLUMNS), rows }
    }

    pub fn full_shape(self) -> Shape {
        self.shape(0, GROUP_SIZE)
    }

    /// Where a block belongs in the file.
    pub fn offset(self, group: u32, position: usize) -> u64 {
        (u64::from(group) * self.full_shape().blocks() as u64 + position as u64) * BLOCK_SIZE as u64
    }
}

/// Where a group starts in the stream.
pub fn stream_offset(group: u32) -> u64 {
    u64::from(group) * GROUP_SIZE as u64
}

/// The blocks of one group.
#[derive(Clone, Copy)]
pub struct Shape {
    pub data: usize,
    pub columns: usize,
    pub rows: usize,
}

impl Shape {
    pub fn parity(self) -> usize {
        self.rows * self.columns
    }

    pub fn blocks(self) -> usize {
        self.data + self.parity()
    }

    /// The positions of a column's data blocks, and of its rows of parity.
    pub fn column(self, column: usize) -> [impl Iterator<Item = usize>; 2] {
        let first_row =
            self.data + (column + self.columns - self.data % self.columns) % self.columns;
        [column..self.data, first_row..self.blocks()].map(|range| range.step_by(self.columns))
    }
}

/// The fields around a block's body.
#[derive(Clone, Copy)]
pub struct BlockLabel {
    pub family: Family,
    pub group: u32,
    pub position: usize,
    /// The group's bytes up to the end of a data block, or all of them in a parity block.
    pub count: usize,
}

impl BlockLabel {
    /// `None` unless the checksum is right, and a writer could have made the fields.
    pub fn read(block: &Block) -> Option<Self> {
        let number = |at: usize| u32::from_le_bytes(block[at..].as_chunks().0[0]);
        let label = Self {
            family: Family { id: block[20..].as_chunks().0[0], percent: block[9] },
            position: usize::from(u16::from_le_bytes([block[10], block[11]])),
            group: number(12),
            count: number(16) as usize,
        };
        let is_good = block.starts_with(&MAGIC)
            && block[8] == MARK
            && label.is_possible()
            && number(BODY.end) == checksum(block);
        is_good.then_some(label)
    }

    /// Completes a block whose body is in place.
    pub fn write(self, block: &mut Block) {
        block[..8].copy_from_slice(&MAGIC);
        (block[8], block[9]) = (MARK, self.family.percent);
        block[10..12].copy_from_slice(&(self.position as u16).to_le_bytes());
        block[12..16].copy_from_slice(&self.group.to_le_bytes());
        block[16..20].copy_from_slice(&(self.count as u32).to_le_bytes());
        block[20..28].copy_from_slice(&self.family.id);
        let checksum = checksum(block);
        block[BODY.end..].copy_from_slice(&checksum.to_le_bytes());
    }

    fn is_possible(self) -> bool {
        (1..=MAX_PARITY).contains(&self.family.percent)
            && self.count <= GROUP_SIZE
            && self.position < self.shape().blocks()
            && self.count <= (self.position + 1) * BODY_SIZE
    }

    fn shape(self) -> Shape {
        self.family.shape(self.group, self.count)
    }

    /// The length of the group, which all its blocks state from the last one of data on.
    pub fn group_len(self) -> Option<usize> {
        (self.position + 1 >= self.shape().data).then_some(self.count)
    }

    /// The length of the stream, if this block states it.
    pub fn stream_len(self) -> Option<u64> {
        let len = self.group_len().filter(|&len| len < GROUP_SIZE)?;
        Some(stream_offset(self.group) + len as u64)
    }

    /// The blocks after this one in its group, if it states the group's length.
    pub fn blocks_left(self) -> Option<usize> {
        self.group_len().map(|_| self.shape().blocks() - self.position - 1)
    }

    /// Where the block belongs in the file.
    pub fn offset(self) -> u64 {
        self.family.offset(self.group, self.position)
    }
}

fn checksum(block: &Block) -> u32 {
    crc_fast::crc32_iscsi(&block[..BODY.end])
}
