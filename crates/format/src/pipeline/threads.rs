//! How many threads to use, and getting them without ever aborting.

use std::num::NonZero;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::batch::BATCH_MEMORY;

/// Two for stitching, and one to go on with while a slower core catches up.
pub(super) const BATCHES_PER_THREAD: usize = 3;

const STACK: usize = 512 * 1024;

/// What a thread needs in all, and what the rest of the program should still find afterwards.
const PER_THREAD: usize = STACK + BATCHES_PER_THREAD * BATCH_MEMORY + 128 * 1024;
const RESERVE: usize = 2 << 20;

const MOST: usize = 256;

/// The caller's choice. Zero leaves it to us.
#[derive(Clone, Copy, Default)]
pub(crate) struct Threads(pub usize);

impl Threads {
    /// `useful` caps only the automatic choice, which respects affinity and cgroup quotas.
    pub fn count(self, useful: usize) -> usize {
        match self.0 {
            0 => std::thread::available_parallelism().map_or(1, NonZero::get).min(useful),
            chosen => chosen.min(MOST),
        }
    }
}

/// Moves and spills leave keys and plaintext in dead stack frames, from where they would reach the
/// heap as the padding of a boxed value.
fn wipe_stack() {
    zeroize::zeroize_stack::<{ 32 * 1024 }>();
}

/// A pool of `count` threads, or of as many as memory and the system allow.
pub(super) fn pool(mut count: usize) -> Option<ThreadPool> {
    if count > 0 {
        wipe_stack();
    }
    while count > 0 {
        // A thread that starts without memory aborts the process, so try for that memory first.
        let mut probe = Vec::<u8>::new();
        let fits = probe.try_reserve_exact((count + 1) * PER_THREAD + RESERVE).is_ok();
        drop(std::hint::black_box(probe));
        if fits
            && let Ok(pool) = ThreadPoolBuilder::new().num_threads(count).stack_size(STACK).build()
        {
            return Some(pool);
        }
        count /= 2;
    }
    None
}

/// Runs code that uses rayon, and keeps it from the global pool, which panics if it cannot start.
pub(crate) fn with_pool<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> Option<T> {
    if rayon::current_thread_index().is_some() {
        return Some(work());
    }
    let pool = pool(count)
        .or_else(|| ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().ok())?;
    Some(pool.install(work))
}
