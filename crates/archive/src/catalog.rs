//! The indexes of a chain, merged into the tree as of the newest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::entry::{Entry, Kind};
use crate::error::{Error, Fault, Problem};
use crate::index::{Index, Role};
use crate::name;

/// A row of one of the indexes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Item {
    /// The archive's place in the chain.
    pub archive: u32,
    pub row: u32,
}

/// Whether a version of a file is what its archive meant to store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quality {
    Whole,
    /// There is a later version, but that is partial.
    Outdated,
    Partial,
}

impl Quality {
    pub fn problem(self) -> Option<Problem> {
        match self {
            Self::Whole => None,
            Self::Outdated => Some(Problem::Outdated),
            Self::Partial => Some(Problem::Partial),
        }
    }
}

pub(crate) struct Catalog {
    /// In the chain's order, each with its place among the archives given.
    pub indexes: Vec<(usize, Index)>,
    /// By name, and the newest first.
    items: Vec<Item>,
    /// Where each name's items start.
    starts: Vec<usize>,
}

impl Catalog {
    /// Takes the archives of one chain, in any order.
    pub fn new(mut indexes: Vec<(usize, Index)>) -> Result<Self, Error> {
        indexes.sort_by_key(|(_, index)| index.link.sequence);
        indexes.dedup_by(|(_, a), (_, b)| a.id.is_some() && a.hash == b.hash);
        check_chain(&indexes)?;
        let mut catalog = Self { indexes, items: Vec::new(), starts: Vec::new() };
        catalog.merge();
        Ok(catalog)
    }

    /// The records of each index are in order already, and so are its notes.
    fn merge(&mut self) {
        let indexes = &self.indexes;
        let head = |archive: u32, row: u32, end: u32| {
            let index = &indexes[archive as usize].1;
            (row < end).then(|| {
                Reverse((
                    name::Ordered(index.key(row)),
                    Reverse(archive),
                    index.role(row),
                    row,
                    end,
                ))
            })
        };
        let mut heads = BinaryHeap::new();
        for (archive, (_, index)) in (0..).zip(indexes) {
            heads.extend(head(archive, 0, index.record_count));
            heads.extend(head(archive, index.record_count, index.row_count()));
        }
        self.items.reserve_exact(indexes.iter().map(|(_, it)| it.row_count() as usize).sum());
        let mut last = None;
        while let Some(Reverse((key, Reverse(archive), _, row, end))) = heads.pop() {
            if last.as_ref() != Some(&key) {
                self.starts.push(self.items.len());
            }
            last = Some(key);
            self.items.push(Item { archive, row });
            heads.extend(head(archive, row + 1, end));
        }
    }

    pub fn number(&self, item: Item) -> usize {
        self.indexes[item.archive as usize].0
    }

    pub fn index(&self, item: Item) -> &Index {
        &self.indexes[item.archive as usize].1
    }

    pub fn key(&self, item: Item) -> Vec<u8> {
        self.index(item).key(item.row)
    }

    pub fn entry(&self, item: Item) -> Entry {
        self.index(item).entry(item.row)
    }

    /// Each name that exists as of the newest archive, in the order of a walk.
    pub fn tree(&self) -> impl Iterator<Item = (Item, Quality)> {
        (0..self.starts.len()).filter_map(|name| self.choose(self.versions(name)))
    }

    /// What a name was when the archive at this place in the chain was made.
    pub fn find(&self, key: &[u8], as_of: u32) -> Option<(Item, Quality)> {
        let compare = |&start: &usize| name::compare(&self.key(self.items[start]), key);
        let versions = self.versions(self.starts.binary_search_by(compare).ok()?);
        self.choose(&versions[versions.partition_point(|item| item.archive > as_of)..])
    }

    pub fn has(&self, key: &[u8]) -> bool {
        self.find(key, u32::MAX).is_some()
    }

    /// The member that holds an entry's content. Later archives may have replaced what a hard link
    /// named when it was stored.
    pub fn source(&self, link: Item, entry: &Entry) -> Option<(Item, Quality)> {
        let found = self.find(name::key(&entry.target), link.archive);
        found.filter(|&(item, _)| !matches!(self.entry(item).kind, Kind::Folder | Kind::HardLink))
    }

    fn versions(&self, name: usize) -> &[Item] {
        &self.items[self.starts[name]..*self.starts.get(name + 1).unwrap_or(&self.items.len())]
    }

    /// A file that could be read only in part must not hide an earlier, whole one.
    fn choose(&self, versions: &[Item]) -> Option<(Item, Quality)> {
        let (mut versions, mut partial) = (versions.iter().copied(), None);
        while let Some(item) = versions.next() {
            match self.index(item).role(item.row) {
                Role::Partial => partial = partial.or(versions.next()),
                Role::Stored if partial.is_none() => return Some((item, Quality::Whole)),
                Role::Stored if self.entry(item).kind == Kind::File => {
                    return Some((item, Quality::Outdated));
                }
                Role::Stored | Role::Deleted => break,
            }
        }
        partial.map(|item| (item, Quality::Partial))
    }
}

fn check_chain(sorted: &[(usize, Index)]) -> Result<(), Error> {
    let follows = |earlier: &Index, later: &Index| {
        earlier.link.sequence.checked_add(1) == Some(later.link.sequence)
            && earlier.id.is_none_or(|id| id == later.link.parent)
    };
    for (place, (number, index)) in sorted.iter().enumerate() {
        let sequence = index.link.sequence;
        if sequence > place as u64 {
            return Err(Fault::Gap { sequence, missing: place as u64 }.of(*number));
        }
        let Some((rival_number, earlier)) = sorted[..place].last() else { continue };
        if !follows(earlier, index) {
            // Of two for one place, the stranger is the one that nothing continues.
            let is_continued = sorted.iter().any(|(_, later)| follows(index, later));
            let is_rival = earlier.link.sequence == sequence && is_continued;
            return Err(Fault::Stranger.of(if is_rival { *rival_number } else { *number }));
        }
    }
    Ok(())
}
