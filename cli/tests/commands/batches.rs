//! Several inputs in one run.

use std::time::{Duration, UNIX_EPOCH};

use crate::harness::*;

#[test]
fn every_file_comes_back_with_its_bytes_and_its_time() {
    let home = Home::new();
    let time = |index| UNIX_EPOCH + Duration::from_secs(1_000_000_000 + 2 * index as u64);
    // One is large enough to get threads of its own.
    let len = |index: usize| if index == 20 { 8 << 20 } else { 37 * index };
    for index in 0..40 {
        home.write(format!("f{index}"), pattern(len(index)));
        home.set_modified(&format!("f{index}"), time(index));
    }
    let names = |suffix| (0..40).map(|index| format!(" f{index}{suffix}")).collect::<String>();
    home.run(&format!("encrypt -k key -T 4 --no-sync {}", names(""))).prints("");
    home.run(&format!("decrypt -k key --no-sync --output-dir out {}", names(".siv"))).prints("");
    for index in 0..40 {
        home.assert_holds(format!("out/f{index}"), pattern(len(index)));
        assert_eq!(home.modified(&format!("out/f{index}")), time(index));
    }
    assert_eq!(home.files().len(), 3 * 40 + 1);
}

#[test]
fn one_argon2_salt_serves_a_batch() {
    let home = Home::new();
    home.write("pass", "correct horse");
    home.write("a", "same");
    home.write("b", "same");
    home.run(&format!("encrypt --passphrase-file pass {FAST} a b")).succeeds();
    let (a, b) = (home.read("a.siv"), home.read("b.siv"));
    assert_eq!(a[24..40], b[24..40]);
    assert_ne!(a[a.len() - 20..], b[b.len() - 20..]);
    home.run("verify --passphrase-file pass a.siv b.siv").succeeds();
}

#[test]
fn work_goes_on_after_failures_and_the_highest_status_wins() {
    let home = Home::with_container(10);
    home.write("junk.siv", "junk");
    home.write("newer.siv", with_header_bytes(&home.read("data.siv"), 8, &[2]));
    home.run("encrypt -k key --context c -o bound.siv").succeeds();
    for (inputs, status) in [
        ("missing.siv", 1),
        ("key missing.siv", 2),
        ("missing.siv bound.siv key", 3),
        ("junk.siv bound.siv", 4),
        ("bound.siv newer.siv junk.siv missing.siv", 5),
    ] {
        let run = home.run(&format!("decrypt -k key {inputs} data.siv")).finish().ended(status);
        assert_eq!(run.stderr.matches("error: ").count(), inputs.split(' ').count());
        home.assert_files(&["bound.siv", "data", "data.siv", "junk.siv", "key", "newer.siv"]);
        std::fs::remove_file(home.path("data")).unwrap();
    }
}

#[test]
fn skip_existing_resumes_even_if_a_glob_now_names_the_outputs() {
    let home = Home::new();
    home.write("a", "first");
    home.write("b", "second");
    home.run("encrypt -k key a").succeeds();
    let done = home.read("a.siv");
    home.run("encrypt -k key --skip-existing a a.siv b").succeeds();
    home.assert_holds("a.siv", done);
    home.run("decrypt -k key -c b.siv").prints("second");
    home.assert_files(&["a", "a.siv", "b", "b.siv", "key"]);
}

#[test]
fn an_output_is_never_taken_up_as_an_input() {
    let home = Home::with_data(10);
    home.run("encrypt -k key data data.siv").fails(1, "data.siv: cannot open");
    home.assert_files(&["data", "data.siv", "key"]);
}

#[test]
fn an_output_never_replaces_another_input() {
    let home = Home::with_data(10);
    home.write("data.siv", "precious");
    home.run("encrypt -k key -f data data.siv").fails(1, "the same file as an input");
    home.assert_holds("data.siv", "precious");
}

#[test]
fn two_inputs_never_share_an_output() {
    for flag in ["", "--force", "--skip-existing"] {
        let home = Home::new();
        home.write("a/name", "first");
        home.write("b/name", "second");
        let line = format!("encrypt -k key a/name b/name --output-dir out {flag}");
        home.run(&line).fails(1, "already that of a/name");
        home.run("decrypt -k key -c out/name.siv").prints("first");
    }
}

#[test]
fn an_input_that_is_named_twice_is_done_once() {
    let home = Home::with_data(10);
    home.run("encrypt -k key data ./data data").succeeds();
    home.assert_files(&["data", "data.siv", "key"]);
}
