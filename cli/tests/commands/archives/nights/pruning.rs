//! `prune`. The model test holds every kept night against the truth.

use std::collections::BTreeSet;

use serde_json::json;
use sivcrypt_tests::needs_programs;

use super::super::tree::*;
use super::*;

const PRUNE: &str = "prune -q -k key b";

fn at(home: &Home, time: &str) {
    home.shell(&format!("TZ=UTC faketime -f '@{time}' \"$BINARY\" {NIGHT}")).succeeds();
}

#[test]
fn dropped_nights_are_merged_and_the_next_is_as_small_as_ever() {
    let home = with_nights(6);
    home.run(PRUNE).refuses(2, "no rule").hints("--keep-daily");
    let before = home.snapshot();
    let plan = home.run("prune -k key b --keep-last 3 --dry-run").succeeds().text();
    assert!(plan.contains("would drop 1-3") && home.snapshot() == before, "{plan}");

    let untouched = Vec::from_iter(archives(&home)[4..].iter().map(|it| home.read(it)));
    home.run(PRUNE).args("--keep-last 3").succeeds();
    assert_eq!(parents(&home), [(4, None), (5, Some(4)), (6, Some(5))]);
    assert!(archives(&home)[1..].iter().map(|it| home.read(it)).eq(untouched));
    home.run(PRUNE).args("--keep-last 1").succeeds();
    assert_eq!(parents(&home), [(5, None), (6, Some(5))]);
    home.write("t/log", log_of(7));
    assert!(night(&home) < 21_000);
    restore(&home, "");
    assert_same(&home, "t", "out/t");
}

#[needs_programs("faketime", "restic")]
#[test]
fn the_rules_keep_what_restic_keeps() {
    let home = home_with(&["t/file"]);
    let days = [
        "2024-06-01",
        "2024-12-29",
        "2024-12-30",
        "2025-01-01",
        "2025-01-05",
        "2025-01-06",
        "2025-02-28",
        "2025-03-01",
    ];
    let times = Vec::from_iter(
        days.map(|day| format!("{day} 02:00:00"))
            .into_iter()
            .chain(["03", "04"].map(|hour| format!("2025-03-01 {hour}:00:00"))),
    );
    let restic = |line: &str| {
        home.shell(&format!("TZ=UTC RESTIC_PASSWORD=x restic --no-cache -r repository {line}"))
            .finish()
            .ended(0)
    };
    restic("init");
    for time in &times {
        at(&home, time);
    }
    restic(&format!(
        "version{}",
        String::from_iter(times.iter().map(|time| format!(
            " && TZ=UTC RESTIC_PASSWORD=x restic --no-cache -r repository backup t --time '{time}'"
        )))
    ));
    for rules in [
        "--keep-last 2 --keep-daily 3 --keep-yearly 2",
        "--keep-last 2 --keep-weekly 4",
        "--keep-last 3 --keep-monthly 4",
    ] {
        let theirs = restic(&format!("forget --dry-run --json {rules}")).json().remove(0);
        let night = |it: &serde_json::Value| {
            times
                .iter()
                .position(|time| it["time"].as_str().unwrap().replace('T', " ").starts_with(time))
                .unwrap() as u64
                + 1
        };
        let ours =
            home.run("prune -k key b --dry-run --json").args(rules).succeeds().json().remove(0);
        let kept = BTreeSet::from_iter(
            ours["kept"].as_array().unwrap().iter().map(|it| it["number"].as_u64().unwrap()),
        );
        assert_eq!(
            kept,
            theirs[0]["keep"].as_array().unwrap().iter().map(night).collect(),
            "{rules}"
        );
    }
}

#[needs_programs("faketime")]
#[test]
fn the_calendar_is_refused_for_a_clock_that_is_wrong() {
    for last in ["2025-01-02 00:00:00", "2024-01-01 00:00:00", "2099-01-01 00:00:00"] {
        let home = home_with(&["t/file"]);
        ["2025-01-01 00:00:00", "2025-01-02 00:00:00", last]
            .into_iter()
            .for_each(|time| at(&home, time));
        home.run(PRUNE).args("--keep-daily 1").refuses(2, "do not ascend").hints("--keep-last");
        home.run(PRUNE).args("--keep-last 1").succeeds();
        assert_eq!(archives(&home).len(), 2);
    }
    with_nights(1).run(PRUNE).args("--keep-daily 1").succeeds();
}

#[test]
fn every_state_in_between_reads_and_the_next_run_finishes() {
    let home = with_nights(5);
    home.shell("cp -r b before").succeeds();
    home.run(PRUNE).args("--keep-last 2").succeeds();
    let done = archives(&home);
    for left in 1..=4 {
        home.shell(&format!("cp before/*-0000000[1-{left}]-* b")).succeeds();
        home.run("verify -k key b").succeeds();
        restore(&home, "--at 4");
        home.assert_holds("out/t/log", log_of(4));
        home.run(PRUNE).args("--keep-last 2").succeeds();
        assert_eq!(archives(&home), done);
    }
}

#[test]
fn nothing_goes_unless_all_that_is_kept_verifies() {
    for damaged in [1, 3] {
        let home = with_nights(5);
        let name = &archives(&home)[damaged];
        home.write(name, flipped(&home.read(name), &[1000]));
        let before = archives(&home);
        home.run(PRUNE).args("--keep-last 3").fails(4, "damaged");
        assert!(before.iter().all(|it| home.path(it).exists()));
    }
    let home = with_nights(4);
    home.shell("rm b/*-00000002-*").succeeds();
    home.run(PRUNE).args("--keep-last 1").refuses(4, "left as it is");
}

#[test]
fn what_the_device_or_a_mark_may_need_is_kept() {
    let home = with_nights(3);
    home.shell("chmod 0 t/log").succeeds();
    (0..3).for_each(|_| drop(home.run(NIGHT).fails(6, "cannot read")));
    home.run(PRUNE).args("--keep-last 1").succeeds();
    assert_eq!(parents(&home), [(3, None), (5, Some(3)), (6, Some(5))]);
    home.run("list -k key b --at 5").fails(6, "night 3 is the last");

    // The full archive arrives, and the device never learns of it.
    home.shell("chmod 600 t/log").succeeds();
    home.shell(
        "sivcrypt pack -k key t --snapshot state --full --to-command -- sh -c 'cat >b/{}; exit 1'",
    )
    .fails(1, "failed");
    home.run(PRUNE).args("--keep-last 1").succeeds();
    night(&home);
    assert_eq!(parents(&home), [(6, None), (7, None), (8, Some(6))]);
}

#[test]
fn locks_and_signatures_are_not_weakened_unasked() {
    let home = home_with(&["t/file"]);
    ["id", "escrow", "wrong"].into_iter().for_each(|name| drop(home.identity(name, "")));
    home.shell("for key in device server; do sivcrypt keygen -q --signing -o $key >/dev/null; sivcrypt pubkey $key; done >signers").succeeds();
    for _ in 0..3 {
        home.run("pack -R id.pub -R escrow.pub --trust-rng --sign device --parity t --snapshot state --output-dir b").succeeds();
    }
    let prune = |options| home.run("prune -q -i id b --keep-last 1 --trust-rng").args(options);
    prune("").refuses(2, "need recipients");
    prune("-R id.pub -R escrow.pub --sign server").refuses(2, "it is signed").hints("--signer");
    prune("-R id.pub --sign server --signer signers")
        .refuses(2, "other kinds of locks")
        .hints("--change-locks");
    prune("-R wrong.pub -R escrow.pub --sign server --signer signers")
        .refuses(3, "fails its check");
    prune("-R id.pub -R escrow.pub --sign server --signer signers").succeeds();
    home.run("verify -i escrow --signer signers b").succeeds();
    assert!(
        home.run("inspect --json").arg(&archives(&home)[0]).succeeds().json()[0]["parity_percent"]
            == 5
    );
}

#[test]
fn the_report_gives_each_reason_and_the_bytes() {
    let home = with_nights(5);
    let sizes = || Vec::from_iter(archives(&home).iter().map(|it| home.read(it).len()));
    let removed: usize = sizes()[..3].iter().sum();
    let report = home.run("prune -k key b --keep-last 3 --json").succeeds().json().remove(0);
    let kept = report["kept"].as_array().unwrap().iter();
    let kept = Vec::from_iter(kept.map(|it| json!([it["number"], it["merged"], it["reasons"]])));
    let expected = json!([
        [3, true, ["last"]],
        [4, false, ["last", "the device may build on it"]],
        [5, false, ["last", "newest"]]
    ]);
    assert_eq!((json!(kept), &report["dropped"]), (expected, &json!([1, 2])));
    assert!(report["removed_bytes"] == removed && report["written_bytes"] == sizes()[0]);
    assert!(report["folder"] == "b" && report["series"] == archives(&home)[0][2..10]);
    let missing = home.run("prune -k key nowhere --keep-last 3 --json").finish().ended(1).json();
    assert!(missing[0]["folder"] == "nowhere" && missing[0]["ok"] == false);
}

#[test]
fn a_night_that_cannot_be_restored_goes_only_if_nothing_could_need_it() {
    // Night 2 is lost, so 3 and 4 have a gap behind them. Night 6 is an upload that was cut.
    let home = with_nights(4);
    home.shell("rm b/*-00000002-*").succeeds();
    home.run(NIGHT).arg("--full").succeeds();
    let cut = "--to-command -- sh -c 'head -c 300 >b/{}; exit 1'";
    home.shell(&format!("sivcrypt pack -k key t --snapshot state {cut}")).finish().ended(1);
    night(&home);
    let left = |rule| {
        home.run(PRUNE).args(rule).succeeds();
        Vec::from_iter(parents(&home).into_iter().map(|it| it.0))
    };
    assert_eq!(left("--keep-last 3"), [1, 3, 4, 5, 7]);
    assert_eq!(left("--keep-last 2"), [5, 7]);
}

#[needs_programs("flock")]
#[test]
fn it_waits_for_another_run_unless_it_changes_nothing() {
    let home = with_nights(3);
    let beside_another = |seconds, option| {
        let prune = format!("\"$BINARY\" {PRUNE} --keep-last 1 {option}");
        home.shell(&format!("flock b timeout {seconds} {prune}")).finish().status
    };
    assert_eq!(beside_another(1, ""), 124);
    assert_eq!(beside_another(60, "--dry-run"), 0);
    assert_eq!(archives(&home).len(), 3);
}

#[test]
fn it_names_a_missing_credential_and_a_file_with_no_header() {
    let home = with_nights(3);
    home.run("prune b --keep-last 1").finish().says("no credential was given");
    let last = archives(&home).pop().unwrap();
    home.write("b/unknown.siv", &home.read(last)[..50]);
    home.run(PRUNE).args("--keep-last 1").fails(6, "unknown which night");
}

#[test]
fn a_file_that_only_its_name_places_is_never_removed() {
    let home = with_nights(4);
    let first = archives(&home).remove(0);
    home.shell(&format!("cp {first} b/copy && truncate -s 50 {first}")).succeeds();
    home.run(PRUNE).args("--keep-last 1").succeeds();
    assert!(home.path(&first).exists() && !home.path("b/copy").exists());
}
