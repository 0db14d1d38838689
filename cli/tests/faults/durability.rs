//! What reaches stable storage, in which order, and what happens when it does not.

use std::fs::{self, File};

use libc::{EACCES, EDQUOT, EINVAL, EIO, ENOSPC, ENOSYS, EOPNOTSUPP, EXDEV};
use sivcrypt_tests::needs_ptrace;

use crate::fixture::{Fixture, SMALL};
use crate::job::{FileSystem, Job, OUT};
use crate::tracer::{Action, Call, Kind, STAGED, trace, trace_failing};

/// Past the first step of write-back.
const LARGE: usize = 9 << 20;

#[needs_ptrace]
#[test]
fn the_file_is_synced_then_named_then_synced_again_with_its_folder() {
    let fixture = Fixture::new(SMALL);
    for job in Job::ALL {
        for system in [FileSystem::Native, FileSystem::NoUnnamedFiles] {
            let run =
                trace(job.prepare(&fixture), |call| system.refusal(call).unwrap_or(Action::Allow));
            run.assert_success();
            job.check(&fixture, &run, "no fault");
            let last = |is_it: fn(&Call) -> bool| {
                run.calls.iter().rposition(|call| call.succeeded() && is_it(call)).unwrap()
            };
            let order = [
                last(|call| matches!(call.kind, Kind::Write | Kind::Copy)),
                run.calls.iter().position(|call| call.is(Kind::Sync, STAGED)).unwrap(),
                last(|call| call.gives_a_name() && call.file == OUT),
                last(|call| call.is(Kind::Sync, STAGED)),
                last(|call| call.is(Kind::Sync, ".")),
            ];
            assert!(order.is_sorted(), "{job:?} on {system:?}: {order:?}");
        }
    }
}

#[needs_ptrace]
#[test]
fn a_file_that_appears_during_the_run_is_kept() {
    use FileSystem::*;
    let fixture = Fixture::new(SMALL);
    for system in [Native, NoUnnamedFiles, NoExclusiveRename, NoLinksEither] {
        let run = trace(Job::Decrypt.prepare(&fixture), |call| {
            if call.is(Kind::Sync, STAGED) {
                fixture.write(OUT, "newcomer");
            }
            system.refusal(call).unwrap_or(Action::Allow)
        });
        run.assert_failure(1, "already exists");
        assert_eq!(fixture.read(OUT), b"newcomer");
        assert_eq!(fixture.new_files(), [OUT]);
    }
}

#[needs_ptrace]
#[test]
fn a_failed_sync_of_redirected_stdout_is_reported() {
    let fixture = Fixture::new(SMALL);
    let mut command = fixture.sivcrypt("encrypt -k key plain -c");
    command.stdout(File::create(fixture.path(OUT)).unwrap());
    trace_failing(command, EIO, |call| call.is(Kind::Sync, "<stdout>"))
        .assert_failure(1, "cannot sync");
}

/// As on NFS, which keeps writes back until then, and on rclone, which does so even after a sync.
#[needs_ptrace]
#[test]
fn an_error_that_comes_at_close_is_reported_with_or_without_a_sync() {
    let fixture = Fixture::new(SMALL);
    for (job, flag) in Job::ALL.into_iter().flat_map(|job| [(job, "-q"), (job, "--no-sync")]) {
        let mut command = job.prepare(&fixture);
        command.arg(flag);
        let run = trace_failing(command, EDQUOT, |call| call.is(Kind::Close, STAGED));
        run.assert_failure(1, "quota");
        assert!(!job.check(&fixture, &run, "a failed close").published);
    }
}

/// Patched files are closed and opened again, as the work moves from one night to another.
#[needs_ptrace]
#[test]
fn an_error_at_the_first_close_of_a_patched_file_is_reported() {
    let fixture = Fixture::new(SMALL);
    fs::create_dir(fixture.path("tree")).unwrap();
    for len in [SMALL / 2, SMALL] {
        ["tree/a", "tree/b"].iter().for_each(|name| fixture.write(name, &fixture.sealed[..len]));
        fixture.run("pack -k key tree --snapshot state --output-dir nights");
    }
    let (mut written, mut closes) = (None, 0);
    let run = trace_failing(fixture.sivcrypt("unpack -T1 -k key nights -C out"), EDQUOT, |call| {
        if call.kind == Kind::Write {
            written = Some(call.file.clone());
        }
        let is_close = written.as_ref().is_some_and(|file| call.is(Kind::Close, file));
        closes += u32::from(is_close);
        is_close && closes == 1
    });
    run.assert_failure(1, "quota");
    assert!(!fixture.path("out/tree/a").exists());
}

#[needs_ptrace]
#[test]
fn a_folder_that_cannot_be_synced_by_itself_still_takes_output() {
    let fixture = Fixture::new(SMALL);
    let job = Job::Encrypt;
    let run = trace_failing(job.prepare(&fixture), EINVAL, |call| call.is(Kind::Sync, "."));
    run.assert_success();
    job.check(&fixture, &run, "no sync for folders");

    let run = trace(job.prepare(&fixture), |call| match call.kind {
        Kind::Open if call.file == "." => Action::Fail(EACCES),
        Kind::SyncFileSystem => Action::Pretend,
        _ => Action::Allow,
    });
    run.assert_success();
    job.check(&fixture, &run, "a drop box");
    assert!(
        run.did_in_order(&[(Kind::Link, OUT), (Kind::SyncFileSystem, STAGED)], run.calls.len())
    );
}

/// Before Linux 6.10, that is all an ordinary user can do.
#[needs_ptrace]
#[test]
fn an_unnamed_file_can_get_its_name_through_proc() {
    let fixture = Fixture::new(SMALL);
    for job in Job::ALL {
        let run = trace_failing(job.prepare(&fixture), libc::ENOENT, |call| {
            call.kind == Kind::Link && call.arguments[4] as i32 == libc::AT_EMPTY_PATH
        });
        run.assert_success();
        job.check(&fixture, &run, "no direct link");
    }
}

#[needs_ptrace]
#[test]
fn write_back_starts_early_and_its_errors_count() {
    let fixture = Fixture::new(LARGE);
    let is_write_back = |call: &Call| call.is(Kind::WriteBack, STAGED);
    for job in [Job::Encrypt, Job::DecryptOver] {
        let run = trace(job.prepare(&fixture), |_| Action::Allow);
        run.assert_success();
        let steps = [Kind::WriteBack, Kind::Write, Kind::Sync].map(|kind| (kind, STAGED));
        assert!(run.did_in_order(&steps, run.calls.len()));

        for error in [EIO, ENOSPC] {
            let run = trace_failing(job.prepare(&fixture), error, is_write_back);
            run.assert_failure(1, &format!("os error {error}"));
            assert!(!job.check(&fixture, &run, "failed write-back").published);
        }
        for error in [ENOSYS, EOPNOTSUPP, libc::EINTR] {
            let run = trace_failing(job.prepare(&fixture), error, is_write_back);
            run.assert_success();
            job.check(&fixture, &run, "no write-back");
        }
    }
}

/// The kernel reports a disk error once, so the final sync would not repeat it.
#[needs_ptrace]
#[test]
fn an_error_in_the_wait_for_old_pages_counts() {
    let fixture = Fixture::new(0);
    File::create(fixture.path("zeros")).unwrap().set_len(100 << 20).unwrap();
    let run = trace(fixture.sivcrypt("encrypt -k key zeros -o out"), |call| match call.kind {
        Kind::WriteBack if call.arguments[3] as u32 == libc::SYNC_FILE_RANGE_WAIT_BEFORE => {
            Action::Fail(EIO)
        }
        Kind::WriteBack => Action::Pretend,
        _ => Action::Allow,
    });
    run.assert_failure(1, "Input/output error");
    assert_eq!(run.count_failures(Kind::WriteBack, EIO), 1);
    assert!(!fs::exists(fixture.path(OUT)).unwrap());
}

#[needs_ptrace]
#[test]
fn rekey_copies_in_the_kernel_where_it_can() {
    let fixture = Fixture::new(SMALL);
    let rekey = || {
        let mut command = Job::Rekey.prepare(&fixture);
        command.arg("--keep-payload");
        command
    };
    let run = trace(rekey(), |_| Action::Allow);
    run.assert_success();
    assert!(run.bytes_moved(Kind::Copy, STAGED) > SMALL as u64);
    assert!(run.bytes_moved(Kind::Write, STAGED) < 1000);

    for error in [ENOSYS, EXDEV, EOPNOTSUPP] {
        let run = trace_failing(rekey(), error, |call| call.kind == Kind::Copy);
        run.assert_success();
        Job::Rekey.check(&fixture, &run, "no kernel copy");
    }
}
