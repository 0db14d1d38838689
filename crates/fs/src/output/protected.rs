use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{Error, Role};
use crate::info::{FileId, FileInfo};

/// The files that no output may replace or write into, under any name.
#[derive(Debug, Default)]
pub struct Protected {
    credentials: Vec<PathBuf>,
    /// Outputs join these, since two names can be one file where case is ignored.
    files: Mutex<BTreeMap<FileId, Role>>,
}

impl Protected {
    /// Protects whichever file has this path at the time: a seed is replaced as it advances.
    pub fn add_credential(&mut self, path: impl Into<PathBuf>) {
        self.credentials.push(path.into());
    }

    /// Protects one file.
    pub fn add(&self, id: FileId, role: Role) {
        self.files().entry(id).or_insert(role);
    }

    /// Refuses a protected file.
    pub fn check(&self, id: FileId) -> Result<(), Error> {
        let is_it = |path: &PathBuf| FileInfo::at(path).is_ok_and(|info| info.id == id);
        let role = self.credentials.iter().any(is_it).then_some(Role::Credential);
        role.or_else(|| self.files().get(&id).copied()).map(Error::SameFile).map_or(Ok(()), Err)
    }

    fn files(&self) -> MutexGuard<'_, BTreeMap<FileId, Role>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
