//! `encrypt --log`, and what the other commands make of a log.

use serde_json::json;

use crate::harness::*;

const APPEND: &str = "encrypt --log -k key -o app.siv";

/// Two finished runs.
fn with_log() -> Home {
    let home = Home::new();
    home.run(APPEND).piping("one\n").succeeds();
    home.run(APPEND).piping("two\n").succeeds();
    home
}

#[test]
fn runs_are_added_and_read_in_order() {
    let home = with_log();
    home.identity("id", "");
    home.run("keygen --seed -o seed").succeeds();
    home.run("keygen --signing -o cam").succeeds();
    home.run("encrypt --log -R id.pub --seed-file seed --sign cam -o app.siv")
        .piping("three\n")
        .succeeds();
    home.run("decrypt -k key -i id -c app.siv").prints("one\ntwo\nthree\n");
    home.run("decrypt -k key -i id").piping(home.read("app.siv")).prints("one\ntwo\nthree\n");
    home.run("decrypt -k key -i id -c --offset -8 --length 3 app.siv").prints("o\nt");
    home.run("decrypt -k key -c app.siv").fails(3, "wrong key").printed("one\ntwo\n");
    let report = &home.run("inspect --json app.siv").succeeds().json()[0];
    assert_eq!((&report["runs"], &report["plaintext_bytes"]), (&json!(3), &json!(14)));
}

#[cfg(target_os = "linux")]
#[test]
fn it_writes_to_a_pipe_or_a_redirection() {
    let home = with_log();
    home.shell("echo three | sivcrypt encrypt --log -k key >>app.siv").succeeds();
    home.run("decrypt -k key -c app.siv").prints("one\ntwo\nthree\n");
    home.shell("echo piped | sivcrypt encrypt --log -k key | sivcrypt decrypt -k key --follow")
        .prints("piped\n");
}

#[test]
fn a_gap_is_status_6_and_keeps_the_output() {
    let home = with_log();
    let log = home.read("app.siv");
    home.write("app.siv", &log[..log.len() - 30]);
    home.run(APPEND).piping("three\n").succeeds();
    home.run("decrypt -k key app.siv").fails(6, "after 4 bytes of plaintext");
    home.assert_holds("app", "one\nthree\n");
    let report = &home.run("verify -k key --json app.siv").fails(6, "incomplete").json()[0];
    let gap = json!({"offset": 4, "stored_offset": log.len() - 48, "torn_bytes": 18, "lacks_signature": false});
    assert_eq!(
        (&report["status"], &report["gaps"], &report["end_verified"]),
        (&json!(6), &json!([gap]), &json!(true))
    );
    home.run("decrypt -k key --salvage -c app.siv").fails(6, "incomplete").printed("one\nthree\n");
    // A real failure must not hide behind it.
    home.run("verify -k key app.siv missing.siv").fails(1, "missing.siv");
}

#[test]
fn damage_is_status_4_and_salvage_gives_the_rest() {
    let home = with_log();
    let log = home.read("app.siv");
    home.write("app.siv", flipped(&log, &[HEADER + 24 + 7]));
    home.run("decrypt -k key app.siv").refuses(4, "the log is damaged").hints("--salvage");
    home.run("verify -k key app.siv").refuses(4, "the log is damaged");
    home.run("decrypt -k key --salvage -c app.siv").fails(4, "the log is damaged").printed("two\n");
}

#[test]
fn repair_data_mends_a_finished_log_and_ends_it() {
    let home = with_log();
    home.run("repair --parity=5 app.siv").succeeds();
    home.run(APPEND).piping("three\n").refuses(1, "not a log");
    home.write("app.siv", flipped(&home.read("app.siv"), &[200]));
    home.run("decrypt -q -k key -c app.siv").prints("one\ntwo\n");
}

#[test]
fn what_does_not_go_with_a_log_is_refused() {
    let home = with_log();
    home.write("notes", "mine");
    home.run("encrypt -k key notes").succeeds();
    for other in ["notes", "notes.siv"] {
        home.run("encrypt --log -k key -o").arg(other).piping("x").refuses(1, "not a log");
        home.run("decrypt -k key --follow").arg(other).refuses(1, "not a log");
    }
    home.run("encrypt --log -k key -o key").piping("x").refuses(1, "same file");
    home.run("encrypt --log -k key -o app.siv app.siv").refuses(1, "same file");
    for option in ["-p", "-a", "-z", "--parity", "--force", "--deterministic"] {
        home.run(&format!("{APPEND} {option}")).refuses(2, "cannot be used with");
    }
    home.run(APPEND).args("--passphrase-env P").env("P", "words").refuses(2, "a log");
    for time in ["-1", "1x", "25h", "nan"] {
        home.run(&format!("{APPEND} --flush-every={time}")).refuses(2, "expected a time");
    }
    home.run("encrypt --log -k key notes notes.siv").refuses(2, "one input");
    home.run("rekey -k key --new-key-file key app.siv").refuses(2, "log").hints("encrypt --log");
}

#[cfg(target_os = "linux")]
mod running {
    use std::io::{BufRead, BufReader, Write};
    use std::process::{Child, Stdio};
    use std::time::Duration;

    use rustix::process::{Pid, Signal, kill_process};

    use super::*;

    /// Ends with the test, whatever happens.
    struct Running(Child);

    impl Drop for Running {
        fn drop(&mut self) {
            let _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }

    impl Running {
        fn start(home: &Home, line: &str) -> Self {
            let mut command = home.detached(home.binary());
            #[allow(unsafe_code)]
            // SAFETY: these are plain system calls, which are safe between fork and exec.
            unsafe {
                // A test in the background would pass on that it ignores them.
                std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                    libc::signal(libc::SIGINT, libc::SIG_DFL);
                    libc::signal(libc::SIGHUP, libc::SIG_DFL);
                    libc::alarm(120);
                    Ok(())
                });
            }
            command.args(line.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped());
            Self(command.stderr(Stdio::null()).spawn().unwrap())
        }

        fn send(&mut self, bytes: impl AsRef<[u8]>) {
            self.0.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
        }

        fn signal(&self, signal: Signal) {
            kill_process(Pid::from_child(&self.0), signal).unwrap();
        }

        fn wake_ups(&self) -> String {
            let tasks = std::fs::read_dir(format!("/proc/{}/task", self.0.id())).unwrap();
            let states = tasks
                .map(|task| std::fs::read_to_string(task.unwrap().path().join("status")).unwrap());
            states
                .flat_map(|state| {
                    state.lines().find(|line| line.starts_with("voluntary")).map(String::from)
                })
                .collect()
        }
    }

    #[track_caller]
    fn eventually(mut holds: impl FnMut() -> bool) {
        let pause = || std::thread::sleep(Duration::from_millis(20));
        assert!((0..3000).any(|_| holds() || (pause(), false).1), "it never came about");
    }

    fn readable(home: &Home) -> Vec<u8> {
        home.run("decrypt -k key -c app.siv").finish().stdout
    }

    #[test]
    fn what_arrived_survives_a_kill_and_idleness_costs_nothing() {
        let home = Home::new();
        let mut writer = Running::start(&home, &format!("{APPEND} --flush-every 30ms"));
        writer.send("one\n");
        eventually(|| readable(&home) == b"one\n");
        home.run(APPEND).piping("x").refuses(1, "another program is writing");
        eventually(|| {
            let before = (writer.wake_ups(), home.read("app.siv"));
            std::thread::sleep(Duration::from_millis(1200));
            before == (writer.wake_ups(), home.read("app.siv"))
        });
        drop(writer);
        home.run(APPEND).piping("two\n").succeeds();
        home.run("decrypt -k key -c app.siv").fails(6, "incomplete").printed("one\ntwo\n");
    }

    #[test]
    fn a_signal_finishes_the_run_with_all_that_has_arrived() {
        for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
            let home = Home::new();
            home.run("keygen --seed -o seed").succeeds();
            let mut writer =
                Running::start(&home, &format!("{APPEND} --flush-every 1h --seed-file seed"));
            writer.send(pattern(70_000));
            eventually(|| readable(&home) == pattern(65_535));
            // Stopped, so that the rest is still in the pipe when the signal comes.
            writer.signal(Signal::STOP);
            writer.send(&pattern(80_000)[70_000..]);
            writer.signal(signal);
            writer.signal(Signal::CONT);
            let _open_pipe = writer.0.stdin.take();
            assert!(writer.0.wait().unwrap().success());
            home.run("decrypt -k key -c app.siv").prints(pattern(80_000));
        }
    }

    #[test]
    fn a_follower_sees_each_line_across_a_crash() {
        let home = with_log();
        let mut follower = Running::start(&home, "decrypt -k key --follow --offset -4 app.siv");
        let mut lines =
            BufReader::new(follower.0.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "two");
        for line in ["three", "four"] {
            let mut writer = Running::start(&home, &format!("{APPEND} --flush-every 0"));
            writer.send(format!("{line}\n"));
            assert_eq!(lines.next().unwrap(), line);
        }
        home.write("app.siv", "");
        assert_eq!(follower.0.wait().unwrap().code(), Some(1));
    }

    #[test]
    fn a_full_disk_leaves_the_earlier_records() {
        let home = with_log();
        home.write("data", pattern(300_000));
        home.shell(&format!("ulimit -f 200; sivcrypt {APPEND} <data")).fails(1, "cannot write");
        let expected = [&b"one\ntwo\n"[..], &pattern(65_535)].concat();
        home.run("decrypt -k key -c app.siv").fails(6, "incomplete").printed(expected);
    }
}
