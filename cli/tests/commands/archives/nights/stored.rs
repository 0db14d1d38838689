//! What was stored earlier, and a round trip for every system.

use sivcrypt_tests::pattern;

use super::super::tree::*;
use super::*;

fn with_fixtures(folder: &str, names: &[&str]) -> Home {
    let home = Home::new();
    home.write("key", std::fs::read(fixture("v1/key.txt")).unwrap());
    for name in names {
        let place = if name.ends_with(".siv") { format!("b/{name}") } else { name.to_string() };
        home.write(place, std::fs::read(fixture(&format!("{folder}/{name}"))).unwrap());
    }
    home
}

#[test]
fn a_chain_whose_archives_have_no_place_goes_on() {
    let home = with_fixtures("archives", &["full.siv", "increment-1.siv", "state"]);
    let old = listed(&home, "b");
    home.run("history b").fails(6, "only a credential");
    for len in [10_000, 20_000] {
        home.write("tree/new", noise(1, len));
        home.run("pack -k key tree --snapshot state --output-dir b").succeeds();
    }
    let keyless = home.run("history b --json").succeeds().json();
    assert!(keyless[0]["nights"][0]["number"] == 3 && keyless[0]["nights"][0]["full"] == false);
    assert_eq!(
        home.run("history -k key b --json").succeeds().json()[0]["nights"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
    assert_eq!(listed(&home, "b --at 2"), old);
    assert_eq!(listed(&home, "b"), ["tree/", "tree/new"]);

    home.run("pack -k key tree --snapshot state --output-dir b").succeeds();
    home.run("prune -q -k key b --keep-last 1").succeeds();
    assert_eq!((archives(&home).len(), listed(&home, "b --at 2")), (4, old));
    restore(&home, "");
    assert_same(&home, "tree", "out/tree");
}

#[test]
fn a_folder_that_holds_none_of_such_a_chain_gets_a_full_archive() {
    let home = with_fixtures("archives", &["state"]);
    home.write("tree/new", "new");
    home.run("pack -k key tree --snapshot state --output-dir b").warns("a full one");
    assert_eq!(listed(&home, "b"), ["tree/", "tree/new"]);
}

#[test]
fn a_stored_series_opens_and_its_state_goes_on() {
    let home = with_fixtures("nights", &["merged-2.siv", "patches-3.siv", "state"]);
    restore(&home, "--at 2");
    home.assert_holds("out/t/log", pattern(30_000));
    restore(&home, "");
    home.assert_holds("out/t/log.1", [&b"shifted"[..], &pattern(40_000)].concat());
    home.assert_holds("out/t/holes", [vec![0; 1 << 20], pattern(9000)].concat());

    home.write("t/holes", [vec![0; 1 << 20], pattern(9001)].concat());
    home.run(NIGHT).succeeds();
    home.run("list -k key b --changes").prints("changed t/\nchanged t/holes\ndeleted t/log.1\n");
    restore(&home, "");
    assert_same(&home, "t", "out/t");
}

#[test]
fn patches_and_pruning_round_trip() {
    let (home, mut data) = (Home::new(), noise(1, 300_000));
    for number in 0..4 {
        data.splice(number * 70_000..number * 70_000, noise(2, 100));
        home.write("t/data", &data);
        assert_eq!(night(&home) < 20_000, number > 0);
    }
    home.run("prune -q -k key b --keep-last 2").succeeds();
    home.run("verify -k key b").succeeds();
    restore(&home, "");
    assert_same(&home, "t", "out/t");
}
