//! Keeping a disk busy with small files, which the kernel cannot read ahead by itself.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{Builder, Scope};

use sivcrypt_fs::{FileKind, Visit};

use super::walk::{Found, Seen, Trees};
use crate::error::Error;

/// Names. Each may hold two descriptors.
const DEPTH: usize = 64;
/// They go to the fetcher this many at a time.
const GROUP: usize = 16;

type Group = Vec<Seen>;

/// The walk, some names ahead of its reader while files come from a disk.
pub(super) struct Ahead<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    queue: VecDeque<Found>,
    fetcher: Option<SyncSender<Group>>,
    /// It stops after this many more groups that need no disk.
    patience: Arc<AtomicUsize>,
}

impl<'scope, 'env> Ahead<'scope, 'env> {
    pub fn new(scope: &'scope Scope<'scope, 'env>) -> Self {
        Self { scope, queue: VecDeque::new(), fetcher: None, patience: Arc::default() }
    }

    pub fn start(&mut self) {
        if self.fetcher.is_none() && has_descriptors_to_spare() {
            let ((sender, groups), patience) = (sync_channel(1), self.patience.clone());
            let thread = Builder::new().stack_size(64 << 10);
            self.fetcher = thread
                .spawn_scoped(self.scope, move || fetch(groups, &patience))
                .ok()
                .map(|_| sender);
        }
        self.patience.store(DEPTH / GROUP, Ordering::Relaxed);
    }

    pub fn next(&mut self, trees: &mut Trees) -> Result<Option<Found>, Error> {
        let is_wanted =
            |queued| queued + GROUP <= DEPTH && self.patience.load(Ordering::Relaxed) > 0;
        while let Some(fetcher) = self.fetcher.as_ref().filter(|_| is_wanted(self.queue.len())) {
            let found = (0..GROUP)
                .map_while(|_| trees.next().transpose())
                .collect::<Result<Vec<_>, _>>()?;
            let files =
                found.iter().flat_map(|it| &it.seen).filter(|it| it.info.kind == FileKind::File);
            if found.is_empty() || fetcher.send(files.map(Seen::again).collect()).is_err() {
                break;
            }
            self.queue.extend(found);
        }
        self.queue.pop_front().map_or_else(|| trees.next(), |found| Ok(Some(found)))
    }
}

/// Asking for a file costs about as much as reading it, so that has a thread of its own.
fn fetch(groups: Receiver<Group>, patience: &AtomicUsize) {
    let mut visits = VecDeque::new();
    for group in groups {
        let visit = |it: Seen| Visit::ahead(it.folder.open_quietly(&it.leaf).ok()?, &it.info);
        let cold = Vec::from_iter(group.into_iter().filter_map(visit));
        let left =
            if cold.is_empty() { patience.load(Ordering::Relaxed) } else { DEPTH / GROUP + 1 };
        patience.store(left.saturating_sub(1), Ordering::Relaxed);
        // The reader has passed those, so they can leave the cache.
        visits.push_front(cold);
        visits.truncate(DEPTH / GROUP);
    }
}

fn has_descriptors_to_spare() -> bool {
    #[cfg(unix)]
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(not(unix))]
    let limit = None;
    limit.is_none_or(|limit: u64| limit >= 4 * DEPTH as u64)
}
