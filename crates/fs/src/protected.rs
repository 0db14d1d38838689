use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::error::{Error, Role};
use crate::info::{FileId, FileInfo, FileKind};
use crate::sys::folder::Folder;

/// The files that a run must not replace, write into or pack, under any name.
///
/// [`check`](Self::check) goes by numbers, since a refusal is heard. What is passed over in a tree
/// is not, so [`has_name`](Self::has_name) and [`has_file`](Self::has_file) want more proof.
#[derive(Debug, Default)]
pub struct Protected {
    paths: Vec<ByPath>,
    open: Vec<FileInfo>,
    /// Outputs join these, since two names can be one file where case is ignored.
    files: Mutex<BTreeMap<FileId, Role>>,
}

#[derive(Clone, Debug)]
struct ByPath {
    given: PathBuf,
    /// Where it leads and what is there, looked up once for all of a tree's entries.
    resolved: OnceLock<(PathBuf, Option<FileInfo>)>,
}

impl ByPath {
    fn resolved(&self) -> &(PathBuf, Option<FileInfo>) {
        self.resolved.get_or_init(|| {
            let path = self.given.canonicalize();
            let path = path.unwrap_or_else(|_| Path::new(".").join(&self.given));
            let info = FileInfo::at(&path).ok().filter(|info| info.kind == FileKind::File);
            (path, info)
        })
    }
}

impl Protected {
    /// Protects whichever file has this path at the time: a seed is replaced as it advances, and
    /// an output may not exist yet.
    pub fn add_credential(&mut self, path: impl Into<PathBuf>) {
        self.paths.push(ByPath { given: path.into(), resolved: OnceLock::new() });
    }

    /// Protects a file that is being written, such as stdout.
    pub fn add_open(&mut self, file: &File) {
        let info = FileInfo::of(file).ok();
        self.open.extend(info.filter(|info| info.kind == FileKind::File && info.links > 0));
    }

    /// Protects one file.
    pub fn add(&self, id: FileId, role: Role) {
        self.files().entry(id).or_insert(role);
    }

    /// Refuses a protected file.
    pub fn check(&self, id: FileId) -> Result<(), Error> {
        let is_it = |path: &ByPath| FileInfo::at(&path.given).is_ok_and(|info| info.id == id);
        let role = self.paths.iter().any(is_it).then_some(Role::Credential);
        role.or_else(|| self.files().get(&id).copied()).map(Error::SameFile).map_or(Ok(()), Err)
    }

    /// Whether this is where a protected path leads, whatever is there now.
    pub fn has_name(&self, folder: &Folder, name: &OsStr) -> bool {
        let is_this_folder = |path: &Path| {
            // It may be changing, so its time need only lie between two looks at the path.
            let looks = (FileInfo::at(path), folder.info(".".as_ref()), FileInfo::at(path));
            matches!(looks, (Ok(before), Ok(it), Ok(after)) if it.id == before.id
                && (before.changed.min(after.changed)..=before.changed.max(after.changed))
                    .contains(&it.changed))
        };
        let mut paths = self.paths.iter().map(|path| &path.resolved().0);
        paths
            .any(|path| path.file_name() == Some(name) && path.parent().is_some_and(is_this_folder))
    }

    /// Whether this is a protected path's file or an open one, under any name.
    pub fn has_file(&self, info: &FileInfo) -> bool {
        let is_at = |(path, first): &(PathBuf, Option<FileInfo>)| {
            first.is_some_and(|first| {
                first.id == info.id
                    && (first.is_same_as(info)
                        || FileInfo::at(path).is_ok_and(|now| now.is_same_as(info)))
            })
        };
        let has_grown_from = |first: &FileInfo| {
            (first.id, first.owner, first.mode) == (info.id, info.owner, info.mode)
                && first.changed <= info.changed
                && first.len <= info.len
        };
        self.paths.iter().map(ByPath::resolved).any(is_at) || self.open.iter().any(has_grown_from)
    }

    fn files(&self) -> MutexGuard<'_, BTreeMap<FileId, Role>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Protected {
    fn clone(&self) -> Self {
        let files = self.files().clone().into();
        Self { paths: self.paths.clone(), open: self.open.clone(), files }
    }
}
