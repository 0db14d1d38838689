//! Pipes that do not block, fail, or stay idle.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::sync::mpsc;
use std::thread;

use libc::{EAGAIN, EINTR, EIO, ENOSPC};
use sivcrypt_tests::needs_ptrace;

use crate::fixture::{Fixture, SEGMENT, SMALL, THREADED};
use crate::job::{FileSystem, OUT};
use crate::tracer::{Action, Call, Kind, Run, STAGED, trace, trace_failing};

const STDIN: &str = "<stdin>";
const STDOUT: &str = "<stdout>";

/// Runs the command between two pipes, and returns what came out.
fn between_pipes(
    mut command: Command,
    input: &[u8],
    decide: impl FnMut(&Call) -> Action,
) -> (Run, Vec<u8>) {
    let ((stdin, mut feed), (mut drain, stdout)) = (io::pipe().unwrap(), io::pipe().unwrap());
    command.stdin(stdin).stdout(stdout);
    thread::scope(|scope| {
        // A run that fails stops reading.
        scope.spawn(move || drop(feed.write_all(input)));
        let output = scope.spawn(move || {
            let mut output = Vec::new();
            drain.read_to_end(&mut output).map(|_| output).unwrap()
        });
        (trace(command, decide), output.join().unwrap())
    })
}

fn stop_blocking(pipe: impl AsFd) {
    rustix::io::ioctl_fionbio(pipe, true).unwrap();
}

#[needs_ptrace]
#[test]
fn pipes_that_stutter_lose_nothing() {
    let fixture = Fixture::new(SMALL);
    for fault in
        [Action::Fail(EAGAIN), Action::Fail(EINTR), Action::Shorten(1), Action::Shorten(4099)]
    {
        for options in ["-T1", "-T3", "-T3 --armor"] {
            let stutter = |arguments: &str, input: &[u8]| {
                let (mut reads, mut writes) = (0, 0);
                let (run, output) = between_pipes(fixture.sivcrypt(arguments), input, |call| {
                    let count = match call.kind {
                        Kind::Read if call.file == STDIN => &mut reads,
                        Kind::Write if call.file == STDOUT => &mut writes,
                        _ => return Action::Allow,
                    };
                    *count += 1;
                    if *count % 3 == 0 { Action::Allow } else { fault }
                });
                run.assert_success();
                assert!(reads >= 3 && writes >= 3);
                output
            };
            let sealed = stutter(&format!("encrypt -k key {options}"), &fixture.plain);
            assert!(stutter("decrypt -k key -T3", &sealed) == fixture.plain, "{fault:?} {options}");
        }
    }
}

/// Input starts only once the run has found its pipe empty, and output is taken only once full.
#[needs_ptrace]
#[test]
fn pipes_that_really_do_not_block_are_waited_for() {
    let fixture = Fixture::new(THREADED);
    for (verb, input) in [("encrypt", &fixture.plain), ("decrypt", &fixture.sealed)] {
        let ((stdin, mut feed), (mut drain, stdout)) = (io::pipe().unwrap(), io::pipe().unwrap());
        stop_blocking(&stdin);
        stop_blocking(&stdout);
        let mut command = fixture.sivcrypt(&format!("{verb} -T3 -k key"));
        command.stdin(stdin).stdout(stdout);
        let ((start_feeding, may_feed), (start_draining, may_drain)) =
            (mpsc::channel(), mpsc::channel());
        let (mut output, mut polls) = (Vec::new(), 0);
        let run = thread::scope(|scope| {
            let output = &mut output;
            scope.spawn(move || may_feed.recv().map(|()| feed.write_all(input)));
            scope.spawn(move || may_drain.recv().map(|()| drain.read_to_end(output)));
            trace(command, move |call| {
                polls += usize::from(call.is(Kind::Poll, STDIN));
                if call.is(Kind::Poll, STDIN) && polls == 1 {
                    // Makes it try a read on the empty pipe.
                    return Action::Fail(libc::ENOMEM);
                } else if call.is(Kind::Poll, STDIN) {
                    let _ = start_feeding.send(());
                } else if call.is(Kind::Poll, STDOUT) {
                    let _ = start_draining.send(());
                }
                Action::Allow
            })
        });
        run.assert_success();
        assert!(
            run.count_failures(Kind::Read, EAGAIN) > 0
                && run.count_failures(Kind::Write, EAGAIN) > 0
        );
        assert!(if verb == "encrypt" {
            fixture.holds_plain(&output, "key")
        } else {
            output == fixture.plain
        });
    }
}

#[needs_ptrace]
#[test]
fn an_error_on_stdin_never_passes_for_its_end() {
    let fixture = Fixture::new(2 * SEGMENT);
    // Reads of one page make their number certain: the last one would have met the end.
    for failing in [1, 2, 17, 32, 33] {
        let mut reads = 0;
        let (stdin, mut feed) = io::pipe().unwrap();
        rustix::pipe::fcntl_setpipe_size(&feed, 4 * SEGMENT).unwrap();
        feed.write_all(&fixture.plain).unwrap();
        drop(feed);
        let mut command = fixture.sivcrypt("encrypt -T3 -k key");
        command.stdin(stdin).stdout(File::create(fixture.path(OUT)).unwrap());
        let run = trace(command, |call| {
            if !call.is(Kind::Read, STDIN) {
                return Action::Allow;
            }
            reads += 1;
            if reads == failing { Action::Fail(EIO) } else { Action::Shorten(4096) }
        });
        run.assert_failure(1, "Input/output error");
        assert!(fixture.open(&fixture.read(OUT), "key").is_none());
    }
}

#[needs_ptrace]
#[test]
fn a_workers_error_ends_the_run_while_stdin_is_idle() {
    let fixture = Fixture::new(SMALL);
    for (verb, input) in [("encrypt", &fixture.plain), ("decrypt", &fixture.sealed)] {
        let (stdin, mut feed) = io::pipe().unwrap();
        rustix::pipe::fcntl_setpipe_size(&feed, 4 * SEGMENT).unwrap();
        feed.write_all(&input[..if verb == "encrypt" { 2 * SEGMENT } else { SEGMENT } + 1000])
            .unwrap();
        let mut command = fixture.sivcrypt(&format!("{verb} -T3 -k key -o out"));
        command.stdin(stdin);
        // A worker's write is put off until another thread has waited for more input in vain.
        // Encrypting writes its first segment before there are workers.
        let (mut writes, mut polls_since) = (0, 0);
        let run = trace(command, |call| {
            polls_since += usize::from(call.is(Kind::Poll, STDIN) && writes > 1);
            writes += usize::from(call.is(Kind::Write, STAGED));
            match call.is(Kind::Write, STAGED) {
                true if verb == "encrypt" && writes == 1 => Action::Allow,
                true if polls_since < 2 => Action::Fail(EINTR),
                true => Action::Fail(ENOSPC),
                false => Action::Allow,
            }
        });
        run.assert_failure(1, "No space left");
        assert_eq!(fixture.new_files(), [""; 0]);
        drop(feed);
    }
}

#[needs_ptrace]
#[test]
fn a_failed_write_ends_an_endless_producer() {
    let fixture = Fixture::new(0);
    let command = fixture.sivcrypt("encrypt -k key -o out --from-command -- yes");
    trace_failing(command, ENOSPC, |call| call.is(Kind::Write, STAGED))
        .assert_failure(1, "No space left");
    assert_eq!(fixture.new_files(), [""; 0]);
}

/// Ctrl-C ends the program before us in a pipeline too, which looks like the end of the input.
#[needs_ptrace]
#[test]
fn input_cut_short_by_the_same_signal_is_not_sealed() {
    let fixture = Fixture::new(0);
    // Advancing a seed makes the run catch signals.
    for output in ["-c", "-o out"] {
        let command =
            fixture.sivcrypt(&format!("encrypt -T1 -k key --seed-file device/seed {output}"));
        let mut reads = 0;
        let (run, output) = between_pipes(command, b"the start", |call| {
            reads += usize::from(call.is(Kind::Read, STDIN));
            match call.kind {
                Kind::Read if call.file == STDIN && reads == 2 => Action::Signal(libc::SIGINT),
                _ => FileSystem::NoUnnamedFiles.refusal(call).unwrap_or(Action::Allow),
            }
        });
        assert_eq!(run.status.signal(), Some(libc::SIGINT));
        assert!(fixture.open(&output, "key").is_none());
        assert_eq!(fixture.new_files(), [""; 0]);
    }
}

#[test]
fn a_full_stderr_that_does_not_block_loses_no_error() {
    const ERRORS: usize = 2000;
    let fixture = Fixture::new(0);
    let (mut drain, stderr) = io::pipe().unwrap();
    let size = rustix::pipe::fcntl_setpipe_size(&stderr, 4096).unwrap();
    stop_blocking(&stderr);
    let mut command = fixture.sivcrypt(&format!("verify -k key{}", " missing".repeat(ERRORS)));
    let mut child = command.stderr(stderr).spawn().unwrap();
    drop(command);
    while rustix::io::ioctl_fionread(&drain).unwrap() < size as u64 - 100 {
        assert!(child.try_wait().unwrap().is_none());
        thread::sleep(std::time::Duration::from_millis(20));
    }
    let text = io::read_to_string(&mut drain).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(text.lines().filter(|line| line.starts_with("error: missing")).count(), ERRORS);
}
