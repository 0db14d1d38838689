//! Deciding from the indexes which members to read, and under which names.

use std::collections::BTreeMap;
use std::io;

use super::selection::{Passed, Selection};
use super::tree::Tree;
use crate::catalog::{Catalog, Item};
use crate::entry::{Entry, Kind, Member};
use crate::error::{Error, Fault, Problem};

pub(super) struct Plan<'c> {
    catalog: &'c Catalog,
    /// For each archive of the chain and each of its records: whether it is still to be read.
    pub wanted: Vec<Vec<bool>>,
    /// Members that are restored under the name of a hard link, since their own is not.
    aliases: BTreeMap<Item, Item>,
    /// The hard links to make at the end, each with the member that it shares.
    links: Vec<(Item, Item)>,
}

impl<'c> Plan<'c> {
    /// Makes the folders too, since any archive of the chain may need them.
    pub fn new(
        catalog: &'c Catalog,
        selection: &Selection,
        tree: &mut Tree,
        salvages: bool,
    ) -> Result<Self, Error> {
        let wanted =
            catalog.indexes.iter().map(|(_, it)| vec![false; it.record_count as usize]).collect();
        let (mut plan, mut passed) =
            (Self { catalog, wanted, aliases: BTreeMap::new(), links: Vec::new() }, Passed::new());
        for (item, mut quality) in catalog.tree() {
            let entry = catalog.entry(item);
            let Some(above) = selection.take(&entry, &mut passed, || Ok(item))? else { continue };
            for folder in above.into_iter().chain((entry.kind == Kind::Folder).then_some(item)) {
                *plan.wants(folder) = tree.make_folder(&catalog.entry(folder))?.is_some();
            }
            match entry.kind {
                Kind::Folder => {}
                Kind::HardLink => match catalog.source(item, &entry) {
                    Some((source, source_quality)) => {
                        quality = source_quality;
                        match std::mem::replace(plan.wants(source), true) {
                            true => plan.links.push((item, source)),
                            false => plan.aliases.extend([(source, item)]),
                        }
                    }
                    None if salvages => tree.report(&entry.name, Problem::Lost),
                    None => {
                        return Err(
                            Fault::Malformed("a hard link has no target").of(catalog.number(item))
                        );
                    }
                },
                _ => *plan.wants(item) = true,
            }
            quality.problem().into_iter().for_each(|problem| tree.report(&entry.name, problem));
        }
        Ok(plan)
    }

    pub fn wants(&mut self, item: Item) -> &mut bool {
        &mut self.wanted[item.archive as usize][item.row as usize]
    }

    pub fn alias(&self, item: Item) -> Option<Vec<u8>> {
        self.aliases.get(&item).map(|&link| self.catalog.entry(link).name)
    }

    /// Makes the hard links, and names what was wanted and could not be read.
    pub fn finish(mut self, tree: &mut Tree) -> Result<(), Error> {
        for (archive, wanted) in (0..).zip(&self.wanted) {
            for (row, _) in (0..).zip(wanted).filter(|(_, is_wanted)| **is_wanted) {
                let (item, mut entry) =
                    (Item { archive, row }, self.catalog.entry(Item { archive, row }));
                if entry.kind != Kind::Folder {
                    tree.report(&self.alias(item).unwrap_or(entry.name), Problem::Lost);
                    continue;
                }
                // They may be the mask of an ACL that gave the group less.
                if entry.mode & 0o070 & !(entry.mode << 3) != 0 {
                    entry.mode &= !0o070 | entry.mode << 3;
                    tree.report(
                        &entry.name,
                        Problem::Metadata("group's access", io::Error::other(Problem::Lost)),
                    );
                }
                tree.folder(&Member { entry, ..Member::default() })?;
            }
        }
        for (link, source) in std::mem::take(&mut self.links) {
            let target = self.alias(source).unwrap_or_else(|| self.catalog.entry(source).name);
            let entry = Entry { target, ..self.catalog.entry(link) };
            if *self.wants(source) {
                tree.report(&entry.name, Problem::Lost);
            } else {
                tree.hard_link(&entry, true)?;
            }
        }
        Ok(())
    }
}
