//! Deciding from the indexes which members to read, and under which names.

use std::collections::BTreeMap;

use super::selection::Selection;
use super::tree::Tree;
use crate::catalog::{Catalog, Item, Quality};
use crate::entry::{Entry, Kind, Member};
use crate::error::{Error, Fault, Problem};
use crate::name;

pub(super) struct Plan {
    /// For each archive of the chain and each of its records: whether it is still to be read.
    pub wanted: Vec<Vec<bool>>,
    /// Members that are restored under the name of a hard link, since their own is not.
    pub aliases: BTreeMap<Item, Vec<u8>>,
    /// The hard links to make at the end, each with the member that it shares.
    pub links: Vec<(Item, Item)>,
}

impl Plan {
    /// Makes the folders too, since any archive of the chain may need them.
    pub fn new(
        catalog: &Catalog,
        selection: &mut Selection,
        tree: &mut Tree,
        salvages: bool,
    ) -> Result<Self, Error> {
        let wanted = catalog.indexes.iter().map(|(_, it)| vec![false; it.record_count]).collect();
        let mut plan = Self { wanted, aliases: BTreeMap::new(), links: Vec::new() };
        for (item, mut quality) in catalog.tree() {
            let member = Member { entry: catalog.entry(item), ..Member::default() };
            let Some(folders) = selection.take(&member) else { continue };
            folders.into_iter().try_for_each(|folder| tree.folder(folder))?;
            let entry = &member.entry;
            if entry.kind != Kind::HardLink {
                *plan.wants(item) = true;
            } else if let Some((source, source_quality)) = source(catalog, item, entry) {
                quality = source_quality;
                if std::mem::replace(plan.wants(source), true) {
                    plan.links.push((item, source));
                } else {
                    plan.aliases.insert(source, entry.name.clone());
                }
            } else if salvages {
                tree.report(&entry.name, Problem::Lost);
            } else {
                return Err(Fault::Malformed("a hard link has no target").of(catalog.number(item)));
            }
            match quality {
                Quality::Whole => {}
                Quality::Outdated => tree.report(&entry.name, Problem::Outdated),
                Quality::Partial => tree.report(&entry.name, Problem::Partial),
            }
            if entry.kind == Kind::Folder {
                tree.folder(member)?;
            }
        }
        Ok(plan)
    }

    pub fn wants(&mut self, item: Item) -> &mut bool {
        &mut self.wanted[item.archive as usize][item.row as usize]
    }

    /// Makes the hard links, and names what was wanted and could not be read.
    pub fn finish(mut self, catalog: &Catalog, tree: &mut Tree) -> Result<(), Error> {
        for (archive, wanted) in (0..).zip(&self.wanted) {
            for (row, _) in (0..).zip(wanted).filter(|(_, is_wanted)| **is_wanted) {
                let item = Item { archive, row };
                if catalog.entry(item).kind != Kind::Folder {
                    tree.report(&self.name(catalog, item), Problem::Lost);
                }
            }
        }
        for (link, source) in std::mem::take(&mut self.links) {
            let entry = Entry { target: self.name(catalog, source), ..catalog.entry(link) };
            if *self.wants(source) {
                tree.report(&entry.name, Problem::Lost);
            } else {
                tree.hard_link(&entry, true)?;
            }
        }
        Ok(())
    }

    fn name(&self, catalog: &Catalog, item: Item) -> Vec<u8> {
        self.aliases.get(&item).cloned().unwrap_or_else(|| catalog.entry(item).name)
    }
}

/// The member that a hard link named when it was stored. Later archives may have replaced that.
fn source(catalog: &Catalog, link: Item, entry: &Entry) -> Option<(Item, Quality)> {
    let found = catalog.find(name::key(&entry.target), link.archive);
    found.filter(|&(item, _)| !matches!(catalog.entry(item).kind, Kind::Folder | Kind::HardLink))
}
