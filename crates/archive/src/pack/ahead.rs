//! Keeping a disk busy with small files, which the kernel cannot read ahead by itself.

use std::collections::VecDeque;
use std::fs::File;

use sivcrypt_fs::{FileKind, Visit};

use super::walk::{Found, Trees};
use crate::error::Error;

/// Each may hold two descriptors.
const DEPTH: usize = 32;

#[derive(Default)]
pub(super) struct Ahead {
    queue: VecDeque<(Found, Option<Visit<File>>)>,
    /// It ends after this many more names that need no disk.
    patience: usize,
}

impl Ahead {
    pub fn start(&mut self) {
        if self.patience == 0 && has_descriptors_to_spare() {
            self.patience = DEPTH;
        }
    }

    /// The visit is to be dropped once the file has been read.
    pub fn next(
        &mut self,
        trees: &mut Trees,
    ) -> Result<Option<(Found, Option<Visit<File>>)>, Error> {
        while self.patience > 0
            && self.queue.len() < DEPTH
            && let Some(found) = trees.next()?
        {
            let file = found.seen.as_ref().ok().filter(|seen| seen.info.kind == FileKind::File);
            let visit =
                file.and_then(|it| Visit::ahead(it.folder.open_quietly(&it.leaf).ok()?, &it.info));
            self.patience = if visit.is_some() { DEPTH } else { self.patience - 1 };
            self.queue.push_back((found, visit));
        }
        match self.queue.pop_front() {
            None => Ok(trees.next()?.map(|found| (found, None))),
            next => Ok(next),
        }
    }
}

fn has_descriptors_to_spare() -> bool {
    #[cfg(unix)]
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(not(unix))]
    let limit = None;
    limit.is_none_or(|limit: u64| limit >= 8 * DEPTH as u64)
}
