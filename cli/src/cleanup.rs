//! Temporary names, which go away on errors and on signals.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::{fs, io};

use crate::platform;

/// Names come and go only under this lock, and a fatal signal never gives it back.
static NAMES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn names() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    NAMES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove_all() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    let names = names();
    names.iter().for_each(|name| drop(fs::remove_file(name)));
    names
}

/// Starts watching for signals. Most runs never need to. If no thread can be had, signals keep
/// their usual effect.
pub fn arm() {
    static ARMED: Once = Once::new();
    ARMED.call_once(|| drop(platform::on_fatal_signal(remove_all)));
}

/// A file's name while it is not yet in its place.
pub struct TemporaryName(PathBuf);

impl TemporaryName {
    /// Calls `create` with unused names in `folder` until it finds one free.
    pub fn create<T>(
        folder: &Path,
        create: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<(T, Self)> {
        arm();
        let mut names = names();
        let (created, path) = tempfile::Builder::new()
            .prefix(".sivcrypt-")
            .rand_bytes(10)
            .disable_cleanup(true)
            .make_in(folder, create)?
            .into_parts();
        names.insert(path.to_path_buf());
        Ok((created, Self(path.to_path_buf())))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TemporaryName {
    fn drop(&mut self) {
        let mut names = names();
        // After a rename there is nothing left to remove.
        let _ = fs::remove_file(&self.0);
        names.remove(&self.0);
    }
}
