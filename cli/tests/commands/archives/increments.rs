//! `pack --snapshot`, and chains.

#[cfg(unix)]
use std::fs;

use super::tree::*;
#[cfg(unix)]
use crate::harness::*;

const PACK: &str = "pack -k key t --snapshot state -o";

/// What one archive's tar holds, without its folders.
#[cfg(unix)]
fn stored_in(home: &Home, archive: &str) -> String {
    let tar = home.run("decrypt -k key -c").arg(archive).succeeds().stdout;
    let headers = tar.chunks(512).filter(|block| &block[257..262] == b"ustar" && block[156] < b'5');
    let name = |block: &[u8]| String::from_utf8_lossy(&block[..100]).replace('\0', "");
    headers.map(name).collect::<Vec<_>>().join(" ")
}

#[cfg(unix)]
#[test]
fn a_chain_in_any_order_gives_the_tree_as_of_the_newest() {
    let home =
        home_with(&["t/d/linked", "t/edited", "t/file", "t/folder/x", "t/gone/deep/x", "t/same"]);
    home.shell("ln t/d/linked t/link && ln t/same t/twin").succeeds();
    home.run(PACK).arg("0.siv").succeeds();
    assert_eq!(home.mode("state"), 0o600);
    home.run(PACK).arg("1.siv").succeeds();
    assert_eq!(stored_in(&home, "1.siv"), "");

    let time = home.modified("t/edited");
    home.write("t/edited", "T/EDITED");
    home.set_modified("t/edited", time);
    home.shell("rm -r t/gone t/file t/folder && mkdir t/file && echo >t/file/x && ln -s same t/folder && mv t/d t/z").succeeds();
    home.run(PACK).arg("2.siv").succeeds();
    assert_eq!(stored_in(&home, "2.siv"), "t/edited t/file/x t/folder t/link t/z/linked");
    home.run("unpack -k key 2.siv 0.siv 1.siv -C second").succeeds();
    assert_same(&home, "t", "second/t");

    home.shell("mkdir t/gone && echo back >t/gone/deep && mv t/z t/y").succeeds();
    home.run(PACK).args("3.siv -a").succeeds();
    assert_eq!(stored_in(&home, "3.siv"), "t/gone/deep t/y/linked");
    home.run("unpack -k key 3.siv 1.siv - 2.siv 1.siv -C third")
        .piping(home.read("0.siv"))
        .succeeds();
    assert_same(&home, "t", "third/t");
    home.run("unpack -k key 3.siv 1.siv 0.siv 2.siv --only t/y -C part").succeeds();
    home.assert_holds("part/t/y/linked", "t/d/linked");
    assert!(listed(&home, "0.siv 1.siv").contains(&"t/gone/deep/x".into()));
    assert!(!listed(&home, "0.siv 1.siv 2.siv").iter().any(|name| name.contains("gone")));
}

#[test]
fn a_gap_a_fork_or_a_stranger_is_refused() {
    let home = home_with(&["t/file"]);
    home.run(PACK).arg("1.siv").succeeds();
    let state = home.read("state");
    home.run(PACK).arg("rolled-back.siv").succeeds();
    home.write("state", state);
    home.run(PACK).arg("2.siv").succeeds();
    home.run(PACK).arg("3.siv").succeeds();
    home.run("pack -k key t -o other.siv").succeeds();
    for command in ["list -k key", "unpack -k key -C out"] {
        for (archives, cause) in [
            ("1.siv 3.siv", "that night 3 builds on is missing; the newest whole night is 1"),
            ("2.siv 3.siv", "no night before it is whole"),
            ("other.siv 1.siv 2.siv", "of 2 series"),
            ("1.siv rolled-back.siv 2.siv 3.siv", "two nights have the number 2"),
        ] {
            home.run(command).args(archives).refuses(4, cause).never_says("leave");
        }
        home.run(command).piping(home.read("2.siv")).refuses(4, "the full archive is missing");
    }
}

#[cfg(unix)]
#[test]
fn a_writer_needs_no_private_key_and_a_failed_run_is_not_built_on() {
    let home = home_with(&["t/file"]);
    home.identity("id", "");
    let pack = "pack -R id.pub --trust-rng t --snapshot state -o";
    home.run(pack).arg("0.siv").succeeds();
    home.write("t/new", pattern(3_000_000));
    let script = format!("{{ sivcrypt {pack} - --no-compress; echo $? >status; }} | true");
    home.shell(&script).warns("does not advance");
    assert_eq!(home.text("status"), "1\n");
    home.run(pack).arg("1.siv").succeeds();
    home.run("unpack -i id 0.siv 1.siv -C out").succeeds();
    assert_same(&home, "t", "out/t");

    home.write("state", flipped(&home.read("state"), &[home.read("state").len() - 50]));
    home.run(pack).arg("2.siv").refuses(1, "damaged");
}

#[cfg(unix)]
#[test]
fn what_cannot_be_read_is_not_deleted_and_is_tried_again() {
    let home = home_with(&["t/file", "t/folder/deep/x", "t/z"]);
    home.run(PACK).arg("0.siv").succeeds();
    home.shell("echo changed >t/file && echo new >t/new && chmod 0 t/file t/new t/folder")
        .succeeds();
    let call = home.run(PACK).arg("1.siv");
    call.fails(6, "t/file: cannot read").says("t/folder: cannot read").says("t/new: cannot read");
    let whole = ["t/", "t/file", "t/folder/", "t/folder/deep/", "t/folder/deep/x", "t/z"];
    let listing =
        home.run("list -k key 0.siv 1.siv").fails(6, "night 1 is the last without this mark");
    assert!(listing.text().lines().eq(whole));

    home.shell("chmod 700 t/file t/new t/folder").succeeds();
    fs::remove_file(home.path("t/folder/deep/x")).unwrap();
    home.run(PACK).arg("2.siv").succeeds();
    home.run("unpack -k key 0.siv 1.siv 2.siv -C out").succeeds();
    assert_same(&home, "t", "out/t");
}

#[cfg(unix)]
#[test]
fn an_archive_that_replaces_one_of_its_chain_is_full() {
    for output in ["-f -o last.siv", ">last.siv"] {
        let home = home_with(&["t/first"]);
        let pack = format!("sivcrypt pack -k key t --snapshot state {output}");
        home.shell(&pack).succeeds();
        home.write("t/second", "new");
        home.shell(&pack).warns("a full one takes its place");
        home.run("unpack -k key last.siv -C out").succeeds();
        assert_same(&home, "t", "out/t");
    }
}

#[cfg(unix)]
#[test]
fn only_a_stored_archive_is_built_on() {
    let home = home_with(&["t/first"]);
    let pack = "sivcrypt pack -k key t --snapshot state";
    home.shell(&format!("{pack} | cat >lost.siv")).warns("does not advance");
    home.shell(&format!("{pack} >0.siv")).succeeds();
    for (name, output) in [("t/second", "| cat >/dev/null"), ("t/third", "-o /dev/null")] {
        home.write(name, "new");
        home.shell(&format!("{pack} {output}")).warns("does not advance");
    }
    home.shell(&format!("{pack} >1.siv")).succeeds();
    home.run("unpack -k key 1.siv -C out").refuses(4, "the full archive is missing");
    home.run("unpack -k key 0.siv 1.siv -C out").succeeds();
    assert_same(&home, "t", "out/t");
}
