//! Giving a finished tree its names, and its folders their metadata.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use sivcrypt_fs::{FileInfo, Folder, Node, TreeSync};

use super::options::Unpacked;
use super::selection::stripped;
use super::stages::go_to;
use super::tree::{Tree, Waiting, lies_in};
use crate::catalog::Catalog;
use crate::entry::Member;
use crate::error::{Error, Problem};
use crate::name;

impl Tree<'_> {
    /// The first sync keeps a power cut from leaving an empty file in the place of a good one.
    pub fn commit(mut self, catalog: &Catalog) -> Result<Unpacked, Error> {
        self.site.leave();
        if self.has_refused() && !self.site.stages.has_any() {
            self.site.stages.check_writable()?;
        }
        self.site.stages.sync_staged()?;
        let (cleanup, tree) = (self.cleanup.take().expect("a tree is committed once"), &mut self);
        let move_all = || (tree.site.stages.move_all(tree.options.replaces), tree);
        cleanup.run_between(move_all, |(failures, tree)| tree.finish_folders(failures, catalog))?;
        self.site.stages.sync_named()?;
        self.sync_witnesses().map(|()| std::mem::take(&mut self.unpacked))
    }

    /// A FUSE driver such as bindfs ignores the sync of a folder. That of a file which has just been
    /// touched has the file system below commit its journal, and the new names with it.
    fn sync_witnesses(&self) -> Result<(), Error> {
        let mut descent = self.site.stages.descent();
        for key in self.witnesses.values().filter_map(|it| stripped(it, self.options.strips)) {
            let (parent, leaf) = name::split(key);
            let touch = |folder: Arc<Folder>| {
                let file = folder.open_quietly(name::for_system(leaf)?)?;
                Node::Open(&file).set_modified(FileInfo::of(&file)?.modified).map(|()| file)
            };
            if let (true, Ok(file)) = (cfg!(unix), go_to(&mut descent, parent).and_then(touch)) {
                TreeSync::alone(&file).map_err(|error| self.site.stages.sync_error(key, error))?;
            }
        }
        Ok(())
    }

    /// The deepest go first, since a folder's mode may bar the way to them.
    fn finish_folders(
        &mut self,
        unmoved: Vec<(Vec<u8>, io::Error)>,
        catalog: &Catalog,
    ) -> Result<(), Error> {
        let unmoved_keys = BTreeSet::from_iter(unmoved.iter().map(|(key, _)| name::digest(key)));
        for (key, error) in unmoved {
            self.unpacked.entries = self.unpacked.entries.saturating_sub(1);
            self.report(if key.is_empty() { b"." } else { &key }, Problem::NotRestored(error));
        }
        let (mut waiting, mut descent, mut result) =
            (std::mem::take(&mut self.waiting), self.site.stages.descent(), Ok(()));
        waiting.sort_unstable_by_key(|folder| (std::cmp::Reverse(folder.depth), folder.ticket));
        for Waiting { ticket, is_staged, .. } in waiting {
            let member = self.held(ticket)?;
            let Some(key) = stripped(&member.entry.name, self.options.strips)
                .filter(|key| !lies_in(&unmoved_keys, key))
            else {
                continue;
            };
            match go_to(&mut descent, key)
                .and_then(|folder| self.finish_folder(&folder, &member, is_staged, catalog))
            {
                Ok(synced) => {
                    result =
                        result.and(synced.map_err(|error| self.site.stages.sync_error(key, error)))
                }
                Err(error) => self.report(&member.entry.name, Problem::Metadata("metadata", error)),
            }
        }
        result
    }

    /// The inner error is a sync's.
    fn finish_folder(
        &mut self,
        folder: &Folder,
        member: &Member,
        is_staged: bool,
        catalog: &Catalog,
    ) -> io::Result<io::Result<()>> {
        let key = member.entry.key();
        if !is_staged && self.options.replaces {
            for leaf in folder.listing()? {
                let leaf = leaf?;
                let name = name::join(key, &leaf);
                if !catalog.has(&name) && !self.options.protected.has_name(folder, &leaf) {
                    self.unpacked.strangers += 1;
                    self.unpacked.first_stranger.get_or_insert_with(|| name::to_path(&name));
                }
            }
        }
        // The destination is the user's, unless it was made for this.
        if key.is_empty() && self.site.stages.new_folders == 0 {
            return Ok(Ok(()));
        } else if !is_staged {
            self.site.stages.prepare_sync(folder)?;
        }
        let file = folder.open_itself()?;
        self.restore(Node::Open(&file), member, !is_staged);
        Ok(if self.site.stages.syncs_each { TreeSync::alone(&file) } else { Ok(()) })
    }
}
