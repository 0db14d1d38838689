//! How workers take turns, and how one's failure stops them all.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::threads;
use crate::Error;

/// About as long as writing one batch to the page cache. Waking a parked thread takes a good part
/// of that, and would stall the one step that is serial.
const SPIN: Duration = Duration::from_micros(150);

/// After a spin in vain, this many waits park at once, so that a slow output burns no core.
const SPIN_PAUSE: u32 = 16;

/// Why a worker leaves early.
pub(super) enum Halt {
    Failed(Error),
    /// Another worker failed.
    Stopped,
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// A panic stops the run and is passed on, so what it left behind is never used.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// State that batches get at one by one, in their order.
#[repr(align(128))]
pub(super) struct Turnstile<T> {
    turn: AtomicU64,
    state: Mutex<T>,
}

impl<T> Turnstile<T> {
    pub fn new(state: T) -> Self {
        Self { turn: AtomicU64::new(0), state: Mutex::new(state) }
    }

    pub fn into_inner(self) -> T {
        self.state.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct Crew {
    stopped: AtomicBool,
    failure: Mutex<Option<Error>>,
    /// Parked threads, with the turn that each waits for.
    sleepers: Mutex<Vec<(u64, Thread)>>,
    sleeping: AtomicUsize,
}

impl Crew {
    fn wake(&self, wanted: impl Fn(u64) -> bool) {
        if self.sleeping.load(SeqCst) > 0 {
            lock(&self.sleepers)
                .iter()
                .filter(|(turn, _)| wanted(*turn))
                .for_each(|(_, thread)| thread.unpark());
        }
    }

    fn stop(&self) {
        self.stopped.store(true, SeqCst);
        self.wake(|_| true);
    }
}

/// One worker's hold on the crew.
pub(super) struct Worker<'a> {
    crew: &'a Crew,
    waits_until_spin: Cell<u32>,
}

impl Worker<'_> {
    pub fn check(&self) -> Result<(), Halt> {
        if self.crew.stopped.load(SeqCst) { Err(Halt::Stopped) } else { Ok(()) }
    }

    /// Waits for `turn`, and runs `step`. If that fails, the turn never passes on.
    pub fn take_turn<T>(
        &self,
        turnstile: &Turnstile<T>,
        turn: u64,
        step: impl FnOnce(&mut T) -> Result<(), Error>,
    ) -> Result<(), Halt> {
        let ready = || turnstile.turn.load(SeqCst) == turn || self.check().is_err();
        // Only the next in line spins.
        let got_there = ready() || (turnstile.turn.load(SeqCst) + 1 >= turn && self.spin(ready));
        if !got_there {
            self.park(turn, ready);
        }
        self.check()?;
        step(&mut lock(&turnstile.state))?;
        turnstile.turn.store(turn + 1, SeqCst);
        self.crew.wake(|wanted| wanted == turn + 1);
        Ok(())
    }

    fn spin(&self, ready: impl Fn() -> bool) -> bool {
        if let Some(fewer) = self.waits_until_spin.get().checked_sub(1) {
            self.waits_until_spin.set(fewer);
            return false;
        }
        let start = Instant::now();
        // The count bounds the wait on a device whose clock is stuck.
        for _ in 0..10_000 {
            if ready() {
                return true;
            }
            if start.elapsed() > SPIN {
                break;
            }
            std::hint::spin_loop();
        }
        self.waits_until_spin.set(SPIN_PAUSE);
        false
    }

    /// Signs up before the last look, so that no wake-up is missed.
    fn park(&self, turn: u64, ready: impl Fn() -> bool) {
        let me = thread::current();
        lock(&self.crew.sleepers).push((turn, me.clone()));
        self.crew.sleeping.fetch_add(1, SeqCst);
        while !ready() {
            thread::park();
        }
        self.crew.sleeping.fetch_sub(1, SeqCst);
        lock(&self.crew.sleepers).retain(|(_, thread)| thread.id() != me.id());
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.crew.stop();
        }
    }
}

/// Runs `work` on up to `count` threads, the caller's among them, and returns the first failure.
/// Each gets its memory from `equip`; only the caller's thread cannot do without.
pub(super) fn run<M>(
    count: usize,
    equip: impl Fn() -> Result<M, Error> + Sync,
    work: impl Fn(&Worker, M) -> Result<(), Halt> + Sync,
) -> Result<(), Error> {
    let crew = Crew::default();
    let serve = |memory| {
        if let Err(Halt::Failed(error)) =
            work(&Worker { crew: &crew, waits_until_spin: Cell::new(0) }, memory)
        {
            lock(&crew.failure).get_or_insert(error);
            crew.stop();
        }
    };
    let memory = equip()?;
    match threads::pool(count - 1) {
        None => serve(memory),
        Some(pool) => pool.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| equip().map(serve).unwrap_or_default());
            serve(memory);
        }),
    }
    lock(&crew.failure).take().map_or(Ok(()), Err)
}
