//! Seeds that cannot advance, and runs that share one.

use std::collections::BTreeSet;
use std::sync::Barrier;
use std::thread;

use libc::{EACCES, EBUSY, ENOSPC, EROFS};
use sivcrypt_format::Seed;
use sivcrypt_tests::needs_ptrace;

use crate::fixture::{Fixture, SEED};
use crate::job::{Job, OUT};
use crate::tracer::{Action, Call, Kind, trace, trace_failing};

fn writes_beside_seed(call: &Call) -> bool {
    let flags = call.arguments[if call.number == libc::SYS_open { 1 } else { 2 }] as i32;
    matches!(call.kind, Kind::Open | Kind::OpenUnnamed)
        && call.file.starts_with("device/")
        && flags & libc::O_ACCMODE != libc::O_RDONLY
}

#[needs_ptrace]
#[test]
fn a_seed_on_read_only_storage_warns_and_works() {
    let fixture = Fixture::new(100);
    let run = trace_failing(Job::EncryptWithSeed.prepare(&fixture), EROFS, writes_beside_seed);
    run.assert_success();
    assert!(
        run.stderr.starts_with("warning:") && run.stderr.contains("read-only"),
        "{}",
        run.stderr
    );
    assert!(fixture.holds_plain(&fixture.read(OUT), "key"));
    assert_eq!(fixture.read(SEED), fixture.seed);
}

#[needs_ptrace]
#[test]
fn any_other_seed_that_cannot_advance_stops_the_run_with_a_fitting_hint() {
    let fixture = Fixture::new(100);
    let replaces_seed: fn(&Call) -> bool = |call| call.is(Kind::Rename, SEED);
    for (error, at, hint) in [
        (EACCES, writes_beside_seed as fn(&Call) -> bool, Some("must be writable")),
        (ENOSPC, writes_beside_seed, None),
        (EBUSY, replaces_seed, Some("mount its folder")),
    ] {
        let run = trace_failing(Job::EncryptWithSeed.prepare(&fixture), error, at);
        run.assert_failure(1, "cannot advance the seed");
        assert_eq!(run.stderr.contains(hint.unwrap_or("hint")), hint.is_some(), "{}", run.stderr);
        assert_eq!(fixture.new_files(), [""; 0]);
        assert_eq!(fixture.read(SEED), fixture.seed);
    }
}

#[needs_ptrace]
#[test]
fn runs_side_by_side_never_share_a_seed() {
    const RUNS: usize = 16;
    let fixture = Fixture::new(100);
    // All have opened the first seed before any takes the lock.
    let all_open = Barrier::new(RUNS);
    let seed_read_by = |index| {
        let arguments = format!("encrypt -k key --seed-file {SEED} plain -o {index}");
        let (mut has_waited, mut seed) = (false, None);
        let run = trace(fixture.sivcrypt(&arguments), |call| {
            if call.is(Kind::Lock, SEED) && !std::mem::replace(&mut has_waited, true) {
                all_open.wait();
            } else if call.is(Kind::Read, SEED) {
                seed = Some(fixture.read(SEED));
            }
            Action::Allow
        });
        run.assert_success();
        assert!(has_waited);
        seed.unwrap()
    };
    let mut seeds: BTreeSet<_> = thread::scope(|scope| {
        let runs: Vec<_> =
            (0..RUNS).map(|index| scope.spawn(move || seed_read_by(index))).collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    });
    seeds.insert(fixture.read(SEED));
    assert_eq!(seeds.len(), RUNS + 1);
    assert!(seeds.iter().all(|seed| Seed::parse(seed).is_ok()));
    assert_eq!(fixture.new_files().len(), RUNS);
}
