//! `rekey` when it is repeated, removes slots, or works in a pipe.

use serde_json::json;

use crate::harness::*;

fn furnished() -> Home {
    let home = Home::with_container(1000);
    home.run("keygen -o new").succeeds();
    home.run("keygen --seed -o seed").succeeds();
    home.identity("a", "");
    home.identity("b", "");
    home.write("pass", "some words");
    home
}

/// The slots added and dropped.
#[track_caller]
fn rekey(home: &Home, options: &str) -> [u64; 2] {
    let report =
        home.run(&format!("rekey data.siv --json {FAST} {options}")).succeeds().json().remove(0);
    let counts = ["slots_added", "slots_dropped"].map(|field| report[field].as_u64().unwrap());
    assert_eq!(report["skipped"], counts == [0, 0]);
    counts
}

#[test]
fn a_second_run_changes_nothing() {
    let home = furnished();
    let original = home.read("data.siv");
    for (options, counts) in [
        ("--new-key-file new", [1, 1]),
        ("--new-key-file new --new-key-file new --seed-file seed", [1, 1]),
        ("--new-key-file key --new-key-file new", [1, 0]),
        ("--new-passphrase-file pass --new-recipients-file a.pub", [2, 1]),
        ("--new-recipients-file a.pub --new-recipients-file b.pub -i b --trust-rng", [2, 1]),
        ("--add --new-key-file new --new-passphrase-file pass", [2, 0]),
        ("--add --new-recipients-file a.pub --new-recipients-file a.pub", [1, 0]),
        ("--remove --new-key-file new", [1, 1]),
    ] {
        home.write("data.siv", &original);
        assert_eq!(rekey(&home, &format!("-k key {options}")), counts, "{options}");
        let changed = home.read("data.siv");
        assert_eq!(rekey(&home, &format!("-k key {options}")), [0, 0], "{options}");
        home.assert_holds("data.siv", changed);
    }
}

#[test]
fn an_interrupted_batch_is_finished() {
    let home = furnished();
    home.write("later.siv", home.read("data.siv"));
    rekey(&home, "-k key --new-key-file new");
    let reports =
        home.run("rekey --json data.siv later.siv -k key --new-key-file new").succeeds().json();
    assert_eq!([&reports[0]["skipped"], &reports[1]["skipped"]], [&json!(true), &json!(false)]);
    home.run("verify -k new data.siv later.siv").succeeds();
}

#[test]
fn a_new_lock_alone_changes_no_file() {
    let home = furnished();
    rekey(&home, "-k key --new-key-file new --new-recipients-file a.pub");
    home.run("rekey data.siv -k key --new-key-file new").refuses(3, "wrong key");
    home.run("rekey data.siv -k key --new-recipients-file a.pub")
        .refuses(3, "wrong key")
        .hints("new identity");
}

#[test]
fn a_slot_from_encrypt_is_known_by_its_identity_and_another_cost_is_a_change() {
    let home = furnished();
    home.run(&format!("encrypt -R a.pub --passphrase-file pass {FAST} -f -o data.siv key"))
        .succeeds();
    assert_eq!(
        rekey(&home, "-i a --add --new-recipients-file a.pub --new-passphrase-file pass"),
        [0, 0]
    );
    home.run("rekey data.siv -i a --new-passphrase-file pass --kdf-memory 128K").succeeds();
    assert_eq!(
        home.run("inspect --json data.siv").succeeds().json()[0]["slots"][0]["memory_kib"],
        128
    );
}

#[test]
fn remove_drops_every_slot_that_opens_but_never_the_last() {
    let home = furnished();
    home.run("keygen --signing -o cam").succeeds();
    home.write("cam.pub", home.run("pubkey cam").succeeds().stdout);
    let locks = "-k key -k key -R a.pub -R b.pub --passphrase-file pass";
    home.run(&format!("encrypt {locks} {FAST} --sign cam -f -o data.siv")).piping("x").succeeds();
    assert_eq!(rekey(&home, "-k key --remove"), [0, 2]);
    home.run("rekey data.siv -k key --remove").refuses(3, "wrong key").hints("earlier run");
    home.run("rekey data.siv -i a -i b --passphrase-file pass --remove").refuses(2, "last slot");
    assert_eq!(rekey(&home, "-i a --passphrase-file pass --remove"), [0, 2]);
    home.run("rekey data.siv -i b --remove").refuses(2, "last slot");
    home.run("decrypt -c data.siv -i b --signer cam.pub").prints("x");
}

#[test]
fn standard_input_goes_to_standard_output() {
    let home = furnished();
    for form in ["", "-a", "--parity"] {
        let old =
            home.run(&format!("encrypt -k key {form}")).piping(pattern(SEALED)).succeeds().stdout;
        let rekey = |file: &[u8]| home.run("rekey -k key --new-key-file new").piping(file);
        let new = rekey(&old).succeeds().stdout;
        assert_eq!(new.len(), old.len());
        home.run("decrypt -k new").piping(&new).prints(pattern(SEALED));
        rekey(&new).prints(&new);
        home.run("rekey - -k key --new-key-file key").piping(new).refuses(3, "wrong key");
    }
    home.run("rekey - --json -k key --new-key-file new").refuses(2, "standard output");
    home.run("rekey -k - --new-key-file new").refuses(2, "standard input cannot carry both");
}
