//! One group in memory: collecting its blocks, and rebuilding the lost ones.

use std::ops::Range;

use sivcrypt_core::gf256::Multiplier;

use super::blocks::Blocks;
use super::code;
use super::layout::{BODY, BODY_SIZE, Block, BlockLabel, Family, GROUP_SIZE, Shape, stream_offset};
use crate::base::error::Error;
use crate::base::repair_report::RepairReport;

/// The columns whose parity is compared with their data.
#[derive(Clone, Copy, PartialEq)]
pub enum Compare {
    Damaged,
    All,
}

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Lost,
    Sighting,
    Rebuilt,
}

pub struct Group {
    pub family: Family,
    pub number: u32,
    /// The bytes of the stream in it, once a block has said so.
    pub len: Option<usize>,
    /// The highest count in a block.
    extent: usize,
    blocks: Blocks,
    slots: Vec<Slot>,
    /// How many different blocks were added.
    pub found: usize,
    contradictory: bool,
}

impl Group {
    pub fn new(family: Family) -> Result<Self, Error> {
        let most = family.full_shape().blocks();
        let (blocks, slots) = (Blocks::with_capacity(most)?, vec![Slot::Lost; most]);
        Ok(Self {
            family,
            number: 0,
            len: None,
            extent: 0,
            blocks,
            slots,
            found: 0,
            contradictory: false,
        })
    }

    pub fn restart(&mut self, number: u32) {
        (self.number, self.len, self.extent) = (number, None, 0);
        (self.found, self.contradictory) = (0, false);
        self.slots.fill(Slot::Lost);
    }

    /// Takes a good block of this group. It never replaces one.
    pub fn add(&mut self, label: BlockLabel, block: &Block) {
        if self.slots[label.position] != Slot::Lost {
            self.contradictory |= self.blocks[label.position] != *block;
            return;
        }
        self.blocks.grow_to(label.position + 1);
        self.blocks[label.position] = *block;
        self.slots[label.position] = Slot::Sighting;
        self.found += 1;
        self.extent = self.extent.max(label.count);
        if let Some(len) = label.group_len() {
            self.contradictory |= *self.len.get_or_insert(len) != len;
        }
    }

    /// Whether it is known that the stream ends in this group.
    pub fn is_last(&self) -> bool {
        self.len.is_some_and(|len| len < GROUP_SIZE)
    }

    /// The bytes that the group is known to hold.
    pub fn known_len(&self) -> usize {
        self.len.unwrap_or(self.extent)
    }

    /// The body of a data block, unless it is lost.
    pub fn body(&self, position: usize) -> Option<&[u8]> {
        (self.slots[position] != Slot::Lost).then(|| &self.blocks[position][BODY])
    }

    /// The bytes of data that are lost.
    pub fn gap(&self) -> u64 {
        self.lost_ranges().map(|range| range.len() as u64).sum()
    }

    fn lost_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let len = self.known_len();
        let lost = (0..len.div_ceil(BODY_SIZE)).filter(|&at| self.slots[at] == Slot::Lost);
        lost.map(move |at| at * BODY_SIZE..len.min((at + 1) * BODY_SIZE))
    }

    pub fn shape(&self) -> Shape {
        self.family.shape(self.number, self.known_len())
    }

    /// Rebuilds what it can, once every block that will come has been added.
    pub fn mend(&mut self, multiplier: Multiplier, compare: Compare) -> Result<(), Error> {
        let shape = self.shape();
        self.contradictory |= self.extent > self.known_len();
        if self.found == 0 || (self.found == shape.blocks() && compare == Compare::Damaged) {
            return Ok(());
        }
        self.blocks.grow_to(shape.data);
        let mut remainders = Blocks::zeroed(shape.rows)?;
        for column in 0..shape.columns {
            self.mend_column(multiplier, column, &mut remainders);
        }
        self.contradictory |= !self.is_as_written();
        Ok(())
    }

    fn mend_column(&mut self, multiplier: Multiplier, column: usize, remainders: &mut [Block]) {
        let is_found = |&(_, position): &(usize, usize)| self.slots[position] == Slot::Sighting;
        let [(known, lost), (rows, _)] = self
            .shape()
            .column(column)
            .map(|positions| positions.enumerate().partition::<Vec<_>, _>(is_found));
        if lost.len() > rows.len() {
            return;
        }
        // Taking the known blocks out of the parity leaves the shares of the lost ones.
        for (remainder, &(_, position)) in remainders.iter_mut().zip(&rows) {
            *remainder = self.blocks[position];
        }
        let numbers =
            |blocks: &[(usize, usize)]| Vec::from_iter(blocks.iter().map(|block| block.0));
        let row_numbers = numbers(&rows);
        self.take_out(multiplier, &known, &row_numbers, remainders);

        let (needed, spare) = remainders[..rows.len()].split_at_mut(lost.len());
        for &(_, position) in &lost {
            self.blocks[position].fill(0);
            self.slots[position] = Slot::Rebuilt;
        }
        let columns = self.shape().columns;
        let blocks = self.blocks.iter_mut().zip(&self.slots).skip(column).step_by(columns);
        let rebuilt = blocks.filter(|(_, slot)| **slot == Slot::Rebuilt);
        multiplier.multiply_add(
            &code::solution(&row_numbers[..lost.len()], &numbers(&lost)),
            &Vec::from_iter(needed.iter().map(|block| &block[..])),
            &mut Vec::from_iter(rebuilt.map(|(block, _)| &mut block[..])),
        );

        self.take_out(multiplier, &lost, &row_numbers[lost.len()..], spare);
        self.contradictory |= spare.iter().any(|block| block[BODY] != [0; BODY_SIZE]);
    }

    /// `data` pairs numbers in a column with positions.
    fn take_out(
        &self,
        multiplier: Multiplier,
        data: &[(usize, usize)],
        rows: &[usize],
        parity: &mut [Block],
    ) {
        code::add_to_parity(
            multiplier,
            data.iter().map(|&(number, position)| (number, &self.blocks[position][..])),
            rows.iter().copied().zip(parity.iter_mut().map(|block| &mut block[..])),
        );
    }

    /// The id and the filling are the last checks where no parity is left over.
    fn is_as_written(&self) -> bool {
        let (len, last) = (self.known_len(), self.shape().data - 1);
        let has_id = |body: &[u8]| {
            Family::of_stream(&body[..len.min(BODY_SIZE)], self.family.percent) == self.family
        };
        let has_filling =
            |body: &[u8]| body[len - last * BODY_SIZE..].iter().all(|&byte| byte == 0);
        (self.number > 0 || self.body(0).is_none_or(has_id))
            && self.body(last).is_none_or(has_filling)
    }

    /// Adds a mended group to a report. The file itself had `found` of its blocks.
    pub fn record(&self, found: usize, report: &mut RepairReport) {
        let shape = self.shape();
        let lost_in = |column| {
            let positions = shape.column(column).into_iter().flatten();
            positions.filter(|&position| self.slots[position] != Slot::Sighting).count()
        };
        let worst = (0..shape.columns).map(lost_in).max().unwrap_or(0);
        report.margin_used_percent =
            report.margin_used_percent.max((worst * 100).div_ceil(shape.rows) as u32);
        report.lost_blocks += shape.blocks().saturating_sub(found) as u64;
        report.truncated |= self.len.is_none();
        report.contradictory |= self.contradictory;
        let start = stream_offset(self.number);
        for range in self.lost_ranges() {
            report.add_lost(start + range.start as u64..start + range.end as u64);
        }
    }
}
