//! What a writer keeps of a file's content: a checksum and a hash of each block.

use std::collections::VecDeque;
use std::ops::Range;

use zeroize::Zeroizing;

use super::rolling::{self, Rolling};
use crate::fields::{Fields, put_number};
use crate::tar::write::data_len;

/// No hash covers less, or a thief could guess small files that are long gone.
const LEAST_BLOCK: u64 = 4096;
const MOST_BLOCKS: u64 = 1 << 18;
const SUM: usize = rolling::STORED + size_of::<Digest>();
/// With room for the most extents.
pub(crate) const MOST_BYTES: u64 = 32 << 20;

pub(crate) type Digest = [u8; 16];

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sum {
    pub weak: u64,
    pub strong: Digest,
}

pub(super) fn halves(hash: blake3::Hash) -> [Digest; 2] {
    let halves = hash.as_bytes().as_chunks().0;
    [halves[0], halves[1]]
}

/// A short tail joins the block before.
fn block_count(extent: &Range<u64>, block: u64) -> u64 {
    let len = extent.end - extent.start;
    if len < LEAST_BLOCK { 0 } else { (len / block).max(1) }
}

fn block_from(start: u64, extent: &Range<u64>, block: u64) -> Range<u64> {
    start..if extent.end - start < 2 * block { extent.end } else { start + block }
}

/// Makes a table from a file's bytes as they pass.
pub(crate) struct Summer {
    block: u64,
    /// Of the block that is open.
    start: u64,
    weak: Rolling,
    strong: Zeroizing<blake3::Hasher>,
    /// The half of the first block's hash that is not stored.
    pepper: Option<Digest>,
    /// So that a block that has not moved is hashed only once.
    recent: VecDeque<(Range<u64>, Sum)>,
    /// Bytes of the table that have not been taken.
    fresh: Vec<u8>,
    checksum: blake3::Hasher,
}

impl Summer {
    /// There is none for a file that has no block.
    pub fn new(extents: &[Range<u64>], size: u64) -> Option<Self> {
        let block = data_len(extents).div_ceil(MOST_BLOCKS).next_power_of_two().max(LEAST_BLOCK);
        extents.iter().find(|extent| block_count(extent, block) > 0)?;
        let (mut fresh, mut end) = (Vec::new(), 0);
        [block, size, extents.len() as u64].into_iter().for_each(|it| put_number(&mut fresh, it));
        for extent in extents {
            put_number(&mut fresh, extent.start - std::mem::replace(&mut end, extent.end));
            put_number(&mut fresh, extent.end - extent.start);
        }
        let (start, weak, strong, pepper, recent, checksum) = Default::default();
        Some(Self { block, start, weak, strong, pepper, recent, fresh, checksum })
    }

    /// Takes the next bytes of an extent.
    pub fn add(&mut self, extent: &Range<u64>, mut offset: u64, mut bytes: &[u8]) {
        self.start = self.start.max(extent.start);
        while !bytes.is_empty() && block_count(extent, self.block) > 0 {
            let block = block_from(self.start, extent, self.block);
            let piece;
            (piece, bytes) = bytes.split_at((block.end - offset).min(bytes.len() as u64) as usize);
            self.weak = self.weak.extended(piece);
            self.strong.update(piece);
            offset += piece.len() as u64;
            if offset == block.end {
                let ([strong, unstored], weak) =
                    (halves(self.strong.finalize()), self.weak.value());
                self.pepper.get_or_insert(unstored);
                self.fresh.extend(weak.to_le_bytes()[..rolling::STORED].iter().chain(&strong));
                self.recent.push_back((block, Sum { weak, strong }));
                (self.start, self.weak) = (offset, Rolling::default());
                self.strong.reset();
            }
        }
    }

    pub(super) fn known(&self, block: &Range<u64>) -> Option<Sum> {
        let found = self.recent.binary_search_by_key(&block.start, |(it, _)| it.start).ok()?;
        Some(&self.recent[found]).filter(|(it, _)| it == block).map(|(_, sum)| *sum)
    }

    /// Gives what there is of the table, and forgets the blocks that start before `offset`.
    pub fn take(&mut self, offset: u64) -> Vec<u8> {
        self.recent.retain(|(block, _)| block.start >= offset);
        self.checksum.update(&self.fresh);
        std::mem::take(&mut self.fresh)
    }

    /// Gives the rest of the table, and a digest of the file's metadata. Testing a guess at that
    /// takes the first block too.
    pub fn finish(mut self, metadata: &[u8]) -> (Vec<u8>, Digest) {
        let likeness =
            halves(blake3::hash(&[&self.pepper.unwrap_or_default(), metadata].concat()))[0];
        self.fresh.extend(likeness);
        let mut rest = self.take(u64::MAX);
        rest.extend(halves(self.checksum.finalize())[0]);
        (rest, likeness)
    }
}

/// The blocks of a base, numbered from 0.
pub(crate) struct Table {
    bytes: Vec<u8>,
    sums_start: usize,
    pub(super) block: u64,
    pub(super) size: u64,
    pub(super) data_len: u64,
    /// Those that have blocks, each with the number of its first.
    extents: Vec<(Range<u64>, u32)>,
    pub(super) count: u32,
    pub likeness: Digest,
}

impl Table {
    /// There is none if the bytes are damaged.
    pub fn parse(bytes: Vec<u8>) -> Option<Self> {
        let (body, checksum) = bytes.split_last_chunk()?;
        let (mut fields, &likeness) =
            body.split_last_chunk().filter(|_| halves(blake3::hash(body))[0] == *checksum)?;
        let end_of_sums = fields.len();
        let mut number = || fields.number::<u64>().ok();
        let (block, size) = (number().filter(|it| (LEAST_BLOCK..1 << 30).contains(it))?, number()?);
        let (mut extents, mut end, mut count, mut data_len) = (Vec::new(), 0u64, 0u32, 0);
        for _ in 0..number()? {
            let start = end.checked_add(number()?)?;
            end = start.checked_add(number()?).filter(|&end| end <= size)?;
            let blocks = block_count(&(start..end), block).try_into().ok()?;
            extents.extend((blocks > 0).then_some((start..end, count)));
            (count, data_len) = (count.checked_add(blocks)?, data_len + (end - start));
        }
        let sums_start = end_of_sums - fields.len();
        (fields.len() as u64 == u64::from(count) * SUM as u64).then_some(Self {
            bytes,
            sums_start,
            block,
            size,
            data_len,
            extents,
            count,
            likeness,
        })
    }

    #[inline]
    pub(super) fn sum(&self, number: u32) -> Sum {
        let (stored, strong) =
            self.bytes[self.sums_start + number as usize * SUM..][..SUM].split_at(rolling::STORED);
        let mut weak = [0; 8];
        weak[..rolling::STORED].copy_from_slice(stored);
        Sum { weak: u64::from_le_bytes(weak), strong: strong.as_chunks().0[0] }
    }

    pub(super) fn range(&self, number: u32) -> Range<u64> {
        let (extent, first) = &self.extents[self.extents.partition_point(|it| it.1 <= number) - 1];
        block_from(extent.start + u64::from(number - first) * self.block, extent, self.block)
    }

    /// The first block that starts at `offset` or later.
    pub(super) fn first_from(&self, offset: u64) -> Option<u32> {
        let (extent, first) =
            self.extents.get(self.extents.partition_point(|it| it.0.end <= offset))?;
        let within = offset.saturating_sub(extent.start).div_ceil(self.block);
        Some(first + within.min(block_count(extent, self.block)) as u32)
            .filter(|&it| it < self.count)
    }
}
