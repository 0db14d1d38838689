//! Running many jobs: small files side by side, large ones each on all cores, reports in order.

use std::collections::BTreeMap;
use std::io::Write;
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use crate::failure::{Attempt, Failure, Status};
use crate::plan::{Job, Plan};
use crate::{output, ui};

/// Below this, a file gains little from threads of its own.
const SMALL_FILE: u64 = 8 << 20;
const STACK: usize = 1 << 20;
const MOST_THREADS: usize = 16;

/// What one job has to say.
#[derive(Default)]
pub struct Outcome {
    /// For stdout.
    pub report: Option<String>,
    /// For a terminal.
    pub note: Option<String>,
    pub failure: Option<Failure>,
}

impl Outcome {
    /// The note is built only if somebody will read it.
    pub fn noting(note: impl FnOnce() -> String) -> Self {
        Self { note: ui::is_watched().then(note), ..Self::default() }
    }
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }
}

struct Reporter {
    next: usize,
    waiting: BTreeMap<usize, Outcome>,
    status: Status,
    /// Once stdout has failed, there is no point in going on.
    stopped: bool,
}

impl Reporter {
    fn add(&mut self, index: usize, outcome: Outcome) {
        self.waiting.insert(index, outcome);
        while let Some(outcome) = self.waiting.remove(&self.next).filter(|_| !self.stopped) {
            self.next += 1;
            let print = |text: String| {
                ui::progress::suspend(|| {
                    output::stdout()?.write_all(text.as_bytes()).or_cannot("write", output::STDOUT)
                })
            };
            let unprinted = outcome.report.and_then(|text| print(text).err());
            self.stopped = unprinted.is_some();
            outcome.note.into_iter().for_each(ui::tell);
            for failure in outcome.failure.iter().chain(&unprinted) {
                self.status = self.status.max(ui::report(failure));
            }
        }
    }
}

/// Calls `work` with each job's index and the threads that it may use, and returns the worst status.
pub fn run(
    plan: &Plan,
    threads: usize,
    work: impl Fn(usize, usize) -> Result<Outcome, Failure> + Sync,
) -> Status {
    let reporter = Mutex::new(Reporter {
        next: 0,
        waiting: BTreeMap::new(),
        status: plan.status,
        stopped: false,
    });
    let reporter = || reporter.lock().unwrap_or_else(PoisonError::into_inner);
    let perform = |index, threads| {
        if !reporter().stopped {
            let outcome = work(index, threads).unwrap_or_else(Outcome::from);
            reporter().add(index, outcome);
        }
    };
    let is_small = |job: &Job| job.size.is_some_and(|size| size < SMALL_FILE);
    let mut start = 0;
    for group in plan.jobs.chunk_by(|a, b| is_small(a) && is_small(b)) {
        match group.len() {
            1 => perform(start, threads),
            len => side_by_side(start..start + len, threads, |index| perform(index, 1)),
        }
        start += group.len();
    }
    ui::progress::finish();
    reporter().status
}

/// On plain threads, since a job may wait for another's Argon2 run, which needs a rayon pool.
fn side_by_side(indices: Range<usize>, threads: usize, perform: impl Fn(usize) + Sync) {
    let threads = match threads {
        0 => thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS),
        chosen => chosen.min(256),
    };
    let next = AtomicUsize::new(indices.start);
    let drain = || {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&index| index < indices.end)
            .for_each(&perform)
    };
    thread::scope(|scope| {
        for running in 1..threads.min(indices.len()) {
            // Each thread needs its buffers too, so stop while there is still room for those.
            let room = std::hint::black_box(&mut Vec::<u8>::new())
                .try_reserve_exact((running + 2) * STACK)
                .is_ok();
            if !room || thread::Builder::new().stack_size(STACK).spawn_scoped(scope, drain).is_err()
            {
                break;
            }
        }
        drain();
    });
}
