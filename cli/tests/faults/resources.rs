//! Limits on file size, threads and core dumps.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use rustix::process::{Resource, getrlimit};
use sivcrypt_tests::needs_ptrace;

use crate::fixture::{Fixture, SMALL, THREADED};
use crate::job::{FileSystem, Job, OUT};
use crate::sys;
use crate::tracer::{Action, Kind, trace, trace_failing};

#[needs_ptrace]
#[test]
fn a_file_size_limit_is_an_error_and_not_a_signal() {
    let fixture = Fixture::new(SMALL);
    for job in Job::ALL {
        for system in [FileSystem::Native, FileSystem::NoUnnamedFiles] {
            for size in [0, 10, 100_000, SMALL as u64 - 1] {
                let mut command = job.prepare(&fixture);
                sys::limit(&mut command, Resource::Fsize, Some(size));
                let run = trace(command, |call| system.refusal(call).unwrap_or(Action::Allow));
                run.assert_failure(1, "File too large");
                let aftermath = job.check(&fixture, &run, &format!("a limit of {size}"));
                assert!(!aftermath.published && aftermath.temporary_files == 0);
            }
        }
    }
}

#[needs_ptrace]
#[test]
fn work_goes_on_with_the_threads_that_can_be_had() {
    let fixture = Fixture::new(THREADED);
    for job in [Job::Encrypt, Job::DecryptOver] {
        for system in [FileSystem::Native, FileSystem::NoUnnamedFiles] {
            for allowed in 0..2 {
                let mut asked = 0;
                let run = trace(job.prepare(&fixture), |call| {
                    asked += usize::from(call.kind == Kind::NewThread);
                    match call.kind {
                        Kind::NewThread if asked > allowed => Action::Fail(libc::EAGAIN),
                        _ => system.refusal(call).unwrap_or(Action::Allow),
                    }
                });
                run.assert_success();
                assert!(asked > allowed);
                assert_eq!(job.check(&fixture, &run, "few threads").temporary_files, 0);
            }
        }
    }
}

#[needs_ptrace]
#[test]
fn argon2_and_batches_need_no_threads() {
    let fixture = Fixture::new(SMALL);
    fixture.write("words", "correct horse");
    fixture.write("other", "more");
    for arguments in [
        "encrypt -T3 --passphrase-file words --kdf-memory 1M plain other",
        "decrypt -T3 --passphrase-file words plain.siv other.siv --output-dir back",
    ] {
        trace_failing(fixture.sivcrypt(arguments), libc::EAGAIN, |call| {
            call.kind == Kind::NewThread
        })
        .assert_success();
    }
    assert!(fixture.read("back/plain") == fixture.plain);
    assert_eq!(fixture.read("back/other"), b"more");
}

/// Pins a known limit: with no thread to clean up, the temporary name stays.
#[needs_ptrace]
#[test]
fn a_signal_still_ends_a_run_that_has_no_threads() {
    let fixture = Fixture::new(SMALL);
    let run = trace(Job::Decrypt.prepare(&fixture), |call| match call.kind {
        Kind::NewThread => Action::Fail(libc::EAGAIN),
        Kind::Write => Action::Signal(libc::SIGTERM),
        _ => FileSystem::NoUnnamedFiles.refusal(call).unwrap_or(Action::Allow),
    });
    assert_eq!(run.status.signal(), Some(libc::SIGTERM));
    let aftermath = Job::Decrypt.check(&fixture, &run, "no threads");
    assert!(!aftermath.published && aftermath.temporary_files == 1);
}

#[test]
fn the_core_limit_is_zero() {
    let fixture = Fixture::new(SMALL);
    let mut command = fixture.sivcrypt("encrypt -k key");
    sys::limit(&mut command, Resource::Core, getrlimit(Resource::Core).maximum);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    // Output shows that it is at work.
    child.stdin.as_mut().unwrap().write_all(&fixture.plain).unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let limits = fs::read_to_string(format!("/proc/{}/limits", child.id())).unwrap();
    assert!(child.wait_with_output().unwrap().status.success());
    let line = limits.lines().find_map(|line| line.strip_prefix("Max core file size")).unwrap();
    assert_eq!(line.split_whitespace().next(), Some("0"));
}

/// A dump that goes to a program ignores the limit.
#[needs_ptrace]
#[test]
fn the_process_is_undumpable_before_it_reads_a_key() {
    let fixture = Fixture::new(SMALL);
    let mut command = fixture.sivcrypt("decrypt -k key sealed -c");
    command.stdout(File::create(fixture.path(OUT)).unwrap());
    sys::limit(&mut command, Resource::Core, getrlimit(Resource::Core).maximum);
    let run = trace(command, |call| match call.kind {
        Kind::Write => Action::Signal(libc::SIGQUIT),
        _ => Action::Allow,
    });
    assert_eq!((run.status.signal(), run.status.core_dumped()), (Some(libc::SIGQUIT), false));
    let mut before_key = run.calls.iter().take_while(|call| call.file != "key");
    assert!(before_key.any(|call| {
        call.kind == Kind::Control
            && call.arguments[..2] == [libc::PR_SET_DUMPABLE as u64, 0]
            && call.succeeded()
    }));
}
