//! What a merged archive holds, when earlier nights stay below it.

use std::fs;
use std::os::unix::fs::{FileExt, MetadataExt};

use sivcrypt_tests::needs_programs;

use super::super::tree::*;
use super::*;

/// It keeps the night of January, and merges those after it into the last but two.
const PRUNE: &str = "prune -q -k key b --keep-monthly 2 --keep-last 3";

/// Night 1 is on the last of January, and the others on their day of February.
fn pack(home: &Home, number: usize, output: &str) -> Finished {
    let day = if number == 1 { "01-31".into() } else { format!("02-{number:02}") };
    let clock = format!("TZ=UTC NO_FAKE_STAT=1 faketime -f '@2025-{day} 02:00:00'");
    let pack = "pack -T1 -k key t --snapshot state --no-sync";
    home.shell(&format!("{clock} \"$BINARY\" {pack} {output}")).finish()
}

fn overwrite(home: &Home, name: &str, offsets: &[u64], len: usize) {
    let file = fs::File::options().create(true).truncate(false).write(true).open(home.path(name));
    let file = file.unwrap();
    offsets.iter().for_each(|&offset| file.write_all_at(&noise(offset, len), offset).unwrap());
}

fn has_patches(home: &Home, archive: &str) -> bool {
    home.run("inspect --json").arg(archive).succeeds().json()[0]["place"]["has_patches"] == true
}

#[needs_programs("faketime")]
#[test]
fn it_gives_the_same_tree_and_holds_only_what_changed() {
    let home = Home::new();
    let night = |number| drop(pack(&home, number, "--output-dir b").ended(0));
    for (seed, name) in (1..).zip(["early", "gone", "moved", "paged", "same", "target"]) {
        home.write(format!("t/{name}"), noise(seed, 200_000));
    }
    night(1);
    home.shell("cd t; rm gone; mv moved renamed; ln same twin; ln target witness; echo >added")
        .succeeds();
    overwrite(&home, "t/early", &[8192], 4096);
    overwrite(&home, "t/paged", &[0, 98_304], 4096);
    night(2);
    home.shell("cd t; echo other >next; mv next target").succeeds();
    overwrite(&home, "t/sparse", &[8192, 1 << 20, 3 << 20], 9000);
    night(3);
    overwrite(&home, "t/paged", &[40_960], 5000);
    overwrite(&home, "t/sparse", &[2 << 20], 5000);
    (4..=6).for_each(night);

    let check = || {
        restore(&home, "");
        assert_same(&home, "t", "out/t");
        let metadata = |name| home.path(format!("out/t/{name}")).metadata().unwrap();
        assert!(metadata("sparse").blocks() < 500 && metadata("twin").nlink() == 2);
    };
    home.run(PRUNE).succeeds();
    check();
    let merged = &archives(&home)[1];
    assert_eq!(parents(&home)[..2], [(1, None), (4, Some(1))]);
    assert!(has_patches(&home, merged) && home.read(merged).len() < 300_000);
    let changes = home.run("list -k key --changes").arg(merged).succeeds().text();
    for line in ["added   t/added", "deleted t/gone", "changed t/paged", "added   t/renamed"] {
        assert!(changes.contains(line), "{changes}");
    }

    home.run("prune -q -k key b --keep-last 3").succeeds();
    check();
    assert!(!has_patches(&home, &archives(&home)[0]));
}

#[needs_programs("faketime")]
#[test]
fn a_file_that_was_read_in_part_stays_so_and_brings_back_no_deleted_one() {
    let in_part = |home: &Home, number| {
        home.write("t/file", noise(number as u64, 9_000_000));
        pack(home, number, SHRINKING).ended(6);
    };
    for first in ["nothing", "a whole file", "a partial file", "a link"] {
        let home = home_with(&["t/other", "b/.keep"]);
        match first {
            "a whole file" => home.write("t/file", "deleted"),
            "a link" => drop(home.shell("ln -s other t/file").succeeds()),
            _ => {}
        }
        match first {
            "a partial file" => in_part(&home, 1),
            _ => drop(pack(&home, 1, "--output-dir b").ended(0)),
        }
        home.shell("rm -f t/file").succeeds();
        pack(&home, 2, "--output-dir b").ended(0);
        in_part(&home, 3);
        (4..=5).for_each(|number| drop(pack(&home, number, "--output-dir b").ended(0)));

        let third = |folder: &str| {
            let run =
                home.run("unpack -q -k key b --at 3 --no-sync -C").arg(folder).finish().ended(6);
            (home.read(format!("{folder}/t/file")), run.stderr.contains("the rest is zeros"))
        };
        let (content, says_so) = third("before");
        home.run(PRUNE).succeeds();
        assert_eq!(parents(&home)[1], (3, Some(1)));
        assert!(says_so && third("after") == (content, first != "a whole file"), "{first}");
    }
}

#[needs_programs("faketime")]
#[test]
fn a_hard_link_keeps_its_content_when_its_target_has_moved_on() {
    let home = home_with(&["t/other"]);
    for (number, (change, status)) in (1..).zip([
        ("true", 0),
        ("echo old >target; ln target witness", 0),
        ("echo new >next; mv next target; chmod 0 witness", 6),
        ("rm -f witness", 0),
        ("true", 0),
    ]) {
        home.shell(&format!("cd t; {change}")).succeeds();
        pack(&home, number, "--output-dir b").ended(status);
    }
    home.run(PRUNE).succeeds();
    assert_eq!(parents(&home)[1], (3, Some(1)));
    home.run("unpack -q -k key b --at 3 --no-sync -C out").finish().ended(6);
    home.assert_holds("out/t/target", "new\n");
    home.assert_holds("out/t/witness", "old\n");
}
