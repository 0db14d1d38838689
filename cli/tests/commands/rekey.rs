//! `rekey`.

use std::time::Duration;

use crate::harness::*;

const LEN: usize = 2 * SEGMENT + 5;

fn with_new_key() -> Home {
    let home = Home::with_container(LEN);
    home.run("keygen -o new").succeeds();
    home
}

#[test]
fn each_kind_of_lock_replaces_the_last() {
    let home = with_new_key();
    let recipient = home.identity("a", "");
    home.identity("b", "--pq");
    home.write("pass", "from a file");
    let tail = || home.read("data.siv").split_off(LEN);
    let run = |line: String| home.run(&line).env("KEY", home.secret("key")).env("PASS", "other");
    let mut old = "-k key";
    for (lock, opener) in [
        ("--new-key-file new", "-k new"),
        ("--new-passphrase-file pass", "--passphrase-file pass"),
        ("--new-passphrase-env PASS", "--passphrase-env PASS"),
        (&format!("--new-recipient {recipient}"), "-i a"),
        ("--new-recipients-file b.pub", "-i b"),
        ("--new-key-env KEY", "-k key"),
    ] {
        let (before, time) = (tail(), home.modified("data.siv"));
        run(format!("rekey data.siv {old} {lock} {FAST} --trust-rng")).prints("");
        assert_eq!(home.modified("data.siv"), time + Duration::from_secs(2));
        run(format!("decrypt -c data.siv {opener}")).prints(pattern(LEN));
        run(format!("verify data.siv {old}")).refuses(3, "wrong key");
        assert_ne!(tail().last_chunk::<16>(), before.last_chunk());
        old = opener;
    }
    home.assert_files(&["a", "a.pub", "b", "b.pub", "data.siv", "key", "new", "pass"]);
}

#[test]
fn add_keeps_the_old_locks() {
    let home = with_new_key();
    home.identity("a", "");
    home.identity("b", "--pq");
    let add = |lock| home.run(&format!("rekey data.siv -k key --add {lock} {FAST}")).env("P", "x");
    add("--new-key-file new --new-passphrase-env P --new-recipients-file a.pub").succeeds();
    add("--new-recipients-file b.pub").refuses(2, "quantum");
    add("--new-recipients-file b.pub --allow-mixed-recipients").succeeds();
    add("--new-passphrase-env P").env("P", "y").refuses(2, "one passphrase").hints("--add");
    for opener in ["-k key", "-k new", "--passphrase-env P", "-i a", "-i b"] {
        home.run(&format!("decrypt -c data.siv {opener}")).env("P", "x").prints(pattern(LEN));
    }
}

#[test]
fn a_refusal_changes_nothing() {
    let home = with_new_key();
    home.run("keygen --seed -o seed").succeeds();
    home.write("bad.siv", flipped(&home.read("data.siv"), &[40]));
    for (rest, status, cause) in [
        ("data.siv -k new --new-key-file new", 3, "wrong key"),
        ("data.siv -k new --new-key-file new --seed-file seed", 3, "wrong key"),
        ("data.siv -k key --new-key-file new --context c", 3, "context"),
        ("data.siv -k key", 2, "no new lock"),
        ("data.siv -k key --new-key-file missing", 1, "cannot open"),
        ("bad.siv -k key --new-key-file new", 4, "header is damaged"),
        ("key -k key --new-key-file new", 4, "not a sivcrypt file"),
        ("missing -k key --new-key-file new --seed-file seed", 1, "cannot open"),
        ("- data.siv -k key --new-key-file new", 2, "standard input"),
    ] {
        home.run(&format!("rekey {rest}")).refuses(status, cause);
    }
}

#[test]
fn armor_context_and_cipher_are_kept() {
    let home = with_new_key();
    let line = format!("encrypt -k key -a --context c --cipher {} -o text", CIPHERS[1]);
    home.run(&line).piping(pattern(LEN)).succeeds();
    let before = home.run("inspect --json text").succeeds().stdout;
    home.run("rekey text -k key --context c --new-key-file new").succeeds();
    home.run("inspect --json text").prints(before);
    home.run("decrypt -k new --context c -c text").prints(pattern(LEN));
}

#[test]
fn a_batch_goes_on_after_a_failure() {
    let home = with_new_key();
    home.write("tree/a.siv", "junk");
    home.write("tree/deep/b.siv", home.read("data.siv"));
    home.write("tree/notes", "left alone");
    home.run("rekey --recursive tree data.siv -k key --new-key-file new").fails(4, "a.siv");
    home.run("verify -k new tree/deep/b.siv data.siv").succeeds();
}

#[test]
fn a_file_that_is_named_twice_is_changed_once() {
    let home = with_new_key();
    home.run("rekey data.siv ./data.siv --recursive . -k key --new-key-file new").succeeds();
    home.run("rekey data.siv data.siv -k new --add --new-key-file key").succeeds();
    assert_eq!(home.slots("data.siv"), ["key", "key"]);
}

#[cfg(unix)]
#[test]
fn the_mode_and_symbolic_links_stay_and_hard_links_get_a_warning() {
    let home = with_new_key();
    home.shell("chmod 440 data.siv && ln -s data.siv soft && ln data.siv hard").succeeds();
    home.run("rekey soft -k key --new-key-file new").warns("hard links");
    assert_eq!(home.mode("data.siv"), 0o440);
    assert!(home.path("soft").is_symlink());
    home.run("verify -k new data.siv").succeeds();
    home.shell("mkfifo fifo").succeeds();
    home.run("rekey fifo -k key --new-key-file new").refuses(1, "not a regular file");
}

#[test]
fn the_file_keeps_its_time_but_for_what_sync_tools_must_see() {
    let (home, then) =
        (with_new_key(), std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30));
    home.set_modified("data.siv", then);
    home.run("rekey data.siv -k key --new-key-file new").succeeds();
    home.run("decrypt -k new data.siv").succeeds();
    assert_eq!(home.modified("data"), then + Duration::from_secs(2));
}

#[test]
fn the_text_around_armor_stays() {
    let home = with_new_key();
    let armor = home.run("encrypt -k key -a").piping("hi").succeeds().text();
    home.write("notes", format!("notes\n{armor}more\n"));
    home.run("rekey notes -k key --new-key-file new").succeeds();
    let text = home.text("notes");
    assert!(text.starts_with("notes\n-----BEGIN") && text.ends_with("-----\nmore\n"), "{text}");
    home.run("decrypt -k new -c notes").prints("hi");
}
