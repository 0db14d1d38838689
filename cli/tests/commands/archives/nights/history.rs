//! The morning's report.

use sivcrypt_tests::needs_programs;

use super::*;

#[test]
fn it_shows_each_night_with_no_key_and_takes_each_folder_by_itself() {
    let home = with_nights(3);
    let text = home.run("history b").succeeds().text();
    let lines = Vec::from_iter(text.lines().map(|it| Vec::from_iter(it.split_whitespace())));
    assert_eq!(
        Vec::from_iter(lines[1..].iter().map(|it| [it[0], it[6], it[8]])),
        [["1", "full", "ok"], ["2", "increment", "ok"], ["3", "increment", "ok"]]
    );

    home.shell("cp -r b broken && rm broken/*-00000002-* && mkdir empty").succeeds();
    let fleet = home
        .run("history b broken empty missing --json")
        .fails(4, "broken: series")
        .says("empty: it is a folder that holds no archive")
        .json();
    assert!(fleet.iter().map(|it| &it["status"]).eq(&[0, 4, 1, 1]));
    assert!(
        fleet[1]["nights"][0]["restorable"] == true && fleet[1]["nights"][1]["restorable"] == false
    );
}

#[test]
fn a_copy_of_an_old_archive_is_no_new_night() {
    let home = with_nights(2);
    home.run("history b --max-age 36h").succeeds();
    home.run("history b --max-age 36").refuses(2, "with its unit");
    home.shell("touch -d '2 days ago' b/* && touch b/*-full.siv && cp b/*-00000002-* b/again.siv")
        .succeeds();
    home.run("history b --max-age 36h").fails(6, "no new night: night 2 arrived");
    home.run("history b --max-age 3d").succeeds();
}

#[needs_programs("faketime")]
#[test]
fn a_stuck_clock_does_not_make_a_night_late() {
    let home = with_nights(1);
    // Uploaders give a file the time that it has on the device.
    home.shell(&format!(
        "faketime 2001-01-01 \"$BINARY\" {NIGHT} && touch -d '2001-01-01 00:05' b/*-00000002-*"
    ))
    .succeeds();
    home.run("history b --max-age 1h").succeeds();
}

#[test]
fn signers_are_checked_to_the_last_byte() {
    let home = Home::new();
    home.write("t/file", noise(1, 100_000));
    home.shell(
        "sivcrypt keygen -q --signing -o device >/dev/null && sivcrypt pubkey device >signers",
    )
    .succeeds();
    home.run(NIGHT).args("--sign device").succeeds();
    let report = |options| home.run("history b --json").args(options);
    assert!(report("").succeeds().json()[0]["nights"][0]["signature_verified"] == false);
    assert!(
        report("--signer signers").succeeds().json()[0]["nights"][0]["signature_verified"] == true
    );
    let (name, whole) = (&archives(&home)[0], home.read(&archives(&home)[0]));
    home.write(name, flipped(&whole, &[50_000]));
    report("--signer signers").fails(4, "signature is bad");
    home.write(name, whole);
    night(&home);
    report("--signer signers").fails(4, "the newest whole night is 1");
    home.run("unpack -k key --signer signers b -C out").refuses(3, "not signed");
}
