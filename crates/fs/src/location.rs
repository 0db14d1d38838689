use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, cannot};
use crate::info::{Access, FileInfo, FileKind};
use crate::sys;
use crate::sys::folder::Folder;

/// Where a file is, and how far the way to it is trusted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    path: PathBuf,
    /// How many names at the end of the path may not be links.
    untrusted: usize,
}

impl Location {
    /// A path that the user gave. Links are followed, and it may be a device or a FIFO.
    pub fn named(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), untrusted: 0 }
    }

    /// A regular file in a tree. Links are followed up to `root` and never after it, even if the
    /// tree changes meanwhile. If `relative` is absolute or has `..`, every use fails.
    pub fn below(root: impl AsRef<Path>, relative: impl AsRef<Path>) -> Self {
        let parts = relative.as_ref().components().filter(|part| *part != Component::CurDir);
        let (mut path, mut untrusted) = (root.as_ref().to_owned(), 0);
        for part in parts {
            // A root would take the place of the path so far.
            path.push(if matches!(part, Component::Normal(_)) {
                part
            } else {
                Component::ParentDir
            });
            untrusted += 1;
        }
        Self { path, untrusted }
    }

    /// A regular file with another name in the same folder.
    #[must_use]
    pub fn sibling(&self, name: impl AsRef<OsStr>) -> Self {
        Self { path: self.path.with_file_name(name), untrusted: self.untrusted.max(1) }
    }

    /// The whole path, to show.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Opens it for reading.
    pub fn open(&self) -> Result<File, Error> {
        if self.is_named() {
            return sys::file::open(&self.path).map_err(cannot("open"));
        }
        let (folder, name) = self.folder_and_name()?;
        open_regular(&folder, name, false).map(|(file, _)| file)
    }

    pub(crate) fn is_named(&self) -> bool {
        self.untrusted == 0
    }

    fn parent(&self) -> Self {
        let path = self.path.parent().unwrap_or(&self.path).into();
        Self { path, untrusted: self.untrusted.saturating_sub(1) }
    }

    fn name(&self) -> Result<&OsStr, Error> {
        self.path.file_name().ok_or_else(leads_outside)
    }

    pub(crate) fn folder_and_name(&self) -> Result<(Folder, &OsStr), Error> {
        Ok((self.parent().as_folder()?, self.name()?))
    }

    /// Goes down from the root, one handle at a time.
    pub(crate) fn as_folder(&self) -> Result<Folder, Error> {
        let mut parts = self.path.components();
        let below: Vec<_> = parts.by_ref().rev().take(self.untrusted).collect();
        below.iter().rev().try_fold(Folder::at(parts.as_path()), |folder, part| {
            let Component::Normal(name) = part else { return Err(leads_outside()) };
            folder.subfolder(name).map_err(|error| match folder.info(name) {
                Ok(info) if info.kind == FileKind::Link => Error::LinkOnPath,
                _ => cannot("open its folder")(error),
            })
        })
    }

    /// Creates the folders on the way that are missing, and tells `created` of each.
    pub(crate) fn create_folders(
        &self,
        access: Access,
        mut created: impl FnMut(Self),
    ) -> Result<(), Error> {
        let is_missing = |folder: &Self| match folder.is_named() {
            true => Path::new(".").join(&folder.path).try_exists().is_ok_and(|exists| !exists),
            false => folder.as_folder().is_err_and(|e| e.io_kind() == Some(ErrorKind::NotFound)),
        };
        let ancestors = std::iter::successors(Some(self.parent()), |folder| {
            folder.path.parent().map(|_| folder.parent())
        });
        let missing: Vec<_> = ancestors.take_while(is_missing).collect();
        // A path that ends in `..` exists once those before it do.
        for folder in missing.into_iter().rev().filter(|folder| folder.name().is_ok()) {
            let (parent, name) = folder.folder_and_name()?;
            match parent.create_subfolder(name, access) {
                Ok(()) => created(folder),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(cannot("create")(error)),
            }
        }
        Ok(())
    }
}

fn leads_outside() -> Error {
    cannot("open")(io::Error::new(ErrorKind::InvalidInput, "the path leads out of its folder"))
}

/// Refuses whatever else has the name, without following it or waiting for it.
pub(crate) fn open_regular(
    folder: &Folder,
    name: &OsStr,
    also_to_write: bool,
) -> Result<(File, FileInfo), Error> {
    let file = folder.open_file(name, also_to_write).map_err(|error| match folder.info(name) {
        Ok(info) if info.kind != FileKind::File => Error::NotRegular,
        _ => cannot("open")(error),
    })?;
    let info = FileInfo::of(&file).map_err(cannot("open"))?;
    if info.kind == FileKind::File { Ok((file, info)) } else { Err(Error::NotRegular) }
}
