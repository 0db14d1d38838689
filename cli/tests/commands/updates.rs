//! `--update`.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::harness::*;

fn time(millis: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_000_000_000) + Duration::from_millis(millis)
}

#[test]
fn encrypt_redoes_what_has_another_time_or_other_content() {
    let home = Home::new();
    let names = ["untouched", "same-time", "later", "soon-after", "earlier"];
    for name in names {
        home.write(format!("tree/{name}"), "old");
        home.set_modified(&format!("tree/{name}"), time(10_000));
    }
    let encrypt = || home.run("encrypt -k key --recursive tree --update").succeeds();
    encrypt();
    let untouched = home.read("tree/untouched.siv");
    for (name, millis) in names[1..].iter().zip([10_000, 90_000, 10_500, 9_000]) {
        home.write(format!("tree/{name}"), "new");
        home.set_modified(&format!("tree/{name}"), time(millis));
    }
    home.write("tree/added", "new");
    encrypt();
    home.assert_holds("tree/untouched.siv", untouched);
    for name in ["same-time", "later", "soon-after", "earlier", "added"] {
        home.run(&format!("decrypt -k key -c tree/{name}.siv")).prints("new");
    }
}

#[test]
fn encrypt_redoes_what_has_other_locks() {
    let home = Home::with_data(10);
    home.run("keygen -o new").succeeds();
    home.identity("a", "");
    home.identity("b", "");
    for (lock, key) in
        [("-k key", "-k key"), ("-k new", "-k new"), ("-R a.pub", "-i a"), ("-R b.pub", "-i b")]
    {
        home.run("encrypt --update --trust-rng data").args(lock).succeeds();
        home.run("decrypt -c data.siv").args(key).prints(pattern(10));
    }
}

#[test]
fn decrypt_leaves_newer_work_unless_forced() {
    let home = Home::with_container(10);
    home.set_modified("data.siv", time(10_000));
    for (millis, is_kept) in [(5_000, false), (20_000, true)] {
        home.write("data", "an edit");
        home.set_modified("data", time(millis));
        let run = home.run("decrypt -k key --update data.siv");
        drop(if is_kept { run.warns("data: skipped, since it is newer") } else { run.succeeds() });
        assert_eq!(home.read("data") == b"an edit", is_kept);
    }
    home.run("decrypt -k key --update --force data.siv").succeeds();
    home.assert_holds("data", pattern(10));
}

#[test]
fn an_input_without_a_time_is_always_redone() {
    let home = Home::with_container(10);
    home.run("encrypt -k key --update -o data.siv").piping("new").succeeds();
    home.run("decrypt -k key -c data.siv").prints("new");
}

#[test]
fn a_part_never_passes_for_the_whole() {
    let home = Home::with_container(10);
    home.set_modified("data.siv", time(0));
    home.run("decrypt -k key --update --length 3 data.siv").succeeds();
    home.run("decrypt -k key --update data.siv").warns("newer");
    home.run("decrypt -k key --update --force data.siv").succeeds();
    home.assert_holds("data", pattern(10));
}

#[test]
fn a_glob_may_name_the_outputs_but_no_input_is_replaced() {
    let home = Home::with_data(10);
    home.run("encrypt -k key data").succeeds();
    home.run("encrypt -k key --update data data.siv").succeeds();
    home.assert_files(&["data", "data.siv", "key"]);
    home.run("encrypt -k key --update data -o data").refuses(1, "the same file as an input");
    home.run("encrypt -k key --update data --skip-existing").refuses(2, "cannot be used with");
}
