//! One copy of a file, read in order: which file it is, and which blocks it has for each group.

use std::cmp::{Ordering, Reverse};
use std::collections::VecDeque;
use std::io::{self, Read};

use super::group::Group;
use super::layout::{BLOCK_SIZE, Block, Family, GROUP_BLOCKS};
use super::monitor::RepairMonitor;
use super::scan::{Scanner, Sighting};
use crate::io::transfer::uninterrupted;

/// How far to look for a first good block, and past the end for a displaced one. It is more than
/// the largest group.
pub const SEARCH_LIMIT: u64 = 40 << 20;

/// The good blocks that decide which file this is.
const VOTERS: usize = 16;

/// How far after the last block to look for another file.
const TRAILER_LIMIT: u64 = 1 << 20;

type Held = (Sighting, Box<Block>);

pub struct BlockSource<R> {
    pub scanner: Scanner<R>,
    pub family: Family,
    /// Whether the first blocks could as well be read as another file.
    is_ambiguous: bool,
    pub has_displaced: bool,
    /// Blocks that were read before their turn.
    held: VecDeque<Held>,
    /// Blocks of later groups since the last one of this group. If another of this group follows,
    /// they were strays. If many come, bytes were removed and this group is over.
    early: Vec<Held>,
    /// How many of this group's blocks have come with no gap.
    in_order: usize,
    /// Where this group ends in the input, going by its latest block.
    group_end: Option<u64>,
    is_group_over: bool,
}

impl<R: Read> BlockSource<R> {
    /// Reads until it knows which file this is. `None` if it has no good block.
    pub fn open(input: R) -> io::Result<Option<Self>> {
        let (mut scanner, mut held, mut in_place) = (Scanner::new(input, 0), VecDeque::new(), 0);
        // No more strays can come first than a group has parity.
        while in_place < VOTERS && held.len() < GROUP_BLOCKS + VOTERS {
            let next =
                || Ok(scanner.next(SEARCH_LIMIT)?.map(|(found, block)| (found, Box::new(*block))));
            let Some((found, block)) = uninterrupted(next)? else { break };
            in_place += usize::from(found.is_in_place());
            held.push_back((found, block));
        }
        let all = held.iter().map(|(found, _)| *found);
        let voters: Vec<_> =
            all.filter(|found| found.is_in_place() || in_place == 0).take(VOTERS).collect();
        Ok(elect(&voters).map(|(family, is_ambiguous)| Self {
            held,
            is_ambiguous,
            ..Self::new(scanner, family)
        }))
    }

    /// For a scanner that stands at the start of a group.
    pub fn new(scanner: Scanner<R>, family: Family) -> Self {
        Self {
            scanner,
            family,
            is_ambiguous: false,
            has_displaced: false,
            held: VecDeque::new(),
            early: Vec::new(),
            in_order: 0,
            group_end: None,
            is_group_over: false,
        }
    }

    pub fn new_monitor(&self) -> RepairMonitor {
        let monitor = RepairMonitor::new(self.family.percent);
        monitor.update(|report| report.contradictory = self.is_ambiguous);
        monitor
    }

    /// Deals with one good block that starts before `limit`. It returns `false` once this copy has
    /// no more for the group.
    pub fn feed(&mut self, group: &mut Group, limit: u64) -> io::Result<bool> {
        if self.is_group_over {
            return Ok(false);
        }
        let limit = match self.group_end {
            Some(end) if group.is_last() => limit.min(end + SEARCH_LIMIT),
            _ => limit,
        };
        let held = self.held.pop_front();
        let next = match &held {
            Some((found, block)) => Some((*found, &**block)),
            None => self.scanner.next(limit)?,
        };
        let Some((found, block)) = next else {
            self.is_group_over = true;
            return Ok(false);
        };
        let label = found.label;
        match label.group.cmp(&group.number) {
            _ if label.family != self.family => {}
            Ordering::Less => {}
            Ordering::Equal => {
                group.add(label, block);
                self.early.clear();
                self.has_displaced |= !found.is_in_place();
                self.in_order += usize::from(label.position == self.in_order);
                let left = label.blocks_left();
                let end = left.map(|left| found.offset + ((left + 1) * BLOCK_SIZE) as u64);
                self.group_end = end.or(self.group_end);
                self.is_group_over =
                    left == Some(0) && (found.is_in_place() || self.in_order > label.position);
            }
            Ordering::Greater => {
                self.early.push((found, Box::new(*block)));
                self.is_group_over =
                    found.is_in_place() || self.early.len() > self.family.full_shape().parity();
            }
        }
        Ok(true)
    }

    /// Whether [`feed`](Self::feed) has a block at hand.
    pub fn is_ready(&self) -> bool {
        !self.is_group_over && (!self.held.is_empty() || self.scanner.has_a_block())
    }

    /// For when the group is over.
    pub fn has_later_group(&self) -> bool {
        !self.early.is_empty()
    }

    pub fn start_next_group(&mut self) {
        self.early.drain(..).rev().for_each(|block| self.held.push_front(block));
        (self.in_order, self.group_end, self.is_group_over) = (0, None, false);
    }

    /// After the last group: whether any bytes follow it, and whether the magic is among them.
    pub fn trailer(&mut self) -> io::Result<(bool, bool)> {
        let Some(end) = self.group_end else { return Ok((false, false)) };
        while uninterrupted(|| Ok(self.scanner.next(end + TRAILER_LIMIT)?.is_some()))? {}
        Ok((self.scanner.consumed() > end, self.scanner.last_magic >= Some(end)))
    }
}

/// The family of the majority, and whether another has as good a claim. Among equals, one that
/// states its length is a small file and not the start of a large one.
fn elect(voters: &[Sighting]) -> Option<(Family, bool)> {
    let blocks =
        |family| voters.iter().map(|found| found.label).filter(move |label| label.family == family);
    let rank =
        |family| (blocks(family).count(), blocks(family).any(|label| label.stream_len().is_some()));
    let is_whole = |family| {
        blocks(family).enumerate().any(|(index, label)| {
            (label.group, label.position, label.blocks_left()) == (0, index, Some(0))
        })
    };
    let mut families = voters.iter().map(|found| found.label.family);
    let winner = families.clone().min_by_key(|&family| Reverse(rank(family)))?;
    let has_rival =
        families.any(|other| other != winner && (rank(other) == rank(winner) || is_whole(other)));
    Some((winner, has_rival))
}
