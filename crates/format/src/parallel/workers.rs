//! The workers, and how one's failure stops them all.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

use super::batch::{BATCH_MEMORY, Batch};
use super::input::BatchInput;
use super::schedule::{Job, Link, Schedule, Task};
use crate::base::error::Error;
use crate::base::threads::{Pool, Threads, lock};
use crate::base::wiped_box::WipedBox;

/// Two for stitching, and one to go on with while a slower core catches up.
const BATCHES_PER_THREAD: usize = 3;

/// A batch, with the state that the stages keep for it.
pub(super) type Item<'a, S> = (&'a mut Batch, &'a mut S);

type Work<'a, S> = &'a (dyn Fn(Option<Item<S>>, Option<Item<S>>) + Sync);

/// A break ends the run early, with no error.
pub(super) type Delivered = Result<ControlFlow<()>, Error>;

/// What happens to each batch after it is read.
pub(super) struct Stages<'a, S> {
    /// Runs on many threads at once, on a batch that was linked and one that was just read.
    pub work: Work<'a, S>,
    /// If there is one, it runs in order between two rounds of `work`, and must be quick.
    pub link: Option<Link<'a, S>>,
    /// Runs last, in order.
    pub deliver: &'a mut (dyn FnMut(&mut Batch, &mut S) -> Delivered + Send),
    /// What they need for each thread, beside its batches.
    pub memory: usize,
}

struct Shared<'a, S> {
    schedule: Schedule<S>,
    link: Option<Link<'a, S>>,
    sleepers: usize,
    failure: Option<Error>,
}

struct Workers<'a, 'input, S, D> {
    input: &'a BatchInput<'input>,
    work: Work<'a, S>,
    deliver: Mutex<D>,
    shared: Mutex<Shared<'a, S>>,
    wake_up: Condvar,
    stopped: AtomicBool,
}

/// Passes all input through the stages, on the caller's thread and as many more as are worthwhile.
pub(super) fn run<'a, S: Default + Send>(
    input: &'a BatchInput,
    stages: Stages<'a, S>,
    threads: Threads,
) -> Result<(), Error> {
    let new_job = |owner| {
        input
            .new_batch()
            .map(|batch| WipedBox::new(Job { batch, state: S::default(), fault: None, owner }))
    };
    let mut jobs = vec![new_job(0)?];
    let pool =
        Pool::new(input.workers(threads) - 1, BATCHES_PER_THREAD * BATCH_MEMORY + stages.memory);
    let count = pool.workers();
    // Alone, a second batch serves only for stitching. Short of memory, fewer still work.
    let stitches = stages.link.is_some() && !input.may_block();
    let wanted = if count > 1 { count * BATCHES_PER_THREAD } else { 1 + usize::from(stitches) };
    jobs.extend((1..wanted).map_while(|number| new_job(number % count).ok()));

    let schedule = Schedule::new(jobs, input.may_block(), count == 1);
    let workers = Workers {
        input,
        work: stages.work,
        deliver: Mutex::new(stages.deliver),
        shared: Mutex::new(Shared { schedule, link: stages.link, sleepers: 0, failure: None }),
        wake_up: Condvar::new(),
        stopped: AtomicBool::new(false),
    };
    pool.on_each(|worker| workers.serve(worker));
    lock(&workers.shared).failure.take().map_or(Ok(()), Err)
}

/// The same, for work that needs no link.
pub(super) fn each<S: Default + Send>(
    input: &BatchInput,
    threads: Threads,
    work: impl Fn(&mut Batch, &mut S) + Sync,
    mut deliver: impl FnMut(&mut Batch, &mut S) -> Delivered + Send,
) -> Result<(), Error> {
    let work = |_: Option<Item<S>>, fresh: Option<Item<S>>| {
        fresh.into_iter().for_each(|(batch, state)| work(batch, state));
    };
    run(input, Stages { work: &work, link: None, deliver: &mut deliver, memory: 0 }, threads)
}

/// The first worker to leave, because all is done or by an error or a panic, ends the run.
struct StopOnExit<'c, 'a, 'input, S, D>(&'c Workers<'a, 'input, S, D>);

impl<S, D> Drop for StopOnExit<'_, '_, '_, S, D> {
    fn drop(&mut self) {
        let _shared = lock(&self.0.shared);
        self.0.stopped.store(true, Ordering::Relaxed);
        self.0.wake_up.notify_all();
    }
}

impl<S, D: FnMut(&mut Batch, &mut S) -> Delivered> Workers<'_, '_, S, D> {
    fn fill(&self, job: &mut Job<S>) {
        job.fault = self.input.fill(&mut job.batch, &self.stopped).err();
    }

    fn serve(&self, worker: usize) {
        let _stop = StopOnExit(self);
        let mut shared = lock(&self.shared);
        let mut read = None;
        while !self.stopped.load(Ordering::Relaxed) {
            let task = match read.take() {
                Some(job) => shared.schedule.after_read(worker, job),
                None => shared.schedule.next_task(worker),
            };
            let wakes = shared.sleepers > 0 && shared.schedule.wants_help(&task);
            let unlock = |shared| {
                drop(shared);
                if wakes {
                    self.wake_up.notify_one();
                }
            };
            match task {
                Task::Leave => break,
                Task::Wait => {
                    shared.sleepers += 1;
                    shared = self.wake_up.wait(shared).unwrap_or_else(PoisonError::into_inner);
                    shared.sleepers -= 1;
                }
                Task::Deliver(mut job) => {
                    unlock(shared);
                    let deliver =
                        |job: &mut Job<S>| lock(&self.deliver)(&mut job.batch, &mut job.state);
                    let result = job.fault.take().map_or_else(|| deliver(&mut job), Err);
                    shared = lock(&self.shared);
                    if !matches!(result, Ok(ControlFlow::Continue(()))) {
                        shared.failure = result.err();
                        break;
                    }
                    shared.schedule.add_delivered(job);
                }
                Task::Read(job) => {
                    unlock(shared);
                    self.fill(read.insert(job));
                    shared = lock(&self.shared);
                }
                Task::Work { mut linked, mut fresh } => {
                    unlock(shared);
                    fresh
                        .iter_mut()
                        .filter(|_| !self.input.may_block())
                        .for_each(|job| self.fill(job));
                    (self.work)(linked.as_deref_mut().map(item), fresh.as_deref_mut().map(item));
                    shared = lock(&self.shared);
                    let Shared { schedule, link, .. } = &mut *shared;
                    linked.into_iter().for_each(|job| schedule.add_finished(job));
                    if let Some(job) = fresh {
                        schedule.add_fresh(job, link);
                    }
                }
            }
        }
    }
}

fn item<S>(job: &mut Job<S>) -> Item<'_, S> {
    (&mut job.batch, &mut job.state)
}
