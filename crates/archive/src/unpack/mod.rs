//! Restoring a tree.

mod plan;
mod planned;
mod selection;
mod stage;
mod streamed;
pub(crate) mod tree;

use std::ffi::OsStr;
use std::path::Path;

use sivcrypt_format::{Reader, Unlocked};

use self::plan::Plan;
use self::planned::Planned;
use self::selection::Selection;
use self::stage::Stage;
use self::tree::{Tree, Unpacked};
use crate::error::{Error, Notice};
use crate::pattern::Pattern;
use crate::read::{self, Sources};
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
    numeric_owner: bool,
    skips_sync: bool,
}

impl Unpacker {
    /// Restores everything, replaces nothing, and syncs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Restores only the names that match a shell pattern, and all below them. Only their frames
    /// are read, unless a signer is required or the archive cannot seek.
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
    /// An entry that cannot be restored, or not exactly, goes to `notify`, and is no error. So does
    /// damage, in an input that is to be [salvaged](sivcrypt_format::Input::salvage).
    pub fn unpack<'a>(
        &self,
        archives: impl IntoIterator<Item = Unlocked<'a>>,
        destination: impl AsRef<Path>,
        mut notify: impl FnMut(Notice) + Send,
    ) -> Result<Unpacked, Error> {
        let Sources { mut archives, catalog } = Sources::open(archives, &mut notify)?;
        let stage = Stage::new(destination.as_ref(), self.replaces, self.spared.clone())?;
        let owners = Owners::new(!self.numeric_owner);
        let mut tree = Tree::new(stage, owners, self.replaces, !self.skips_sync, &mut notify);
        let mut selection = Selection::new(&self.patterns);
        match catalog {
            None => streamed::unpack(&mut archives[0], selection, &mut tree)?,
            Some(catalog) => {
                let salvages = archives.iter().any(Reader::salvages);
                let mut plan = Plan::new(&catalog, &mut selection, &mut tree, salvages)?;
                selection.check_all_matched()?;
                for (place, (number, index)) in (0..).zip(&catalog.indexes) {
                    Planned { number: *number, place, index, plan: &mut plan, tree: &mut tree }
                        .unpack(&mut archives[*number], selection.is_everything())?;
                }
                plan.finish(&catalog, &mut tree)?;
            }
        }
        read::mended(&archives).for_each(&mut *tree.notify);
        tree.commit()
    }
}
