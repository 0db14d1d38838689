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
    /// The archives that do not continue the one before.
    gaps: Vec<u32>,
}

impl Catalog {
    /// Takes the archives of one chain, in any order.
    pub fn new(indexes: Vec<(usize, Index)>) -> Result<Self, Error> {
        let catalog = Self::with_gaps(indexes);
        catalog.faults().next().map_or(Ok(()), |(number, fault)| Err(fault.of(number)))?;
        Ok(catalog)
    }

    /// Takes them even if one does not continue the one before.
    pub fn with_gaps(mut indexes: Vec<(usize, Index)>) -> Self {
        indexes.sort_by_key(|(_, index)| (index.number, index.link.sequence));
        indexes.dedup_by(|(_, a), (_, b)| a.id.is_some() && a.hash == b.hash);
        let mut catalog = Self { indexes, items: Vec::new(), starts: Vec::new(), gaps: Vec::new() };
        let is_gap =
            |&place: &usize| match (catalog.indexes[..place].last(), &catalog.indexes[place].1) {
                (None, first) => !first.link.is_full(),
                (Some((_, earlier)), later) => !follows(earlier, later),
            };
        catalog.gaps = (0..catalog.indexes.len()).filter(is_gap).map(|it| it as u32).collect();
        catalog.merge();
        catalog
    }

    /// What is wrong at each gap, and with which of the archives given.
    pub fn faults(&self) -> impl Iterator<Item = (usize, Fault)> {
        self.gaps.iter().map(|&place| {
            let (number, index) = &self.indexes[place as usize];
            let (sequence, before) = (index.link.sequence, self.indexes[..place as usize].last());
            let missing = before.map_or(0, |(_, it)| it.link.sequence.saturating_add(1));
            match before {
                _ if sequence > missing => (*number, Fault::Gap { sequence, missing }),
                // Of two for one place, the stranger is the one that nothing continues.
                Some((rival, earlier))
                    if earlier.link.sequence == sequence
                        && self.indexes.iter().any(|(_, later)| follows(index, later)) =>
                {
                    (*rival, Fault::Stranger)
                }
                _ => (*number, Fault::Stranger),
            }
        })
    }

    /// Whether an archive may be missing between those of two items.
    pub fn has_gap_between(&self, older: Item, newer: Item) -> bool {
        let next = self.gaps.partition_point(|&gap| gap <= older.archive);
        self.gaps.get(next).is_some_and(|&gap| gap <= newer.archive)
    }

    pub fn newest(&self) -> Option<&Index> {
        self.indexes.last().map(|(_, index)| index)
    }

    /// The marks of the newest archive, by key.
    pub fn marks(&self) -> impl Iterator<Item = (Vec<u8>, Problem)> {
        self.newest().into_iter().flat_map(Index::marks).map(|(key, mark)| {
            let clean = self.indexes.iter().rfind(|(_, index)| !index.has_mark(&key));
            (key, Problem::Marked { mark, clean: clean.map(|(_, index)| index.night()) })
        })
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
        self.names().filter_map(|(_, chosen)| chosen)
    }

    /// For each name that was ever there: its newest row, and what it is now.
    pub fn names(&self) -> impl Iterator<Item = (Item, Option<(Item, Quality)>)> {
        (0..self.starts.len())
            .map(|name| (self.versions(name)[0], self.choose(self.versions(name))))
    }

    /// The part of the tree that lies below a key.
    pub fn below(&self, key: &[u8]) -> impl Iterator<Item = Item> {
        let first = self.search(key).map_or_else(|next| next, |found| found + 1);
        let names = (first..self.starts.len()).map(|name| self.versions(name));
        let names = names.take_while(move |versions| name::is_below(&self.key(versions[0]), key));
        names.filter_map(|versions| Some(self.choose(versions)?.0))
    }

    fn search(&self, key: &[u8]) -> Result<usize, usize> {
        self.starts.binary_search_by(|&start| name::compare(&self.key(self.items[start]), key))
    }

    /// What a name was when the archive at this place in the chain was made.
    pub fn find(&self, key: &[u8], as_of: u32) -> Option<(Item, Quality)> {
        let versions = self.versions(self.search(key).ok()?);
        self.choose(&versions[versions.partition_point(|item| item.archive > as_of)..])
    }

    /// The file that a name was just before the archive of `item`.
    pub fn file_before(&self, key: &[u8], item: Item) -> Option<(Item, Quality)> {
        let found = self.find(key, item.archive.checked_sub(1)?);
        found.filter(|&(found, _)| self.entry(found).kind == Kind::File)
    }

    pub fn has(&self, key: &[u8]) -> bool {
        self.find(key, u32::MAX).is_some()
    }

    /// The member that holds the content of an entry of the tree, which is itself but for a hard link.
    pub fn content(&self, item: Item, quality: Quality) -> Result<(Item, Quality), Error> {
        let entry = self.entry(item);
        let found = if entry.kind == Kind::HardLink {
            self.source(item, &entry)
        } else {
            Some((item, quality))
        };
        found.ok_or(Fault::Malformed("a hard link has no target").of(self.number(item)))
    }

    /// The member that holds a hard link's content. Later archives may have replaced what a hard link
    /// named when it was stored.
    fn source(&self, link: Item, entry: &Entry) -> Option<(Item, Quality)> {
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

fn follows(earlier: &Index, later: &Index) -> bool {
    let is_next = earlier.link.sequence.checked_add(1) == Some(later.link.sequence);
    let is_later = earlier.link.sequence < later.link.sequence && !later.link.is_full();
    is_later && earlier.id.map_or(is_next, |id| id == later.link.parent)
}
