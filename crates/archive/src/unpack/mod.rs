//! Restoring a tree.

mod plan;
mod planned;
mod selection;
mod stage;
mod streamed;
pub(crate) mod tree;

use std::ffi::OsStr;
use std::path::Path;

use sivcrypt_format::Unlocked;

use self::plan::Plan;
use self::planned::Planned;
use self::selection::Selection;
use self::stage::Stage;
use self::tree::{Tree, Unpacked};
use crate::catalog::Item;
use crate::error::{Error, Notice};
use crate::pattern::Pattern;
use crate::read::Sources;
use crate::spared::Spared;
use crate::system::Owners;

/// How to restore a tree.
///
/// Nothing is written outside the destination, and no link in it is followed. Entries get their
/// names only once all that was read is verified, so after an error before that the destination
/// holds what it held. Owners, set-id bits and devices are restored only by root.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Unpacker {
    patterns: Vec<Pattern>,
    spared: Spared,
    replaces: bool,
    salvages: bool,
    numeric_owner: bool,
    skips_sync: bool,
}

impl Unpacker {
    /// Restores everything, replaces nothing, and syncs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Restores only the names that match a shell pattern, and all below them. Only their frames
    /// are read, unless the archive is signed or cannot seek.
    pub fn only(mut self, pattern: impl AsRef<OsStr>) -> Self {
        self.patterns.push(Pattern::new(pattern.as_ref()));
        self
    }

    /// Replaces files, links and empty folders, and the metadata of folders. Nothing else is removed.
    pub fn replace(self, replaces: bool) -> Self {
        Self { replaces, ..self }
    }

    /// Keeps one file from being replaced, such as a key or the archive.
    pub fn spare(mut self, path: impl AsRef<Path>) -> Self {
        self.spared.add_path(path.as_ref());
        self
    }

    /// Goes on after damage, and reports the entries that it touched. A damaged archive's
    /// signature is then checked only in its header.
    pub fn salvage(self, salvages: bool) -> Self {
        Self { salvages, ..self }
    }

    /// Takes owners by number, even where this system knows their names.
    pub fn numeric_owner(self, numeric_owner: bool) -> Self {
        Self { numeric_owner, ..self }
    }

    /// Whether to wait until all is on stable storage.
    pub fn sync(self, syncs: bool) -> Self {
        Self { skips_sync: !syncs, ..self }
    }

    /// Restores the tree as of the newest of a full archive and its increments, given in any
    /// order. The destination is made if need be.
    ///
    /// An entry that cannot be restored, or not exactly, goes to `notify`, and is no error.
    pub fn unpack<'a>(
        &self,
        archives: impl IntoIterator<Item = Unlocked<'a>>,
        destination: impl AsRef<Path>,
        mut notify: impl FnMut(Notice) + Send,
    ) -> Result<Unpacked, Error> {
        let sources = Sources::open(archives, self.salvages, &mut notify)?;
        let stage = Stage::new(destination.as_ref(), self.replaces, self.spared.clone())?;
        let owners = Owners::new(!self.numeric_owner);
        let mut tree = Tree::new(stage, owners, self.replaces, !self.skips_sync, &mut notify);
        let mut selection = Selection::new(&self.patterns);
        match sources {
            Sources::Stream(mut archive) => streamed::unpack(&mut archive, selection, &mut tree)?,
            Sources::Seekable(mut archives, catalog) => {
                let mut plan = Plan::new(&catalog, &mut selection, &mut tree, self.salvages)?;
                selection.check_all_matched()?;
                for (place, (number, index)) in (0..).zip(&catalog.indexes) {
                    let (archive, item) = (&mut archives[*number], Item { archive: place, row: 0 });
                    let whole = selection.is_everything() || self.salvages || archive.is_signed();
                    Planned { number: *number, index, item, plan: &mut plan, tree: &mut tree }
                        .unpack(archive, whole, self.salvages)?;
                }
                plan.finish(&catalog, &mut tree)?;
            }
        }
        tree.commit()
    }
}
