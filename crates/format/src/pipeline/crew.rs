//! The workers, and how one's failure stops them all.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::Feed;
use super::batch::Batch;
use super::schedule::{Hand, Link, Schedule, Task};
use super::threads::{self, BATCHES_PER_THREAD, Threads};
use crate::Error;

/// A batch, with the state that the stages keep for it.
pub(super) type Item<'a, S> = (&'a mut Batch, &'a mut S);

type Work<'a, S> = &'a (dyn Fn(Option<Item<S>>, Option<Item<S>>) + Sync);

/// What happens to each batch after it is read.
pub(super) struct Stages<'a, S> {
    /// Runs on many threads at once, on a batch that was linked and one that was just read.
    pub work: Work<'a, S>,
    /// If there is one, it runs in order between two rounds of `work`, and must be quick.
    pub link: Option<Link<'a, S>>,
    /// Runs last, in order.
    pub deliver: &'a mut (dyn FnMut(&mut Batch, &mut S) -> Result<(), Error> + Send),
}

/// A panic stops the run and is passed on, so what it left behind is never used.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Shared<'a, S> {
    schedule: Schedule<S>,
    link: Option<Link<'a, S>>,
    sleepers: usize,
    failure: Option<Error>,
}

struct Crew<'a, 'input, S, D> {
    feed: &'a Feed<'input>,
    work: Work<'a, S>,
    deliver: Mutex<D>,
    shared: Mutex<Shared<'a, S>>,
    wake_up: Condvar,
    stopped: AtomicBool,
}

/// Feeds all input through the stages, on the caller's thread and as many more as are worthwhile.
pub(super) fn run<'a, S: Default + Send>(
    feed: &'a Feed,
    stages: Stages<'a, S>,
    threads: Threads,
) -> Result<(), Error> {
    let new_hand = |owner| {
        feed.new_batch()
            .map(|batch| Box::new(Hand { batch, state: S::default(), fault: None, owner }))
    };
    let mut hands = vec![new_hand(0)?];
    let pool = threads::pool(feed.workers(threads) - 1);
    let workers = pool.as_ref().map_or(0, |pool| pool.current_num_threads()) + 1;
    // Alone, a second batch serves only for stitching. Short of memory, fewer still work.
    let stitches = stages.link.is_some() && !feed.may_block();
    let wanted = if workers > 1 { workers * BATCHES_PER_THREAD } else { 1 + usize::from(stitches) };
    hands.extend((1..wanted).map_while(|number| new_hand(number % workers).ok()));

    let schedule = Schedule::new(hands, feed.may_block());
    let crew = Crew {
        feed,
        work: stages.work,
        deliver: Mutex::new(stages.deliver),
        shared: Mutex::new(Shared { schedule, link: stages.link, sleepers: 0, failure: None }),
        wake_up: Condvar::new(),
        stopped: AtomicBool::new(false),
    };
    match pool {
        None => crew.serve(0),
        Some(pool) => pool.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, context| crew.serve(context.index() + 1));
            crew.serve(0);
        }),
    }
    lock(&crew.shared).failure.take().map_or(Ok(()), Err)
}

/// The first worker to leave, because all is done or by an error or a panic, ends the run.
struct Dismissal<'c, 'a, 'input, S, D>(&'c Crew<'a, 'input, S, D>);

impl<S, D> Drop for Dismissal<'_, '_, '_, S, D> {
    fn drop(&mut self) {
        let _shared = lock(&self.0.shared);
        self.0.stopped.store(true, Ordering::Relaxed);
        self.0.wake_up.notify_all();
    }
}

impl<S, D: FnMut(&mut Batch, &mut S) -> Result<(), Error>> Crew<'_, '_, S, D> {
    fn serve(&self, worker: usize) {
        let _dismissal = Dismissal(self);
        let mut shared = lock(&self.shared);
        while !self.stopped.load(Ordering::Relaxed) {
            let task = shared.schedule.next_task(worker);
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
                Task::Deliver(mut hand) => {
                    unlock(shared);
                    let deliver =
                        |hand: &mut Hand<S>| lock(&self.deliver)(&mut hand.batch, &mut hand.state);
                    let result = hand.fault.take().map_or_else(|| deliver(&mut hand), Err);
                    shared = lock(&self.shared);
                    if let Err(error) = result {
                        shared.failure = Some(error);
                        break;
                    }
                    shared.schedule.add_delivered(hand);
                }
                Task::Work { mut linked, mut fresh } => {
                    unlock(shared);
                    if let Some(hand) = &mut fresh {
                        hand.owner = worker;
                        hand.fault = self.feed.fill(&mut hand.batch, &self.stopped).err();
                    }
                    (self.work)(linked.as_deref_mut().map(item), fresh.as_deref_mut().map(item));
                    shared = lock(&self.shared);
                    let Shared { schedule, link, .. } = &mut *shared;
                    linked.into_iter().for_each(|hand| schedule.add_finished(hand));
                    if let Some(hand) = fresh {
                        schedule.add_fresh(hand, link);
                    }
                }
            }
        }
    }
}

fn item<S>(hand: &mut Hand<S>) -> Item<'_, S> {
    (&mut hand.batch, &mut hand.state)
}
