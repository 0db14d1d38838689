//! Doing many jobs: small files side by side, large ones each on all cores, reports in order.

pub mod outcome;
mod reporter;
mod saver;
pub mod summary;

use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use sivcrypt_ops::{Failure, Status};

use crate::plan::inputs::Plan;
use crate::plan::job::Job;
use crate::platform::process;
use crate::ui;
use outcome::Outcome;
use reporter::Reporter;
use saver::Saver;

/// Below this, a file gains little from threads of its own.
const SMALL_FILE: u64 = 8 << 20;
const STACK: usize = 1 << 20;
const MOST_THREADS_UNASKED: usize = 16;
const MOST_THREADS: usize = 256;

/// An input, an output, their folders, and what a commit opens.
const DESCRIPTORS_OF_A_JOB: usize = 6;
/// Those that we inherit, and those of the signal thread.
const OTHER_DESCRIPTORS: usize = 24;

/// Calls `work` with each job's index and the threads that it may use, commits what it wrote, and
/// returns the worst status.
pub fn each_job(
    plan: &Plan,
    threads: usize,
    work: impl Fn(usize, usize) -> Result<Outcome, Failure> + Sync,
) -> Status {
    each_write(plan, threads, false, work)
}

/// Ends a run whose jobs have all been dropped.
pub fn nothing(plan: &Plan, json: bool) -> Status {
    Reporter::new(plan, json).finish()
}

/// Like [`each_job`], and with `json` it prints what each job did, once that is committed.
pub fn each_write(
    plan: &Plan,
    threads: usize,
    json: bool,
    work: impl Fn(usize, usize) -> Result<Outcome, Failure> + Sync,
) -> Status {
    let reporter = Reporter::new(plan, json);
    let perform = |index: usize, threads, saver: &Saver| {
        if !reporter.has_stopped() {
            let outcome = work(index, threads).unwrap_or_else(Outcome::from);
            saver.add(index, outcome, plan.jobs[index].size.unwrap_or(0));
        }
    };
    let is_small = |job: &Job| job.size.is_some_and(|size| size < SMALL_FILE);
    // A large file between small ones does not end their sharing of syncs.
    let (workers, saver) = match plan.jobs.len() {
        0 | 1 => (1, Saver::new(&reporter, 0)),
        jobs => {
            let (workers, spare) = divide_descriptors(threads, jobs);
            (workers, Saver::new(&reporter, spare))
        }
    };
    let mut start = 0;
    for group in plan.jobs.chunk_by(|a, b| is_small(a) && is_small(b)) {
        match group.len() {
            1 => perform(start, threads, &saver),
            len => side_by_side(start..start + len, workers, |index| perform(index, 1, &saver)),
        }
        start += group.len();
    }
    saver.finish();
    ui::progress::finish();
    reporter.finish()
}

/// Returns how many jobs can run at once, and the descriptors that are then to spare.
fn divide_descriptors(threads: usize, jobs: usize) -> (usize, usize) {
    let workers = match threads {
        0 => thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS_UNASKED),
        chosen => chosen.min(MOST_THREADS),
    };
    let workers = workers.min(jobs);
    let wanted = OTHER_DESCRIPTORS + workers * DESCRIPTORS_OF_A_JOB + saver::descriptors_for(jobs);
    let free =
        (process::allow_descriptors(wanted as u64) as usize).saturating_sub(OTHER_DESCRIPTORS);
    let workers = workers.min(free / DESCRIPTORS_OF_A_JOB).max(1);
    (workers, free.saturating_sub(workers * DESCRIPTORS_OF_A_JOB))
}

/// On plain threads, since a job may wait for another's Argon2 run, which needs a rayon pool.
fn side_by_side(indices: Range<usize>, threads: usize, perform: impl Fn(usize) + Sync) {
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
