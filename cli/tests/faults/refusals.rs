//! File systems that refuse one step. `make disks` has the real ones.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use libc::{EACCES, EBADF, EINVAL, ENOLCK, EPERM};
use sivcrypt_tests::needs_ptrace;

use crate::fixture::Fixture;
use crate::job::{Job, OUT};
use crate::tracer::{Action, Kind, STAGED, trace, trace_failing};

#[needs_ptrace]
#[test]
fn rekey_does_without_a_mode_or_times_and_says_so() {
    let fixture = Fixture::new(100);
    let command = Job::Rekey.prepare(&fixture);
    fs::set_permissions(fixture.path(OUT), fs::Permissions::from_mode(0o644)).unwrap();
    let run = trace_failing(command, EPERM, |call| call.kind == Kind::SetAttribute);
    run.assert_success();
    Job::Rekey.check(&fixture, &run, "no attributes");
    assert!(run.stderr.contains("keep the mode") && run.stderr.contains("keep the modification"));
}

#[needs_ptrace]
#[test]
fn where_nothing_syncs_the_hint_says_what_to_do() {
    let fixture = Fixture::new(100);
    for job in Job::ALL {
        let run = trace_failing(job.prepare(&fixture), EINVAL, |call| call.kind == Kind::Sync);
        run.assert_failure(
            1,
            if job == Job::EncryptWithSeed { "keep the seed" } else { "--no-sync" },
        );
        assert!(!job.check(&fixture, &run, "no sync").published);
    }
}

#[needs_ptrace]
#[test]
fn the_folder_is_locked_where_the_file_cannot_be() {
    let fixture = Fixture::new(100);
    for (job, folder) in [(Job::Rekey, "."), (Job::EncryptWithSeed, "device")] {
        for error in [EBADF, ENOLCK] {
            let run = trace_failing(job.prepare(&fixture), error, |call| {
                call.kind == Kind::Lock && call.file != folder
            });
            run.assert_success();
            job.check(&fixture, &run, "no lock");
            assert!(run.did_in_order(&[(Kind::Lock, folder)], run.calls.len()));
        }
    }
}

/// As SMB does when another program has the old file open.
#[needs_ptrace]
#[test]
fn the_last_copy_stays_when_a_rename_removes_the_old_file_and_fails() {
    let fixture = Fixture::new(100);
    for (job, key) in [(Job::Rekey, "new.key"), (Job::EncryptOver, "key")] {
        for refusals in [1, 2] {
            let mut seen = 0;
            let run = trace(job.prepare(&fixture), |call| {
                seen += usize::from(call.is(Kind::Rename, OUT));
                if !call.is(Kind::Rename, OUT) || seen > refusals {
                    return Action::Allow;
                }
                let _ = fs::remove_file(fixture.path(OUT));
                Action::Fail(EACCES)
            });
            let [left] = &fixture.new_files()[..] else { panic!("{:?}", fixture.new_files()) };
            assert!(fixture.holds_plain(&fixture.read(left), key));
            match refusals {
                1 => assert!(run.status.success() && left == OUT),
                _ => run.assert_failure(1, left),
            }
        }
    }
}

/// rclone takes the close of any copy of a descriptor for the end of the file.
#[needs_ptrace]
#[test]
fn no_copy_of_an_output_is_closed_before_its_last_write() {
    let fixture = Fixture::new(100);
    for (options, file) in [("-c", "<stdout>"), ("-c -a", "<stdout>"), ("-o out --no-sync", STAGED)]
    {
        let mut command = fixture.sivcrypt(&format!("encrypt -k key plain {options}"));
        command.stdout(fs::File::create(fixture.path("stdout")).unwrap());
        let run = trace(command, |_| Action::Allow);
        run.assert_success();
        let last_write = run.calls.iter().rposition(|call| call.is(Kind::Write, file));
        assert!(run.calls.iter().position(|call| call.is(Kind::Close, file)) > last_write);
    }
}
