//! `--parity` and `repair`. The library's tests try each kind of damage at its limit.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;

use crate::harness::*;

/// 74 data blocks, and one row of 32 for parity.
const LEN: usize = 300_000;
const BLOCK: usize = 4096;

fn with_parity() -> (Home, Vec<u8>) {
    let home = Home::with_data(LEN);
    home.run("encrypt -k key --parity data").succeeds();
    let file = home.read("data.siv");
    assert_eq!(file.len(), (74 + 32) * BLOCK);
    (home, file)
}

fn zeroed(file: &[u8], first: usize, count: usize) -> Vec<u8> {
    let mut file = file.to_vec();
    file[first * BLOCK..][..count * BLOCK].fill(0);
    file
}

#[test]
fn readers_mend_unasked_and_warn() {
    let (home, file) = with_parity();
    home.run("decrypt -k key -c data.siv").prints(pattern(LEN));
    for bad in [zeroed(&file, 0, 32), zeroed(&file, 100, 1)] {
        home.write("bad.siv", &bad);
        home.run("decrypt -k key -c bad.siv").warns("sivcrypt repair").printed(pattern(LEN));
        home.run("decrypt -k key --salvage -c bad.siv").warns("100%").printed(pattern(LEN));
        home.run("decrypt -k key").piping(&bad).warns("lost").printed(pattern(LEN));
        home.run("decrypt -k key -q --offset -9 -c bad.siv").prints(&pattern(LEN)[LEN - 9..]);
        assert_eq!(home.run("inspect --json bad.siv").succeeds().json()[0]["parity_percent"], 5);
    }
    home.write("bad.siv", zeroed(&file, 0, 33));
    home.run("decrypt -k key bad.siv").refuses(4, "beyond repair");
}

#[test]
fn verify_fails_for_any_lost_block_and_says_whether_it_can_be_mended() {
    let (home, file) = with_parity();
    home.write("parity.siv", zeroed(&file, 100, 1));
    home.write("past.siv", zeroed(&file, 20, 33));
    home.write("start.siv", zeroed(&file, 0, 33));
    home.run("encrypt -k key data -o plain.siv").succeeds();
    let run = home.run("verify -k key --json data.siv parity.siv past.siv start.siv plain.siv");
    let lines = run.finish().ended(4).hints("sivcrypt repair").json();
    let verdicts: Vec<_> =
        lines.iter().map(|line| json!([line["status"], line["repairable"]])).collect();
    assert_eq!(json!(verdicts), json!([[0, true], [4, true], [4, false], [4, false], [0, false]]));
}

#[test]
fn a_file_is_replaced_by_the_original_and_a_whole_one_is_left_alone() {
    let (home, file) = with_parity();
    let inode = || sivcrypt_fs::FileInfo::at(&home.path("data.siv")).unwrap().id;
    let before = inode();
    for line in ["repair data.siv", "repair --parity data.siv", "repair --check data.siv"] {
        home.run(line).prints("");
        assert_eq!(inode(), before);
    }

    let time = UNIX_EPOCH + Duration::from_secs(1_600_000_000);
    for bad in [zeroed(&file, 0, 32), [b"x", &file[..]].concat(), [&file[..], b"x"].concat()] {
        home.write("data.siv", bad);
        #[cfg(unix)]
        std::fs::set_permissions(home.path("data.siv"), PermissionsExt::from_mode(0o640)).unwrap();
        home.set_modified("data.siv", time);
        assert_eq!(
            home.run("repair --json data.siv").warns("data.siv").json()[0]["rewritten"],
            true
        );
        home.assert_holds("data.siv", &file);
        assert_eq!(home.modified("data.siv"), time);
        #[cfg(unix)]
        assert_eq!(home.mode("data.siv"), 0o640);
    }
    home.assert_files(&["data", "data.siv", "key"]);
}

#[test]
fn past_the_limit_nothing_changes() {
    let (home, file) = with_parity();
    home.write("data.siv", zeroed(&file, 20, 33));
    for flags in ["", " --parity=0", " --parity=50", " -o out", " --from data.siv", " --check"] {
        let run = home.run(&format!("repair data.siv{flags}"));
        run.refuses(4, "8128 bytes of the container are lost (81280-85343, 211328-215391)")
            .hints("--salvage");
    }
}

#[test]
fn a_second_file_after_the_end_is_never_cut_off() {
    let (home, file) = with_parity();
    let other = home.run("encrypt -k key -c data").succeeds().stdout;
    home.write("both.siv", [&file[..], &other].concat());
    home.run("repair both.siv").warns("another sivcrypt file");
    home.run("repair both.siv --parity=0").refuses(1, "would be lost").hints("-o");
    home.assert_holds("both.siv", [&file[..], &other].concat());
    home.run("repair -q -c both.siv").prints(&file);
}

#[test]
fn a_scrub_reports_on_each_file_of_a_tree() {
    let home = Home::with_data(LEN);
    let file = home.run("encrypt -k key --parity=100 -c data").succeeds().stdout;
    home.write("tree/a.siv", &file);
    home.write("tree/deep/b.siv", zeroed(&file, 3, 2));
    let lines = home
        .run("repair --check --recursive --json tree")
        .fails(4, "34% of the repair margin")
        .json();
    let fields = |name: &str| json!(lines.iter().map(|line| &line[name]).collect::<Vec<_>>());
    assert_eq!(fields("status"), json!([0, 4]));
    assert_eq!(fields("lost_blocks"), json!([0, 2]));
    assert_eq!(fields("margin_used_percent"), json!([0, 34]));
    assert_eq!(fields("repairable"), json!([true, true]));

    home.run("repair --recursive tree").warns("2 blocks");
    home.assert_holds("tree/deep/b.siv", &file);
    home.run("repair --check --recursive tree").prints("");
}

#[test]
fn parity_is_added_changed_and_removed() {
    let home = Home::with_container(LEN);
    let plain = home.read("data.siv");
    home.run("repair data.siv").refuses(4, "no repair data").hints("--parity");
    home.run("repair --check data.siv").refuses(4, "no repair data");
    for (flag, percent) in
        [("--parity=0", json!(null)), ("--parity", json!(5)), ("--parity=70%", json!(70))]
    {
        home.run("repair data.siv").arg(flag).prints("");
        assert_eq!(
            home.run("inspect --json data.siv").succeeds().json()[0]["parity_percent"],
            percent
        );
    }
    home.write("data.siv", zeroed(&home.read("data.siv"), 0, 96));
    home.run("repair -q --parity=0 data.siv").prints("");
    home.assert_holds("data.siv", plain);
}

#[test]
fn pipes_and_copies_work() {
    let (home, file) = with_parity();
    home.run("repair -q").piping(zeroed(&file, 5, 32)).prints(&file);
    home.run("repair --check").piping(zeroed(&file, 5, 1)).fails(4, "1 block");
    home.write("a.siv", zeroed(&file, 0, 70));
    home.write("b.siv", zeroed(&file, 30, 70));
    home.run("repair -q a.siv --from b.siv -o out.siv").refuses(4, "beyond repair");
    home.run("repair -q a.siv --from b.siv --from -").piping(&file[..40 * BLOCK]).prints("");
    home.assert_holds("a.siv", &file);
    home.run("encrypt -k key --parity data -o other.siv").succeeds();
    home.run("repair b.siv --from other.siv").refuses(2, "other.siv: not a copy");
}

#[test]
fn it_goes_around_compressed_and_padded_files_too() {
    let home = Home::with_data(LEN);
    home.write(
        "bad.siv",
        zeroed(&home.run("encrypt -k key -z --pad --parity -c data").succeeds().stdout, 0, 1),
    );
    home.run("decrypt -k key -c bad.siv").warns("1 block").printed(pattern(LEN));
    home.run("decrypt -k key --salvage")
        .piping(home.read("bad.siv"))
        .warns("1 block")
        .printed(pattern(LEN));
    home.run("decrypt -k key -qc --offset -9 bad.siv").prints(&pattern(LEN)[LEN - 9..]);
}

#[test]
fn an_archive_heals_too() {
    let home = Home::with_data(LEN);
    home.run("pack -k key --no-compress --parity data -o tree.siv").succeeds();
    home.write("tree.siv", zeroed(&home.read("tree.siv"), 0, 32));
    home.run("list -k key tree.siv").warns("32 blocks").printed("data\n");
    home.run("unpack -k key tree.siv -C out").warns("32 blocks");
    home.assert_holds("out/data", pattern(LEN));
    assert_eq!(
        home.run("verify -k key --json tree.siv").fails(4, "32 blocks").json()[0]["repairable"],
        true
    );
}

#[test]
fn rekey_keeps_the_repair_data_and_mends() {
    let (home, file) = with_parity();
    home.run("keygen -o new").succeeds();
    home.write("data.siv", zeroed(&file, 20, 33));
    home.run("rekey -k key --new-key-file new data.siv").refuses(4, "beyond repair");
    home.write("data.siv", zeroed(&file, 0, 32));
    home.run("rekey -k key --new-key-file new data.siv").succeeds();
    home.run("repair --check data.siv").prints("");
    home.run("decrypt -k new -c data.siv").prints(pattern(LEN));
}

#[test]
fn wrong_usage_is_refused() {
    let (home, _) = with_parity();
    home.run("encrypt -k key -a data -o text.siv").succeeds();
    for (line, status, cause) in [
        ("encrypt -k key --parity -a -c data", 2, "--armor"),
        ("encrypt -k key --parity=101 -c data", 2, "0 to 100"),
        ("repair --parity text.siv", 2, "armor"),
        ("repair --parity data", 4, "not a sivcrypt file"),
        ("repair --check --parity data.siv", 2, "--parity"),
        ("repair --json -c data.siv", 2, "--json"),
        ("repair data.siv text.siv -o out", 2, "one input"),
        ("repair data.siv -o text.siv", 1, "exists"),
        ("repair data.siv -fo data.siv", 1, "input"),
        ("repair data.siv --from text.siv -fo text.siv", 1, "input"),
        (if cfg!(windows) { "repair NUL" } else { "repair /dev/null" }, 2, "regular file"),
        ("repair missing.siv", 1, "missing.siv"),
    ] {
        home.run(line).refuses(status, cause);
    }
}

#[test]
fn a_file_that_only_holds_a_container_is_not_replaced_by_it() {
    let home = Home::with_data(1000);
    home.run("encrypt -k key --parity data").succeeds();
    home.run("keygen -o new").succeeds();
    let (inner, foreign) = (home.read("data.siv"), pattern(20_000));
    for outer in [[&foreign[..], &inner].concat(), [&inner[..], &foreign].concat()] {
        home.write("all.tar", &outer);
        home.run("rekey -k key --new-key-file new all.tar")
            .refuses(1, "other data")
            .hints("-o FILE");
        home.run("repair --parity=20 all.tar").refuses(1, "other data");
        home.run("repair all.tar").finish();
        home.assert_holds("all.tar", outer);
        home.run("repair all.tar -c").finish().ended(0).printed(&inner);
    }
}
