//! Names that a night may not hold as they were.

use sivcrypt_tests::needs_root;

use super::super::tree::*;
use super::*;

#[test]
fn a_mark_stands_until_the_name_is_read_and_bears_only_on_that() {
    let home = with_nights(2);
    home.shell("echo more >>t/log && chmod 0 t/log").succeeds();
    (0..2).for_each(|_| drop(home.run(NIGHT).fails(6, "t/log: cannot read")));
    for line in ["unpack -k key b -C marked", "list -k key b", "verify -k key b"] {
        home.run(line)
            .fails(6, "t/log: could not be read when it was packed; night 2 is the last without");
    }
    home.assert_holds("marked/t/log", log_of(2));
    restore(&home, "--only t/1");
    home.run("history b").succeeds();
    assert!(home.run("history -k key b").fails(6, "t/log").text().contains("mark: t/log"));

    home.shell("chmod 600 t/log").succeeds();
    assert!(night(&home) < 5000);
    restore(&home, "");
    assert_same(&home, "t", "out/t");
}

#[test]
fn a_path_that_is_now_empty_or_not_named_is_marked_for_one_night() {
    for (change, paths) in [("rm u/v/*", "u/v"), ("true", ""), ("mkdir u/v/w", "u/v/w")] {
        let home = home_with(&["t/file", "u/v/file"]);
        home.run(NIGHT).arg("u/v").succeeds();
        home.shell(change).succeeds();
        home.run(NIGHT).args(paths).fails(6, "u/v: it held files in the last run");
        home.run("list -k key b").fails(6, "night 1 is the last");
        home.run(NIGHT).args(paths).succeeds();
        home.run("list -k key b").succeeds();
    }
}

#[test]
fn a_folder_that_became_a_link_keeps_its_past() {
    let home = home_with(&["t/file", "u/file"]);
    home.run(NIGHT).arg("u").succeeds();
    home.shell("rm -r u && ln -s nowhere u").succeeds();
    home.run(NIGHT).arg("u").fails(6, "u: only a link");
    home.run("unpack -k key b -C out").fails(6, "u: could not be read");
    home.assert_holds("out/u/file", "u/file");
}

#[needs_root]
#[test]
fn a_mount_point_with_nothing_mounted_keeps_what_the_chain_has() {
    let home = home_with(&["t/file", "t/data/below-the-mount"]);
    let mounted = format!(
        "unshare -m sh -c 'mount -t tmpfs none t/data && echo kept >t/data/file && \"$BINARY\" {NIGHT}'"
    );
    home.shell(&mounted).succeeds();
    (0..2)
        .for_each(|_| drop(home.run(NIGHT).fails(6, "t/data: nothing is mounted").hints("--full")));
    home.run("unpack -k key b -C marked").fails(6, "night 1 is the last");
    assert_eq!(files_in(&home, "marked/t/data"), ["file"]);

    // A full archive that nobody asked for does not clear it.
    home.run("pack -k key t --snapshot state --output-dir swapped").fails(6, "nothing is mounted");
    home.run(NIGHT).fails(6, "nothing is mounted");
    home.run(NIGHT).arg("--full").succeeds();
    restore(&home, "");
    assert_same(&home, "t", "out/t");
}

#[test]
fn a_patch_that_could_not_be_finished_gives_way_and_is_made_again() {
    let home = with_nights(1);
    home.write("t/log", noise(1, 20_000_000));
    let shrink = "sh -c '(head -c 1; truncate -s 30000 t/log; cat) >b/{}'";
    home.shell(&format!("sivcrypt pack -T1 -k key t --snapshot state --to-command -- {shrink}"))
        .fails(6, "t/log: changed");
    home.run("unpack -k key b -C marked").fails(6, "an earlier version is restored");
    home.assert_holds("marked/t/log", log_of(1));
    home.write("t/log", log_of(1));
    assert!(night(&home) < 2000);
    restore(&home, "");
    assert_same(&home, "t", "out/t");
}
