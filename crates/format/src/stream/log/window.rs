//! The part of a log that is in memory, and where runs begin in it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};

use memchr::memmem;

use crate::base::error::Error;
use crate::base::limits::MAGIC;
use crate::io::transfer::uninterrupted;
use crate::wire::header::Header;
use crate::wire::layout::{TAG_SIZE, Tag};
use crate::wire::log::{Extent, LINK_LEN, Link, header_extent};

const READ_SIZE: usize = 256 * 1024;

/// Checks that may fail can cost this many times the input, and the allowance.
const WORK_FACTOR: u64 = 16;
const WORK_ALLOWANCE: u64 = 8 << 20;

/// A good header with the log flag, and its link.
pub(super) struct RunStart {
    pub offset: u64,
    pub header: Result<Header, Error>,
    /// What a log slot knows that header by.
    pub hash: [u8; 32],
    pub link: Link,
    /// Where the link ends.
    pub records: u64,
}

/// How far bytes are known to lie before the next split.
#[derive(Clone, Copy)]
pub(super) struct Horizon {
    pub offset: u64,
    /// Whether a split or the end of the input is there.
    pub is_final: bool,
}

#[derive(Default)]
pub(super) struct Window {
    buffer: Vec<u8>,
    /// The offsets in the log of the buffer's start, and of the end of what it holds.
    start: u64,
    end: u64,
    pub ended: bool,
    /// Before this, every magic has been seen.
    searched: u64,
    /// What may still turn out to be a header, and how far the input must go to tell.
    undecided: BTreeMap<u64, u64>,
    /// Runs whose link gives their own offset, and the others.
    pub splits: BTreeMap<u64, RunStart>,
    pub misplaced: BTreeMap<u64, RunStart>,
    /// Where a run with a damaged header may begin: at each magic, and where a tear does.
    pub suspects: BTreeSet<u64>,
    /// In bytes, or steps of a like cost.
    pub work: u64,
}

impl Window {
    /// Goes on at `offset`, past bytes in which no run begins, and which end in `last`.
    pub fn jump(&mut self, offset: u64, last: Tag) {
        let (start, end, searched) = (offset - TAG_SIZE as u64, offset, offset);
        *self =
            Self { buffer: last.into(), start, end, searched, work: self.work, ..Self::default() };
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn get(&self, from: u64, to: u64) -> &[u8] {
        &self.buffer[(from - self.start) as usize..(to - self.start) as usize]
    }

    /// The link that a run at `offset` must have.
    pub fn link_at(&self, offset: u64) -> Link {
        Link::after(offset, self.get(offset.saturating_sub(TAG_SIZE as u64), offset))
    }

    pub fn is_overworked(&self) -> bool {
        self.work > WORK_FACTOR * self.end + WORK_ALLOWANCE
    }

    fn first_undecided(&self) -> u64 {
        self.undecided.first_key_value().map_or(self.searched, |(&offset, _)| offset)
    }

    pub fn horizon(&self) -> Horizon {
        match self.splits.first_key_value() {
            Some((&offset, _)) => Horizon { offset, is_final: true },
            None if self.ended => Horizon { offset: self.end, is_final: true },
            None => Horizon { offset: self.first_undecided(), is_final: false },
        }
    }

    /// Whether another run may yet turn out to begin inside the next one's header or link.
    pub fn is_next_run_in_doubt(&self) -> bool {
        let only = self.splits.values().next().filter(|_| self.splits.len() == 1);
        !self.ended && only.is_some_and(|run| self.first_undecided() < run.records)
    }

    /// Reads once. What lies more than a tag before `position` is no longer needed.
    pub fn read_more(&mut self, input: &mut dyn Read, position: u64) -> io::Result<()> {
        let needed = position.min(self.first_undecided()).saturating_sub(TAG_SIZE as u64);
        let mut held = (self.end - self.start) as usize;
        if self.buffer.len() - held < READ_SIZE / 2 {
            self.buffer.copy_within((needed - self.start) as usize..held, 0);
            (self.start, held) = (needed, (self.end - needed) as usize);
            self.buffer.resize(self.buffer.len().max(held + READ_SIZE), 0);
        }
        self.misplaced = self.misplaced.split_off(&position);
        self.suspects = self.suspects.split_off(&position);
        let count = uninterrupted(|| input.read(&mut self.buffer[held..]))?;
        (self.end, self.ended) = (self.end + count as u64, count == 0);
        self.find_headers();
        Ok(())
    }

    fn find_headers(&mut self) {
        let fresh =
            &self.buffer[(self.searched - self.start) as usize..(self.end - self.start) as usize];
        for offset in memmem::find_iter(fresh, &MAGIC).map(|at| self.searched + at as u64) {
            self.undecided.insert(offset, 0);
            self.suspects.insert(offset);
        }
        let partial = (1..MAGIC.len()).rev().find(|&len| fresh.ends_with(&MAGIC[..len]));
        self.searched = self.end - partial.unwrap_or(0) as u64;

        self.work += self.undecided.len() as u64;
        for (offset, needed) in std::mem::take(&mut self.undecided) {
            if needed > self.end {
                self.undecided.insert(offset, needed);
            } else if !self.is_overworked() {
                self.decide(offset);
            }
        }
    }

    fn decide(&mut self, offset: u64) {
        let bytes = &self.buffer[(offset - self.start) as usize..(self.end - self.start) as usize];
        let len = match header_extent(bytes, &mut self.work) {
            Extent::NoHeader => return,
            Extent::Needs(len) => {
                self.undecided.insert(offset, offset + len as u64);
                return;
            }
            Extent::Header(len) => len,
        };
        self.work += len as u64;
        let header = Header::read_after_magic(&mut &bytes[MAGIC.len()..len]);
        // A header that only a newer release can read still splits the log.
        let (Ok(_) | Err(Error::NewerFeature), Some(link)) = (&header, Link::parse(&bytes[len..]))
        else {
            return;
        };
        let (hash, records) =
            (blake3::hash(&bytes[..len]).into(), offset + (len + LINK_LEN) as u64);
        let run = RunStart { offset, header, hash, link, records };
        if link.offset == offset {
            // Whatever is still undecided before it would have to cross it.
            self.undecided.clear();
            self.splits.insert(offset, run);
        } else {
            self.misplaced.insert(offset, run);
        }
    }
}
