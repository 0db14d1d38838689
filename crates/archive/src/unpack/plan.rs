//! Deciding from the indexes which members to read, and under which names.

use std::collections::BTreeMap;
use std::io;

use super::selection::{Passed, Selection};
use super::tree::Tree;
use crate::catalog::{Catalog, Item};
use crate::entry::{Entry, Kind, Member};
use crate::error::{Error, Problem};
use crate::name;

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
        let mut last_file = None::<Vec<u8>>;
        for (item, mut quality) in catalog.tree() {
            let entry = catalog.entry(item);
            // The night that deleted what a folder held may be lost, and the file in its place not.
            if salvages && last_file.as_ref().is_some_and(|it| name::is_below(entry.key(), it)) {
                continue;
            }
            last_file = (salvages && entry.kind != Kind::Folder).then(|| entry.key().into());
            let Some(above) = selection.take(&entry, &mut passed, || Ok(item))? else { continue };
            for folder in above.into_iter().chain((entry.kind == Kind::Folder).then_some(item)) {
                *plan.wants(folder) = tree.make_folder(&catalog.entry(folder))?.is_some();
            }
            match entry.kind {
                Kind::Folder => {}
                Kind::HardLink => match catalog.content(item, quality) {
                    Ok((source, source_quality)) => {
                        quality = source_quality;
                        match std::mem::replace(plan.wants(source), true) {
                            true => plan.links.push((item, source)),
                            false => plan.aliases.extend([(source, item)]),
                        }
                    }
                    Err(_) if salvages => tree.report(&entry.name, Problem::Lost),
                    Err(error) => return Err(error),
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

    /// What is still to be read.
    pub fn items(&self) -> impl Iterator<Item = Item> {
        (0..).zip(&self.wanted).flat_map(|(archive, wanted)| {
            (0..)
                .zip(wanted)
                .filter(|(_, is_wanted)| **is_wanted)
                .map(move |(row, _)| Item { archive, row })
        })
    }

    /// Puts an earlier version in the place of one that is lost.
    pub fn replace(&mut self, lost: Item, older: Item) {
        (*self.wants(lost), *self.wants(older)) = (false, true);
        let alias = self.aliases.remove(&lost);
        self.aliases.extend(alias.map(|alias| (older, alias)));
        self.links.iter_mut().filter(|link| link.1 == lost).for_each(|link| link.1 = older);
    }

    /// Makes the hard links, and names what was wanted and could not be read.
    pub fn finish(mut self, tree: &mut Tree) -> Result<(), Error> {
        for item in self.items() {
            let mut entry = self.catalog.entry(item);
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
