//! `--from-command`.

use crate::harness::*;

const TO_FILE: &str = "encrypt -k key -o out.siv --from-command --";

#[test]
fn the_program_gets_its_arguments_without_a_shell() {
    let home = Home::new();
    home.run(&format!("{TO_FILE} printf %s| $HOME * -k --")).arg("a b").succeeds();
    home.run("decrypt -k key -c out.siv").prints("$HOME|*|-k|--|a b|");
}

#[test]
fn the_program_keeps_stdin_and_stderr() {
    let home = Home::new();
    let run = home.run(&format!("{TO_FILE} sh -c")).arg("echo note >&2; cat");
    assert_eq!(run.piping(pattern(200_000)).finish().ended(0).stderr, "note\n");
    home.run("decrypt -k key -c out.siv").prints(pattern(200_000));
}

#[test]
fn a_failed_program_leaves_the_old_file_or_none() {
    let home = Home::with_data(200_000);
    for script in ["cat data; exit 3", "cat data; kill -9 $$", "exec >&-; exit 3"] {
        home.run(&format!("{TO_FILE} sh -c")).arg(script).refuses(1, "the producer failed");
    }
    home.run(&format!("{TO_FILE} ./missing")).refuses(1, "missing: cannot run");
    home.run("encrypt -k key -f -o data --from-command -- false").refuses(1, "producer failed");
}

#[test]
fn what_a_failed_program_sent_down_a_pipe_is_no_valid_file() {
    for (len, armor) in [(0, ""), (100, ""), (2 * SEGMENT, ""), (200_000, "-a")] {
        let home = Home::with_data(len);
        let run = home.run(&format!("encrypt -k key {armor} --from-command -- sh -c"));
        let sent = run.arg("cat data; exit 1").fails(1, "producer failed").stdout;
        home.run("verify -k key").piping(sent).finish().ended(4);
    }
}

#[test]
fn the_program_does_not_start_unless_the_output_can() {
    let home = Home::new();
    home.write("out.siv", "old");
    home.run(&format!("{TO_FILE} touch started")).refuses(1, "already exists");
    home.run("encrypt -k key -o no/out --from-command -- touch started")
        .refuses(1, "cannot create");
    home.run("encrypt -k key -o out.siv --skip-existing --from-command -- touch started")
        .succeeds();
    home.assert_files(&["key", "out.siv"]);
}

#[test]
fn the_program_does_not_see_secret_variables() {
    let home = Home::new();
    let line = format!("encrypt --key-env K --passphrase-env P {FAST} --from-command -- sh -c");
    let run = home.run(&line).arg("printf %s \"$K$P$OTHER\"");
    let run = run.env("K", home.secret("key")).env("P", "secret").env("OTHER", "kept");
    home.run("decrypt -k key").piping(run.succeeds().stdout).prints("kept");
}

#[test]
fn it_takes_a_program_and_no_other_input() {
    let home = Home::with_data(1);
    home.run("encrypt -k key --from-command").refuses(2, "required");
    home.run("encrypt -k key data --from-command -- true").refuses(2, "--from-command");
}

#[test]
fn only_an_accepted_status_counts_as_success() {
    let home = Home::new();
    let run = |script| {
        home.run(
            "encrypt -k key -fo out --accept-status 1 --accept-status 9 --from-command -- sh -c",
        )
        .arg(format!("printf data; {script}"))
    };
    for script in ["exit 2", "kill -9 $$"] {
        run(script).refuses(1, "the producer failed");
    }
    for script in ["exit 0", "exit 1", "exit 9"] {
        run(script).succeeds();
        home.run("decrypt -k key -c out").prints("data");
    }
    home.run("encrypt -k key --accept-status 1").refuses(2, "--from-command");
    home.run("encrypt -k key --accept-status 1 out").refuses(2, "--accept-status");
    home.run("encrypt -k key --accept-status 256 --from-command -- true").refuses(2, "256");
}

#[test]
fn the_program_does_not_outlive_a_signal() {
    // It may end at once, clean up and call that a success, or not listen at all.
    for (signal, status, trap) in [("HUP", 129, "-"), ("TERM", 143, "exit"), ("TERM", 143, "")] {
        let home = Home::new();
        let program = format!(
            "trap '{trap}' TERM; echo $$ >pid; kill -{signal} $PPID
            for _ in $(seq 300); do sleep 0.1; done; touch survived"
        );
        let script = format!(
            r#"env --default-signal=HUP "$BINARY" {TO_FILE} sh -c "$PROGRAM" 2>&-; echo $?
            ! kill -0 $(cat pid) 2>&-"#
        );
        home.shell(&script)
            .env("PROGRAM", program)
            .finish()
            .ended(0)
            .printed(format!("{status}\n"));
        home.assert_files(&["key", "pid"]);
    }
}
