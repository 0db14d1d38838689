//! `--update`.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::harness::*;

fn time(millis: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_000_000_000) + Duration::from_millis(millis)
}

#[test]
fn only_what_has_another_time_is_redone() {
    let home = Home::new();
    let names = ["same", "later", "soon-after", "earlier"];
    for name in names {
        home.write(format!("tree/{name}"), "old");
        home.set_modified(&format!("tree/{name}"), time(10_000));
    }
    let encrypt = || home.run("encrypt -k key --recursive tree --update").succeeds();
    let decrypt =
        || home.run("decrypt -k key --recursive tree/. --output-dir out --update").succeeds();
    encrypt();
    decrypt();
    let untouched = home.read("tree/same.siv");
    for (name, millis) in names.into_iter().zip([10_000, 90_000, 10_500, 9_000]) {
        home.write(format!("tree/{name}"), "new");
        home.set_modified(&format!("tree/{name}"), time(millis));
    }
    home.write("tree/added", "new");
    encrypt();
    decrypt();
    home.assert_holds("tree/same.siv", untouched);
    home.assert_holds("out/same", "old");
    for name in ["later", "soon-after", "earlier", "added"] {
        home.assert_holds(format!("out/{name}"), "new");
    }
    assert_eq!(home.files().len(), 3 * 5 + 1);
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
    home.run("decrypt -k key --update data.siv").succeeds();
    home.assert_holds("data", pattern(10));
}

#[test]
fn a_glob_may_name_the_outputs_but_no_input_is_replaced() {
    let home = Home::with_data(10);
    home.run("encrypt -k key data").succeeds();
    home.run("encrypt -k key --update data data.siv").succeeds();
    home.assert_files(&["data", "data.siv", "key"]);
    home.run("encrypt -k key --update data -o data").refuses(1, "the same file as an input");
    for other in ["--force", "--skip-existing"] {
        home.run("encrypt -k key --update data").arg(other).refuses(2, "cannot be used with");
    }
}
