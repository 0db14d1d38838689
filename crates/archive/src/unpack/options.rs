//! What a run is told, and what it tells.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use sivcrypt_fs::Protected;

use crate::pattern::Pattern;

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
/// [a known writer](sivcrypt_format::Unlocked::is_from_a_known_writer).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Unpacker {
    pub(super) only: Vec<Pattern>,
    pub(super) excluded: Vec<Pattern>,
    pub(super) strips: usize,
    pub(super) protected: Protected,
    pub(super) trusts: bool,
    pub(super) is_verbose: bool,
    pub(super) replaces: bool,
    pub(super) numeric_owner: bool,
    pub(super) skips_sync: bool,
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

    /// Gives [notice](crate::Notice::Done) of each entry.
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
}
