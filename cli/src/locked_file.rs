//! Replacing a file's contents atomically, against other runs that do the same.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use crate::output::Staged;
use crate::platform;

/// A regular file under an exclusive lock, known by its real path.
pub struct LockedFile {
    pub file: File,
    pub metadata: Metadata,
    path: PathBuf,
}

impl LockedFile {
    /// Waits for the lock.
    pub fn open(path: &Path) -> io::Result<Self> {
        let path = fs::canonicalize(path)?;
        loop {
            // NFS gives this lock only on a file that is open for writing.
            let file = File::options()
                .read(true)
                .write(true)
                .open(&path)
                .or_else(|_| File::open(&path))?;
            match file.lock() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                result => result?,
            }
            // Whoever held the lock has most likely put another file under the name.
            if platform::file_id(&file)? == platform::path_id(&path)? {
                return Ok(Self { metadata: file.metadata()?, file, path });
            }
        }
    }

    /// Whether another name would keep the old contents.
    pub fn has_other_links(&self) -> io::Result<bool> {
        Ok(platform::link_count(&self.file)? > 1)
    }

    pub fn stage(&self) -> io::Result<Staged> {
        Staged::create(&self.path)
    }

    /// Puts `staged` in this file's place, with its mode and owner.
    pub fn replace_with(&self, mut staged: Staged, sync: bool) -> io::Result<()> {
        platform::copy_access(&self.metadata, &staged.file)?;
        if sync {
            platform::sync_file(&staged.file)?;
        } else {
            platform::check_delayed_writes(&staged.file)?;
        }
        let now = self.file.metadata()?;
        let untouched = (now.len(), now.modified().ok())
            == (self.metadata.len(), self.metadata.modified().ok());
        if !untouched || platform::file_id(&self.file)? != platform::path_id(&self.path)? {
            return Err(io::Error::other("another program changed the file meanwhile"));
        }
        staged.replace(sync)
    }
}
