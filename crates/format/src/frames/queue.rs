//! Frames that are worked on side by side, and come back in order.
//!
//! Jobs own their buffers, so the input and the output stay on the caller's thread.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::bytes::Bytes;
use super::codec::Codec;
use super::layout::{self, BAD_FRAME, FRAME_SIZE};
use crate::base::error::Error;
use crate::base::threads::{Pool, Threads, lock};

/// Past this, threads only wait for the caller.
const USEFUL: usize = 16;
const JOBS_PER_THREAD: usize = 2;
/// Expanding this takes about as long as waking a thread.
const SMALL_FRAME: usize = 16 << 10;

#[derive(Clone, Copy, Default)]
pub(super) enum Task {
    Compress {
        level: u8,
    },
    Expand {
        len: usize,
    },
    /// Holds the place of a frame that is lost.
    #[default]
    Nothing,
}

#[derive(Default)]
pub(super) struct Job {
    pub task: Task,
    /// Which plaintext bytes it is about.
    pub plaintext: std::ops::Range<u64>,
    pub input: Bytes,
    pub output: Bytes,
    /// In compression: where each frame ends, in the input and in the output.
    pub ends: Vec<(usize, usize)>,
    pub failure: Option<Error>,
}

impl Job {
    fn run(&mut self, codec: &mut Codec) {
        let result = match self.task {
            Task::Compress { level } => self.compress(codec, level),
            Task::Expand { len } if layout::content_len(&self.input).ok() == Some(len) => {
                codec.expand(&self.input, len, &mut self.output)
            }
            Task::Expand { .. } => Err(BAD_FRAME),
            Task::Nothing => return,
        };
        self.failure = result.err();
    }

    fn compress(&mut self, codec: &mut Codec, level: u8) -> Result<(), Error> {
        let mut start = 0;
        self.output.truncate(0);
        for (end, stored_end) in &mut self.ends {
            codec.compress(
                &self.input[std::mem::replace(&mut start, *end)..*end],
                level,
                &mut self.output,
            )?;
            *stored_end = self.output.len();
        }
        Ok(())
    }
}

#[derive(Default)]
struct State {
    waiting: VecDeque<(u64, Job)>,
    running: usize,
    done: BTreeMap<u64, Job>,
    codecs: Vec<Codec>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    progress: Condvar,
}

impl Shared {
    /// Runs the first job that waits, or with none, gives the lock back as an error.
    fn work<'a>(&'a self, mut state: MutexGuard<'a, State>) -> Result<(), MutexGuard<'a, State>> {
        let Some((turn, mut job)) = state.waiting.pop_front() else { return Err(state) };
        let mut codec = state.codecs.pop().unwrap_or_default();
        state.running += 1;
        drop(state);
        job.run(&mut codec);
        let mut state = lock(&self.state);
        state.running -= 1;
        state.codecs.push(codec);
        state.done.insert(turn, job);
        self.progress.notify_one();
        Ok(())
    }

    fn wait<'a>(&self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        self.progress.wait(state).unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Queue {
    threads: Threads,
    /// Started by the second job, so that a small file costs no thread.
    pool: Option<Pool>,
    shared: Arc<Shared>,
    /// The turns of the jobs that are out.
    turns: std::ops::Range<u64>,
    /// Whether a job has gone in since the last came out.
    was_fed: bool,
    /// Jobs that came back, for their buffers.
    pub spare: Vec<Job>,
}

impl Queue {
    pub fn new(threads: Threads) -> Self {
        Self {
            threads,
            pool: None,
            shared: Arc::default(),
            turns: 0..0,
            was_fed: false,
            spare: Vec::new(),
        }
    }

    /// A job whose input is to be filled with the frame that holds `plaintext`.
    pub fn expansion(&mut self, plaintext: std::ops::Range<u64>) -> Job {
        let mut job = self.spare.pop().unwrap_or_default();
        job.input.truncate(0);
        let task = Task::Expand { len: (plaintext.end - plaintext.start) as usize };
        Job { task, plaintext, failure: None, ..job }
    }

    pub fn push(&mut self, job: Job) {
        let is_worth_a_thread = !matches!(job.task, Task::Expand { len: ..SMALL_FRAME });
        lock(&self.shared.state).waiting.push_back((self.turns.end, job));
        self.turns.end += 1;
        self.was_fed = true;
        if self.turns.end > 1 && is_worth_a_thread {
            let memory = (2 * JOBS_PER_THREAD + 2) * FRAME_SIZE;
            let start = || Pool::new(self.threads.count(USEFUL) - 1, memory);
            let shared = self.shared.clone();
            self.pool
                .get_or_insert_with(start)
                .spawn(move || while shared.work(lock(&shared.state)).is_ok() {});
        }
    }

    /// The oldest job, if it is done, or if there is no room for another or `all` must come back.
    /// Rather than wait for it, the caller works.
    ///
    /// Short of `all`, one comes out for each that goes in, so that the others have work meanwhile.
    pub fn pop(&mut self, all: bool) -> Option<Job> {
        if !std::mem::take(&mut self.was_fed) && !all {
            return None;
        }
        let room = match self.pool.as_ref().map(Pool::workers) {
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
            state = match self.shared.work(state) {
                Ok(()) => lock(&self.shared.state),
                Err(state) => self.shared.wait(state),
            };
        }
    }
}

/// Everything is wiped before the caller goes on, which may be to end the process.
impl Drop for Queue {
    fn drop(&mut self) {
        let mut state = lock(&self.shared.state);
        state.waiting.clear();
        while state.running > 0 {
            state = self.shared.wait(state);
        }
        *state = State::default();
    }
}
