//! Jobs that are worked on side by side, and come back in order.
//!
//! They own their buffers, so the input and the output stay on the caller's thread.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::base::threads::{Helpers, lock, wipe_stack};

pub(crate) const JOBS_PER_THREAD: usize = 2;

pub(crate) trait Job: Send + 'static {
    /// What a thread keeps from one job to the next.
    type Tools: Default + Send;

    fn run(&mut self, tools: &mut Self::Tools);
}

struct State<J: Job> {
    waiting: VecDeque<(u64, J)>,
    running: usize,
    done: BTreeMap<u64, J>,
    tools: Vec<J::Tools>,
    /// The helpers that were called, and have not yet found the queue empty.
    called: usize,
}

struct Shared<J: Job> {
    state: Mutex<State<J>>,
    progress: Condvar,
}

type Guard<'a, J> = MutexGuard<'a, State<J>>;

impl<J: Job> Shared<J> {
    /// Runs the first job that waits, or with none, gives the lock back as an error.
    fn work<'a>(&'a self, mut state: Guard<'a, J>) -> Result<Guard<'a, J>, Guard<'a, J>> {
        let Some((turn, mut job)) = state.waiting.pop_front() else { return Err(state) };
        let mut tools = state.tools.pop().unwrap_or_default();
        state.running += 1;
        drop(state);
        job.run(&mut tools);
        wipe_stack();
        let mut state = lock(&self.state);
        state.running -= 1;
        state.tools.push(tools);
        state.done.insert(turn, job);
        Ok(state)
    }

    fn help(&self) {
        loop {
            match self.work(lock(&self.state)) {
                Ok(state) => drop(state),
                Err(mut state) => return state.called -= 1,
            }
            self.progress.notify_one();
        }
    }

    fn wait<'a>(&self, state: Guard<'a, J>) -> Guard<'a, J> {
        self.progress.wait(state).unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Queue<J: Job> {
    helpers: Helpers,
    shared: Arc<Shared<J>>,
    /// The turns of the jobs that are out.
    turns: Range<u64>,
    /// Whether a job has gone in since the last came out.
    was_fed: bool,
}

impl<J: Job> Queue<J> {
    pub fn new(helpers: Helpers) -> Self {
        let (waiting, running, done, tools, called) = Default::default();
        let state = Mutex::new(State { waiting, running, done, tools, called });
        let shared = Arc::new(Shared { state, progress: Condvar::new() });
        Self { helpers, shared, turns: 0..0, was_fed: false }
    }

    /// A job that is not `worth_a_thread` waits for one that is awake.
    pub fn push(&mut self, job: J, worth_a_thread: bool) {
        let turn = self.next_turn();
        let pool = (worth_a_thread && turn > 0).then(|| self.helpers.start());
        let mut state = lock(&self.shared.state);
        state.waiting.push_back((turn, job));
        if let Some(pool) = pool.filter(|pool| state.called + 1 < pool.workers()) {
            state.called += 1;
            drop(state);
            let shared = self.shared.clone();
            pool.spawn(move || shared.help());
        }
    }

    /// For a job that has nothing to do but keep its place.
    pub fn push_done(&mut self, job: J) {
        let turn = self.next_turn();
        lock(&self.shared.state).done.insert(turn, job);
    }

    fn next_turn(&mut self) -> u64 {
        (self.turns.end, self.was_fed) = (self.turns.end + 1, true);
        self.turns.end - 1
    }

    /// The oldest job, if it is done, or if there is no room for another or `all` must come back.
    /// Rather than wait for it, the caller works.
    ///
    /// Short of `all`, one comes out for each that goes in, so that the others have work meanwhile.
    pub fn pop(&mut self, all: bool) -> Option<J> {
        if !std::mem::take(&mut self.was_fed) && !all {
            return None;
        }
        let room = match self.helpers.workers() {
            None => 2,
            Some(1) => 1,
            Some(workers) => workers * JOBS_PER_THREAD + 1,
        };
        let out = self.turns.end - self.turns.start;
        let mut state = lock(&self.shared.state);
        loop {
            if let Some(job) = state.done.remove(&self.turns.start) {
                self.turns.start += 1;
                return Some(job);
            } else if out == 0 || !all && out < room as u64 {
                return None;
            }
            state = self.shared.work(state).unwrap_or_else(|state| self.shared.wait(state));
        }
    }
}

/// Everything is wiped before the caller goes on, which may be to end the process.
impl<J: Job> Drop for Queue<J> {
    fn drop(&mut self) {
        let mut state = lock(&self.shared.state);
        state.waiting.clear();
        while state.running > 0 {
            state = self.shared.wait(state);
        }
        state.done.clear();
        state.tools.clear();
    }
}
