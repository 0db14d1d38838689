//! Each fault at each step of each job. A clean run says what the steps are.

use std::os::unix::process::ExitStatusExt;

use libc::{EINTR, EIO, ENOSPC, SIGKILL, SIGTERM, c_int};
use sivcrypt_tests::needs_ptrace;

use crate::fixture::{Fixture, SMALL, THREADED};
use crate::job::{Aftermath, FileSystem, Job, OUT};
use crate::tracer::{Action, Call, Kind, Run, STAGED, trace};

struct Sweep<'a> {
    fixture: &'a Fixture,
    job: Job,
    system: FileSystem,
    /// The calls of a clean run on files in the sandbox.
    steps: Vec<Call>,
}

/// One run, with a fault at one step.
struct Trial {
    run: Run,
    aftermath: Aftermath,
    case: String,
}

fn is_step(call: &Call) -> bool {
    // A close changes nothing that the next step could not see.
    !call.file.is_empty() && !call.file.starts_with('/') && call.kind != Kind::Close
}

fn moves_data(call: &Call) -> bool {
    matches!(call.kind, Kind::Read | Kind::Write | Kind::Copy)
}

impl<'a> Sweep<'a> {
    fn new(fixture: &'a Fixture, job: Job, system: FileSystem) -> Self {
        let mut sweep = Self { fixture, job, system, steps: Vec::new() };
        let clean = sweep.run(format!("{system:?}, no fault"), |_| None);
        clean.assert_untroubled();
        let has_unnamed = |call: &Call| call.is(Kind::OpenUnnamed, STAGED) && call.succeeded();
        assert_eq!(clean.run.calls.iter().any(has_unnamed), system == FileSystem::Native);
        sweep.steps = clean.run.calls.into_iter().filter(is_step).collect();
        sweep
    }

    fn run(&self, case: String, mut fault: impl FnMut(&Call) -> Option<Action>) -> Trial {
        let run = trace(self.job.prepare(self.fixture), |call| {
            // Nothing here cuts the power, so a real sync would only cost time.
            let usual = if call.kind == Kind::Sync { Action::Pretend } else { Action::Allow };
            fault(call).or(self.system.refusal(call)).unwrap_or(usual)
        });
        let aftermath = self.job.check(self.fixture, &run, &case);
        let case = format!("{:?}, {case}: {}: {}", self.job, run.status, run.stderr);
        Trial { run, aftermath, case }
    }

    /// Threads may change the order of calls, but not how many there are of a kind on a file.
    fn inject(&self, index: usize, action: Action) -> Trial {
        let step = &self.steps[index];
        let is_alike = |call: &Call| call.is(step.kind, &step.file);
        let wanted = self.steps[..=index].iter().filter(|call| is_alike(call)).count();
        let case =
            format!("{:?}, {action:?} at {:?} {wanted} of {}", self.system, step.kind, step.file);
        let mut seen = 0;
        let trial = self.run(case, |call| {
            seen += usize::from(is_alike(call));
            (is_alike(call) && seen == wanted).then_some(action)
        });
        assert!(seen >= wanted, "the fault never fired: {}", trial.case);
        trial
    }

    /// Returns the number of runs.
    fn each(&self, action: Action, at: fn(&Call) -> bool, judge: impl Fn(usize, Trial)) -> usize {
        let indices: Vec<_> =
            (0..self.steps.len()).filter(|&index| at(&self.steps[index])).collect();
        assert!(!indices.is_empty(), "{action:?} fits no step of {:?}", self.job);
        indices.iter().for_each(|&index| judge(index, self.inject(index, action)));
        indices.len()
    }

    fn errors(&self, error: c_int, at: fn(&Call) -> bool) -> usize {
        self.each(Action::Fail(error), at, |index, Trial { run, aftermath, case }| {
            let step = &self.steps[index];
            assert_eq!(aftermath.temporary_files, 0, "{case}");
            if run.status.success() {
                // A rename stands in for a hard link that is refused, with whatever error.
                let has_stand_in = step.kind == Kind::Link && self.system != FileSystem::Native;
                let is_vital = moves_data(step)
                    || step.gives_a_name() && !has_stand_in
                    || step.kind == Kind::Sync;
                assert!(!is_vital, "the error was swallowed: {case}");
            } else {
                assert_eq!(run.status.code(), Some(1), "{case}");
                assert!(run.stderr.contains(&format!("(os error {error})")), "no cause: {case}");
                // Only syncs come after a replacement, which cannot be undone.
                let is_replaced = self.steps[..index]
                    .iter()
                    .any(|call| call.is(Kind::Rename, OUT) && call.succeeded());
                assert!(!aftermath.published || is_replaced, "{case}");
            }
        })
    }

    fn interruptions(&self) -> usize {
        let can_wait = |call: &Call| {
            matches!(
                call.kind,
                Kind::Open | Kind::Lock | Kind::Read | Kind::Write | Kind::Sync | Kind::Poll
            )
        };
        self.each(Action::Fail(EINTR), can_wait, |_, trial| trial.assert_untroubled())
    }

    fn short_transfers(&self) -> usize {
        let always = self.run("every transfer short".into(), |call| {
            (is_step(call) && moves_data(call)).then_some(Action::Shorten(30_011))
        });
        always.assert_untroubled();
        assert!(always.run.calls.iter().any(|call| call.result == Some(30_011)));

        let can_be_shorter = |call: &Call| moves_data(call) && call.result > Some(1);
        1 + self.each(Action::Shorten(1), can_be_shorter, |index, trial| {
            let step = &self.steps[index];
            let is_short = |call: &Call| call.is(step.kind, &step.file) && call.result == Some(1);
            assert!(trial.run.calls.iter().any(is_short), "nothing was short: {}", trial.case);
            trial.assert_untroubled();
        })
    }

    /// The first of the calls in a row that end in the output having its name.
    fn publication(&self) -> usize {
        let names_output = |call: &Call| call.gives_a_name() && call.file == OUT;
        let last = self.steps.iter().rposition(names_output).unwrap();
        let is_other = |call: &Call| !names_output(call) && !call.is(Kind::Stat, OUT);
        let start = self.steps[..last].iter().rposition(is_other).unwrap();
        start + self.steps[start..].iter().position(names_output).unwrap()
    }

    fn terminations(&self) -> usize {
        self.each(Action::Signal(SIGTERM), is_step, |index, Trial { run, aftermath, case }| {
            assert_eq!(aftermath.temporary_files, 0, "{case}");
            let ended = run.status.signal() == Some(SIGTERM);
            if index < self.publication() {
                assert!(ended && !aftermath.published, "the signal was outrun: {case}");
            } else {
                assert!(ended || run.status.success(), "{case}");
            }
        })
    }

    /// Pins the known limit: nothing can clean up after SIGKILL while a temporary name exists.
    fn kills(&self) -> usize {
        self.each(Action::Signal(SIGKILL), is_step, |index, Trial { run, aftermath, case }| {
            assert_eq!(run.status.signal(), Some(SIGKILL), "{case}");
            let done = || self.steps[..index].iter().filter(|call| call.succeeded());
            let made = done().filter(|call| {
                matches!(call.kind, Kind::Open | Kind::Link) && call.file.ends_with(STAGED)
            });
            let gone = done().filter(|call| {
                matches!(call.kind, Kind::Rename | Kind::RenameUnlessTaken | Kind::Unlink)
            });
            assert_eq!(aftermath.temporary_files, made.count() - gone.count(), "{case}");
            if self.system == FileSystem::Native {
                let last_named = done().rfind(|call| call.gives_a_name());
                let is_replacing = last_named.is_some_and(|call| call.file.ends_with(STAGED));
                assert_eq!(aftermath.temporary_files, usize::from(is_replacing), "{case}");
            }
        })
    }

    fn everything(&self) {
        let needs_room = |call: &Call| {
            call.gives_a_name()
                || matches!(call.kind, Kind::Write | Kind::Copy | Kind::Sync)
                || matches!(call.kind, Kind::Open | Kind::OpenUnnamed)
                    && call.file.ends_with(STAGED)
        };
        let runs = self.errors(EIO, is_step)
            + self.errors(ENOSPC, needs_room)
            + self.interruptions()
            + self.short_transfers()
            + self.terminations()
            + self.kills();
        println!("{runs} faults: {:?} on {:?}", self.job, self.system);
    }
}

impl Trial {
    fn assert_untroubled(&self) {
        assert!(self.run.status.success() && self.run.stderr.is_empty(), "{}", self.case);
        assert_eq!(self.aftermath.temporary_files, 0, "{}", self.case);
    }
}

fn sweep(job: Job, systems: &[FileSystem]) {
    let fixture = Fixture::new(SMALL);
    systems.iter().for_each(|&system| Sweep::new(&fixture, job, system).everything());
}

const BOTH_PATHS: &[FileSystem] = &[FileSystem::Native, FileSystem::NoUnnamedFiles];

#[needs_ptrace]
#[test]
fn encrypting() {
    sweep(Job::Encrypt, BOTH_PATHS);
}

#[needs_ptrace]
#[test]
fn encrypting_over_an_old_file() {
    sweep(Job::EncryptOver, BOTH_PATHS);
}

#[needs_ptrace]
#[test]
fn decrypting() {
    sweep(Job::Decrypt, BOTH_PATHS);
}

#[needs_ptrace]
#[test]
fn decrypting_over_an_old_file() {
    sweep(Job::DecryptOver, BOTH_PATHS);
}

#[needs_ptrace]
#[test]
fn rekeying() {
    sweep(Job::Rekey, BOTH_PATHS);
}

#[needs_ptrace]
#[test]
fn advancing_a_seed() {
    sweep(Job::EncryptWithSeed, BOTH_PATHS);
}

#[needs_ptrace]
#[test]
fn decrypting_without_an_exclusive_rename() {
    sweep(Job::Decrypt, &[FileSystem::NoExclusiveRename, FileSystem::NoLinksEither]);
}

#[needs_ptrace]
#[test]
fn transfers_on_several_threads() {
    let fixture = Fixture::new(THREADED);
    for job in [Job::Encrypt, Job::DecryptOver] {
        let sweep = Sweep::new(&fixture, job, FileSystem::Native);
        let clean = sweep.run("no fault".into(), |_| None);
        assert!(clean.run.calls.iter().any(|call| call.kind == Kind::NewThread));
        let runs = sweep.errors(EIO, moves_data) + sweep.short_transfers();
        println!("{runs} faults: {job:?} on several threads");
    }
}

#[needs_ptrace]
#[test]
fn every_catchable_signal_removes_a_temporary_name() {
    use libc::*;
    let fixture = Fixture::new(SMALL);
    let sweep = Sweep::new(&fixture, Job::DecryptOver, FileSystem::NoUnnamedFiles);
    let write = sweep.steps.iter().position(|call| call.kind == Kind::Write).unwrap();
    let timers = [SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU];
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2].into_iter().chain(timers) {
        let Trial { run, aftermath, case } = sweep.inject(write, Action::Signal(signal));
        assert_eq!(run.status.signal(), Some(signal), "{case}");
        assert!(!aftermath.published && aftermath.temporary_files == 0, "{case}");
    }
}
