//! Restoring a tree.

mod commit;
mod extract;
mod ledger;
mod metadata;
mod plan;
mod planned;
mod selection;
mod site;
mod stages;
mod streamed;
mod tree;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};

use sivcrypt_format::{Reader, Unlocked};
use sivcrypt_fs::Protected;

use self::plan::Plan;
use self::planned::Planned;
use self::selection::Selection;
use self::tree::Tree;
use crate::error::{Error, Notice};
use crate::pattern::Pattern;
use crate::read::{self, Sources};

/// What unpacking did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Unpacked {
    /// The entries restored.
    pub entries: u64,
    /// The sum of their sizes.
    pub bytes: u64,
    /// After replacing: how many names in the restored folders are not from the archive.
    pub strangers: u64,
    /// One of those.
    pub first_stranger: Option<PathBuf>,
}

/// How to restore a tree.
///
/// Nothing is written outside the destination, and no link in it is followed. Entries get their
/// names only once all that was read is verified, so after an error before that the destination
/// holds what it held. Owners are restored only by root, and so are set-id bits and devices, from
/// [a known writer](Unlocked::is_from_a_known_writer).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Unpacker {
    only: Vec<Pattern>,
    excluded: Vec<Pattern>,
    strips: usize,
    protected: Protected,
    trusts: bool,
    is_verbose: bool,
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
    /// are read, unless a signer is required or the archive cannot seek. A name that the archive
    /// has is no pattern.
    pub fn only(mut self, pattern: impl AsRef<OsStr>) -> Self {
        self.only.push(Pattern::new(pattern.as_ref()));
        self
    }

    /// Leaves out names, as [`Packer::exclude`](crate::Packer::exclude) does.
    pub fn exclude(mut self, pattern: impl AsRef<OsStr>) -> Self {
        self.excluded.push(Pattern::new(pattern.as_ref()));
        self
    }

    /// Takes that many components off the start of each name, and leaves out those that have no more.
    pub fn strip_components(self, strips: usize) -> Self {
        Self { strips, ..self }
    }

    /// Has root restore set-id bits, devices and privileged attributes, whoever wrote the archives.
    pub fn trust(self, trusts: bool) -> Self {
        Self { trusts, ..self }
    }

    /// Gives [notice](Notice::Done) of each entry.
    pub fn verbose(self, is_verbose: bool) -> Self {
        Self { is_verbose, ..self }
    }

    /// Replaces files, links and empty folders, and the metadata of folders. Nothing else is removed.
    pub fn replace(self, replaces: bool) -> Self {
        Self { replaces, ..self }
    }

    /// Keeps one file from being replaced, such as a key or the archive.
    pub fn spare(mut self, path: impl AsRef<Path>) -> Self {
        self.protected.add_credential(path.as_ref());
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
        mut notify: impl FnMut(Notice),
    ) -> Result<Unpacked, Error> {
        // Nothing gets its name before its archive has ended.
        let archives = Vec::from_iter(archives.into_iter().map(|archive| archive.withheld(true)));
        let is_trusted = self.trusts || archives.iter().all(Unlocked::is_from_a_known_writer);
        let needs_catalog = self.only.iter().any(Pattern::may_be_exact);
        let Sources { mut archives, catalog } = Sources::open(archives, needs_catalog, &mut notify)?;
        let selection = Selection::new(self, catalog.as_ref())?;
        let mut tree = Tree::new(self, destination.as_ref(), is_trusted, &mut notify)?;
        let catalog = match catalog {
            None => streamed::unpack(&mut archives[0], &selection, &mut tree)?,
            Some(catalog) => {
                let mut plan = Plan::new(&catalog, &selection, &mut tree, archives.iter().any(Reader::salvages))?;
                selection.check_all_matched()?;
                for (place, (number, index)) in (0..).zip(&catalog.indexes) {
                    Planned { number: *number, place, index, plan: &mut plan, tree: &mut tree }
                        .unpack(&mut archives[*number], self.only.is_empty())?;
                }
                plan.finish(&mut tree).map(|()| catalog)?
            }
        };
        let unmatched = selection.excluded.unmatched().map(|pattern| Notice::Unmatched(pattern.given.clone()));
        read::mended(&archives).chain(unmatched).for_each(&mut *tree.notify);
        drop(archives);
        tree.commit(&catalog)
    }

    /// Writes the content of the one regular file that is selected, and gives its length.
    pub fn extract<'a>(
        &self,
        archives: impl IntoIterator<Item = Unlocked<'a>>,
        mut output: impl Write,
        mut notify: impl FnMut(Notice),
    ) -> Result<u64, Error> {
        let Sources { mut archives, catalog } = Sources::open(archives, true, &mut notify)?;
        let (selection, catalog) = (Selection::new(self, catalog.as_ref())?, catalog.ok_or(Error::NotOneFile)?);
        let len = extract::extract((&catalog, &mut archives), &selection, &mut output, &mut notify)?;
        read::mended(&archives).for_each(notify);
        Ok(len)
    }
}
