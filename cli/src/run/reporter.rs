//! Printing the jobs' outcomes in their order, whichever ends first.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use sivcrypt_ops::Status;

use super::outcome::Outcome;
use super::summary::{self, Effect, Totals};
use crate::plan::inputs::Plan;
use crate::{stdio, ui};

pub struct Reporter<'a> {
    plan: &'a Plan,
    /// Whether to print each job's effect as JSON.
    json: bool,
    state: Mutex<State>,
}

struct State {
    next: usize,
    waiting: BTreeMap<usize, Outcome>,
    status: Status,
    stopped: bool,
    totals: Totals,
}

impl<'a> Reporter<'a> {
    pub fn new(plan: &'a Plan, json: bool) -> Self {
        let (waiting, totals) = Default::default();
        let mut state = State { next: 0, waiting, status: plan.status, stopped: false, totals };
        // Their failures have been shown.
        for (origin, failure) in &plan.dropped {
            let effect = Effect::default();
            state.totals.add(&effect, true);
            state.print(json.then(|| summary::json_line(origin, &effect, Some(failure))));
        }
        Self { plan, json, state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Once stdout has failed, there is no point in going on.
    pub fn has_stopped(&self) -> bool {
        self.state().stopped
    }

    /// Shows the totals, and returns the worst status.
    pub fn finish(&self) -> Status {
        let state = self.state();
        state.totals.line().filter(|_| !state.stopped).into_iter().for_each(ui::tell);
        state.status
    }

    pub fn add(&self, index: usize, outcome: Outcome) {
        let state = &mut *self.state();
        state.waiting.insert(index, outcome);
        while let Some(outcome) = state.waiting.remove(&state.next).filter(|_| !state.stopped) {
            let (origin, failure) = (&self.plan.jobs[state.next].origin, outcome.failure.as_ref());
            state.next += 1;
            state.totals.add(&outcome.effect, failure.is_some());
            let json = self.json.then(|| summary::json_line(origin, &outcome.effect, failure));
            state.print(json.or(outcome.report));
            outcome.note.into_iter().for_each(ui::tell);
            state.status = failure.map(ui::report).into_iter().fold(state.status, Status::max);
        }
    }
}

impl State {
    fn print(&mut self, text: Option<String>) {
        if let Some(text) = text.filter(|_| !self.stopped)
            && let Err(failure) = ui::progress::suspend(|| stdio::print(text))
        {
            (self.stopped, self.status) = (true, self.status.max(ui::report(&failure)));
        }
    }
}
