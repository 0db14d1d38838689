//! The indexes of a chain, merged into the tree as of the newest.

use crate::entry::{Entry, Kind};
use crate::error::{Error, Fault};
use crate::index::{Index, Role, Row};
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

pub(crate) struct Catalog {
    /// In the chain's order, each with its place among the archives given.
    pub indexes: Vec<(usize, Index)>,
    /// By name, and the newest first.
    items: Vec<Item>,
}

impl Catalog {
    pub fn new(mut indexes: Vec<(usize, Index)>) -> Result<Self, Error> {
        indexes.sort_by_key(|(_, index)| index.link.sequence);
        indexes.dedup_by(|(_, a), (_, b)| a.id.is_some() && a.bytes == b.bytes);
        check_chain(&indexes)?;
        let mut items = Vec::with_capacity(indexes.iter().map(|(_, it)| it.rows.len()).sum());
        for (archive, (_, index)) in (0..).zip(&indexes) {
            items.extend((0..index.rows.len() as u32).map(|row| Item { archive, row }));
        }
        let mut catalog = Self { indexes, items: Vec::new() };
        items.sort_by(|&a, &b| {
            name::compare(catalog.key(a), catalog.key(b))
                .then(b.archive.cmp(&a.archive))
                .then(catalog.row(a).role.cmp(&catalog.row(b).role))
        });
        catalog.items = items;
        Ok(catalog)
    }

    pub fn number(&self, item: Item) -> usize {
        self.indexes[item.archive as usize].0
    }

    fn index(&self, item: Item) -> &Index {
        &self.indexes[item.archive as usize].1
    }

    fn row(&self, item: Item) -> &Row {
        &self.index(item).rows[item.row as usize]
    }

    pub fn key(&self, item: Item) -> &[u8] {
        self.index(item).key(self.row(item))
    }

    pub fn entry(&self, item: Item) -> Entry {
        self.index(item).entry(self.row(item))
    }

    /// Each name that exists as of the newest archive, in the order of a walk.
    pub fn tree(&self) -> impl Iterator<Item = (Item, Quality)> {
        let versions = self.items.chunk_by(|&a, &b| self.key(a) == self.key(b));
        versions.filter_map(|versions| self.choose(versions.iter().copied()))
    }

    /// What a name was when the archive at this place in the chain was made.
    pub fn find(&self, key: &[u8], as_of: u32) -> Option<(Item, Quality)> {
        let first = self.items.partition_point(|&item| name::compare(self.key(item), key).is_lt());
        let versions = self.items[first..].iter().copied().take_while(|&it| self.key(it) == key);
        self.choose(versions.filter(|item| item.archive <= as_of))
    }

    /// A file that could be read only in part must not hide an earlier, whole one.
    fn choose(&self, mut versions: impl Iterator<Item = Item>) -> Option<(Item, Quality)> {
        let mut partial = None;
        while let Some(item) = versions.next() {
            match self.row(item).role {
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
