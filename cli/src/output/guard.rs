//! The files that no output may replace or write into, even with `--force`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::args::{default_key_file, default_seed_file};
use crate::failure::Failure;
use crate::plan::{Job, Origin};
use crate::platform::{self, FileId, Standard};

#[derive(Default)]
pub struct Guard<'a> {
    credentials: Vec<PathBuf>,
    jobs: &'a [Job],
    /// Looked up only if some output exists.
    inputs: OnceLock<BTreeSet<FileId>>,
    /// Two names can be one file, through links or on a file system that ignores case.
    outputs: Mutex<BTreeSet<FileId>>,
}

fn stdin_id() -> Option<FileId> {
    platform::file_id(&platform::standard(Standard::Input).ok()??).ok()
}

fn origin_id(origin: &Origin) -> Option<FileId> {
    match origin {
        Origin::Path(path) => platform::path_id(path).ok(),
        Origin::Stdin | Origin::Command(_) => stdin_id(),
    }
}

impl<'a> Guard<'a> {
    pub fn new(mut credentials: Vec<PathBuf>, jobs: &'a [Job]) -> Self {
        // These count even if this run does not use them. An empty one may be about to be restored.
        let defaults = [default_key_file(), default_seed_file()].into_iter().flatten();
        credentials
            .extend(defaults.filter(|path| path.metadata().is_ok_and(|file| file.len() > 0)));
        Self { credentials, jobs, ..Self::default() }
    }

    fn outputs(&self) -> MutexGuard<'_, BTreeSet<FileId>> {
        self.outputs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add_output(&self, id: FileId) {
        self.outputs().insert(id);
    }

    pub fn check_path(&self, path: &Path) -> Result<(), Failure> {
        platform::path_id(path).map_or(Ok(()), |id| self.check(id))
    }

    pub fn check(&self, id: FileId) -> Result<(), Failure> {
        // Looked up each time, since a seed file is replaced as it advances.
        let what =
            if self.credentials.iter().any(|path| origin_id(&Origin::named(path)) == Some(id)) {
                "a credential or seed file"
            } else if self
                .inputs
                .get_or_init(|| self.jobs.iter().filter_map(|job| origin_id(&job.origin)).collect())
                .contains(&id)
            {
                "an input"
            } else if self.outputs().contains(&id) {
                "another input's output"
            } else {
                return Ok(());
            };
        Err(Failure::io(format!("the output is the same file as {what}"))
            .hint("choose another output"))
    }
}
