//! What a run is told, and what it tells.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use sivcrypt_format::Place;
use sivcrypt_fs::Protected;

use crate::error::Error;
use crate::pattern::{Matcher, Pattern};
use crate::snapshot::Snapshot;

/// What goes into an archive.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Packer {
    pub(super) base: PathBuf,
    pub(super) paths: Vec<PathBuf>,
    pub(super) patterns: Vec<Pattern>,
    pub(super) protected: Protected,
    pub(super) one_file_system: bool,
    pub(super) is_solid: bool,
    pub(super) is_verbose: bool,
    pub(super) whole_files: bool,
    pub(super) rechecks: bool,
    pub(super) own_prefix: Option<String>,
}

/// What makes an archive the next of a series.
pub struct Continuation<'a> {
    /// The state, whose last number is this run's.
    pub snapshot: &'a Snapshot,
    /// The file that it was read from.
    pub file: &'a File,
    /// Gets the next state, which may count only once the archive is known to be stored.
    pub next: &'a mut dyn Write,
    /// What the state made of `secret`.
    pub place: Place,
    /// A [new secret](sivcrypt_format::Encryptor::new_secret).
    pub secret: &'a [u8; 32],
}

/// What packing did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Packed {
    /// The archive's place in its chain; 0 is a full archive.
    pub sequence: u64,
    /// The entries stored.
    pub entries: u64,
    /// The sum of their sizes.
    pub bytes: u64,
    /// The names that are gone since the last snapshot.
    pub deleted: u64,
    /// Its place in its series.
    pub place: Option<Place>,
}

impl Packer {
    /// Takes files and folders, which must exist. Symbolic links are stored, not followed.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Result<Self, Error> {
        Self::within("", paths)
    }

    /// The same, with relative paths taken from `base`, which is no part of their names.
    pub fn within(
        base: impl Into<PathBuf>,
        paths: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Result<Self, Error> {
        let (base, paths) = (base.into(), Vec::from_iter(paths.into_iter().map(Into::into)));
        for path in paths.iter().map(|path| base.join(path)) {
            match path.symlink_metadata() {
                Err(error) if error.kind() != std::io::ErrorKind::PermissionDenied => {
                    return Err(Error::io("open", path, error));
                }
                _ => {}
            }
        }
        Ok(Self { base, paths, ..Self::default() })
    }

    /// Leaves out each name that matches a shell pattern, and all below it. The pattern may match
    /// just the name's last components, unless it starts with `/`, `./` or `~/`. One that starts with
    /// `!` takes names back.
    pub fn exclude(mut self, pattern: impl AsRef<OsStr>) -> Self {
        self.patterns.push(Pattern::new(pattern.as_ref()));
        self
    }

    /// Takes such a pattern from each line of a text, which messages call `name`.
    pub fn exclude_list(mut self, name: impl AsRef<Path>, text: &[u8]) -> Self {
        self.patterns.extend(Pattern::list(name.as_ref(), text));
        self
    }

    /// Compresses files together. That is smaller, but whoever can write one of them, and see the
    /// archive's size, can test guesses at the others.
    pub fn solid(self, is_solid: bool) -> Self {
        Self { is_solid, ..self }
    }

    /// Gives [notice](crate::Notice::Done) of each entry.
    pub fn verbose(self, is_verbose: bool) -> Self {
        Self { is_verbose, ..self }
    }

    /// Refuses patterns that would not do what their writer meant. [`pack`](Self::pack) does too.
    pub fn check(&self) -> Result<(), Error> {
        Matcher::excluding(&self.patterns).map(drop)
    }

    /// Leaves out one file, such as the output or a seed. It need not exist yet.
    pub fn leave_out(mut self, path: impl AsRef<Path>) -> Self {
        self.protected.add_credential(path.as_ref());
        self
    }

    /// Leaves out a file that is open, under any name.
    pub fn leave_out_open(mut self, file: &File) -> Self {
        self.protected.add_open(file);
        self
    }

    /// Stores a folder on which another file system is mounted, but not what it holds.
    pub fn one_file_system(self, one_file_system: bool) -> Self {
        Self { one_file_system, ..self }
    }

    /// Leaves out the archives of a series, by how their names start.
    pub fn leave_out_series(self, prefix: String) -> Self {
        Self { own_prefix: Some(prefix), ..self }
    }

    /// Makes no patches, and keeps no hashes of blocks in the state.
    pub fn whole_files(self, whole_files: bool) -> Self {
        Self { whole_files, ..self }
    }

    /// Reads every file for an increment, whatever its times say.
    pub fn recheck(self, rechecks: bool) -> Self {
        Self { rechecks, ..self }
    }
}
