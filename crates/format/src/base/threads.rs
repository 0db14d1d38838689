//! How many threads to use, and getting them without ever aborting.

use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::memory::memory_short_of;

const STACK: usize = 512 * 1024;

/// What a thread needs beside its buffers, and what the rest of the program should still find.
const PER_THREAD: usize = STACK + 128 * 1024;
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

/// A panic ends the work and is passed on, so what it left behind is never used.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Moves and spills leave keys and plaintext in dead stack frames, from where they would reach the
/// heap as the padding of a boxed value.
pub(crate) fn wipe_stack() {
    zeroize::zeroize_stack::<{ 32 * 1024 }>();
}

/// Threads of our own, possibly none. Rayon's global pool would panic if it could not start.
pub(crate) struct Pool(Option<ThreadPool>);

impl Pool {
    /// Starts `count` threads that each need `memory` bytes, or as many as the system allows.
    pub fn new(mut count: usize, memory: usize) -> Self {
        if count > 0 {
            wipe_stack();
        }
        while count > 0 {
            // A thread that starts without memory aborts the process, so try for that memory first.
            let mut probe = Vec::<u8>::new();
            let needed = (count + 1).saturating_mul(PER_THREAD + memory).saturating_add(RESERVE);
            let fits =
                memory_short_of(needed as u64).is_none() && probe.try_reserve_exact(needed).is_ok();
            drop(std::hint::black_box(probe));
            let builder = ThreadPoolBuilder::new().num_threads(count).stack_size(STACK);
            if fits && let Ok(pool) = builder.build() {
                return Self(Some(pool));
            }
            count /= 2;
        }
        Self(None)
    }

    /// The pool's threads and the caller's.
    pub fn workers(&self) -> usize {
        self.0.as_ref().map_or(0, ThreadPool::current_num_threads) + 1
    }

    /// Calls `work` once for each worker, side by side. The caller is worker 0.
    pub fn on_each(&self, work: impl Fn(usize) + Sync) {
        let Some(pool) = &self.0 else { return work(0) };
        pool.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, context| {
                work(context.index() + 1);
                wipe_stack();
            });
            work(0);
        });
    }

    /// Has one of the pool's threads do `work`, if it has any.
    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        if let Some(pool) = &self.0 {
            pool.spawn(work);
        }
    }

    /// Whether [`run_rayon`](Self::run_rayon) must use the pool that the caller is part of. That
    /// pool's other jobs may then run on the caller's stack, so the caller must hold no lock.
    pub fn borrows_callers_pool(&self) -> bool {
        self.0.is_none() && rayon::current_thread_index().is_some()
    }

    /// Runs code that uses rayon. `install` would let a caller from another pool take that pool's
    /// jobs while it waits, and `use_current_thread` would leave it a member of ours for good.
    pub fn run_rayon<T: Send + 'static>(
        self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        if self.borrows_callers_pool() {
            return Some(work());
        }
        let mut worker_to_be = None;
        let pool = self.0.or_else(|| {
            let builder = ThreadPoolBuilder::new().num_threads(1).spawn_handler(|worker| {
                worker_to_be = Some(worker);
                Ok(())
            });
            builder.build().ok()
        })?;
        let (sender, result) = mpsc::channel();
        pool.spawn(move || drop(sender.send(work())));
        // The workers end once the job is done.
        drop(pool);
        if let Some(worker) = worker_to_be {
            worker.run();
        }
        result.recv().ok()
    }
}

/// The threads that help one reader or writer. They start at first need, so a small file costs none.
#[derive(Clone)]
pub(crate) struct Helpers {
    threads: Threads,
    /// For each thread.
    memory: usize,
    count: OnceLock<usize>,
    pool: Arc<OnceLock<Pool>>,
}

impl Helpers {
    /// Past this, threads only wait for the caller.
    const USEFUL: usize = 16;

    pub fn new(threads: Threads, memory: usize) -> Self {
        Self { threads, memory, count: OnceLock::new(), pool: Arc::default() }
    }

    pub fn none() -> Self {
        Self::new(Threads(1), 0)
    }

    pub fn start(&self) -> &Pool {
        self.pool.get_or_init(|| Pool::new(self.count() - 1, self.memory))
    }

    fn count(&self) -> usize {
        *self.count.get_or_init(|| self.threads.count(Self::USEFUL))
    }

    /// With the caller, if that is known yet.
    pub fn workers(&self) -> Option<usize> {
        self.pool.get().map(Pool::workers).or_else(|| (self.count() == 1).then_some(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_threads_rayon_runs_on_the_caller_and_leaves_it_free() {
        for _ in 0..2 {
            let work = || rayon::join(rayon::current_num_threads, || std::thread::current().id());
            assert_eq!(Pool::new(0, 0).run_rayon(work), Some((1, std::thread::current().id())));
            assert_eq!(rayon::current_thread_index(), None);
        }
    }
}
