//! Who does what next. No worker waits for its turn: it leaves a finished batch here, and whoever
//! completes the oldest one passes on all that are then in order. So a slow core holds up the
//! others only once every buffer is full, and a worker with nothing to do sleeps.

use std::collections::{BTreeMap, VecDeque};

use super::batch::Batch;
use crate::base::error::Error;
use crate::base::wiped_box::WipedBox;

/// A batch on its way, with what the stages keep beside it.
pub(super) struct Job<S> {
    pub batch: Batch,
    pub state: S,
    /// A failed read. It is raised in order, so that what came before is still delivered.
    pub fault: Option<Error>,
    /// The worker in whose cache the bytes are.
    pub owner: usize,
}

pub(super) type Link<'a, S> = &'a mut (dyn FnMut(&mut Batch, &mut S) + Send);

type MaybeJob<S> = Option<WipedBox<Job<S>>>;

pub(super) enum Task<S> {
    Deliver(WipedBox<Job<S>>),
    /// From a stream, with no other batch in hand.
    Read(WipedBox<Job<S>>),
    /// Finishes a linked batch, or starts on a new one, or both.
    Work {
        linked: MaybeJob<S>,
        fresh: MaybeJob<S>,
    },
    Wait,
    Leave,
}

pub(super) struct Schedule<S> {
    free: Vec<WipedBox<Job<S>>>,
    capacity: usize,
    unlinked: BTreeMap<u64, WipedBox<Job<S>>>,
    next_to_link: u64,
    linked: VecDeque<WipedBox<Job<S>>>,
    finished: BTreeMap<u64, WipedBox<Job<S>>>,
    next_to_deliver: u64,
    /// Whether a read can wait for a producer, in which case it must hold no other batch.
    reads_block: bool,
    is_reading: bool,
    is_alone: bool,
    input_ended: bool,
}

impl<S> Schedule<S> {
    pub fn new(free: Vec<WipedBox<Job<S>>>, reads_block: bool, is_alone: bool) -> Self {
        Self {
            capacity: free.len(),
            free,
            unlinked: BTreeMap::new(),
            next_to_link: 0,
            linked: VecDeque::new(),
            finished: BTreeMap::new(),
            next_to_deliver: 0,
            reads_block,
            is_reading: false,
            is_alone,
            input_ended: false,
        }
    }

    /// Delivering comes first, since it is serial. A worker prefers the batches in its own cache.
    pub fn next_task(&mut self, worker: usize) -> Task<S> {
        if let Some(job) = self.finished.remove(&self.next_to_deliver) {
            return Task::Deliver(job);
        }
        let can_read = !self.input_ended && !self.free.is_empty() && !self.is_reading;
        // A read that waits leaves the linked batches to the other workers, if there are any.
        if can_read && self.reads_block && (!self.is_alone || self.linked.is_empty()) {
            self.is_reading = true;
            return Task::Read(self.take_free(worker));
        }
        let fresh = (can_read && !self.reads_block).then(|| self.take_free(worker));
        match (self.take_linked(worker, fresh.is_none()), fresh) {
            (None, None) if self.input_ended && self.free.len() == self.capacity => Task::Leave,
            (None, None) => Task::Wait,
            (linked, fresh) => Task::Work { linked, fresh },
        }
    }

    /// What comes after a [`Task::Read`].
    pub fn after_read(&mut self, worker: usize, job: WipedBox<Job<S>>) -> Task<S> {
        self.is_reading = false;
        self.input_ended |= job.batch.count == 0 || job.batch.ending.is_some();
        Task::Work { linked: self.take_linked(worker, true), fresh: Some(job) }
    }

    fn take_free(&mut self, worker: usize) -> WipedBox<Job<S>> {
        let own = self.free.iter().rposition(|job| job.owner == worker);
        let mut job = self.free.remove(own.unwrap_or(0));
        job.owner = worker;
        job
    }

    fn take_linked(&mut self, worker: usize, or_any: bool) -> MaybeJob<S> {
        let own = self.linked.iter().position(|job| job.owner == worker);
        self.linked.remove(own.or(or_any.then_some(0))?)
    }

    /// Whether to wake a sleeper, now that `task` is taken. Behind a slow output, that waits until
    /// there is a run of work, since a wake-up costs the one thread that delivers.
    pub fn wants_help(&self, task: &Task<S>) -> bool {
        let wanted = if matches!(task, Task::Deliver(_)) { self.capacity.div_ceil(2) } else { 1 };
        !self.linked.is_empty()
            || (!self.input_ended && !self.is_reading && self.free.len() >= wanted)
    }

    /// Takes a batch after its read. With `link`, it goes through that in order and comes back.
    pub fn add_fresh(&mut self, job: WipedBox<Job<S>>, link: &mut Option<Link<S>>) {
        self.input_ended |= job.batch.count == 0 || job.batch.ending.is_some();
        if job.batch.count == 0 && job.fault.is_none() {
            return self.free.push(job);
        }
        let Some(link) = link else { return self.add_finished(job) };
        self.unlinked.insert(job.batch.turn, job);
        while let Some(mut job) = self.unlinked.remove(&self.next_to_link) {
            let Job { batch, state, .. } = &mut *job;
            link(batch, state);
            self.linked.push_back(job);
            self.next_to_link += 1;
        }
    }

    pub fn add_finished(&mut self, job: WipedBox<Job<S>>) {
        self.finished.insert(job.batch.turn, job);
    }

    pub fn add_delivered(&mut self, job: WipedBox<Job<S>>) {
        self.next_to_deliver += 1;
        self.free.push(job);
    }
}
