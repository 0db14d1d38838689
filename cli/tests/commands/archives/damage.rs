//! Archives that are damaged, and runs that are ended.

use super::tree::*;
use crate::harness::*;

const MIB: usize = 1 << 20;

/// In `t.siv`, `t/c` ends and `t/d` lies just past 2.5 MiB.
fn packed() -> (Home, Vec<u8>) {
    let home = home_with(&["t/a", "t/d", "t/z/last"]);
    for (name, len) in [("t/b", MIB), ("t/c", 3 * MIB / 2), ("t/e", 2 * MIB)] {
        home.write(name, pattern(len));
    }
    std::fs::hard_link(home.path("t/c"), home.path("t/link")).unwrap();
    home.run("pack -k key t --no-compress --snapshot state -o t.siv").succeeds();
    let archive = home.read("t.siv");
    (home, archive)
}

#[test]
fn nothing_gets_a_name_unless_all_is_verified() {
    let (home, archive) = packed();
    for bad in [flipped(&archive, &[4 * MIB]), archive[..archive.len() - 1].to_vec()] {
        home.write("bad.siv", &bad);
        home.run("unpack -k key bad.siv -C out").refuses(4, "bad.siv");
        home.run("unpack -k key -f").piping(&bad).refuses(4, "standard input");
    }
    home.write("bad.siv", flipped(&archive, &[4 * MIB]));
    home.run("unpack -k key bad.siv -C out --only t/b").succeeds();
}

#[test]
fn salvage_restores_what_damage_did_not_touch_and_lists_the_rest() {
    let (home, archive) = packed();
    home.write("bad.siv", flipped(&archive, &[HEADER - 1, 5 * MIB / 2]));
    let salvage = |folder| home.run("unpack -k key --salvage -C").arg(folder);
    for (folder, call) in [
        ("one", salvage("one").arg("bad.siv")),
        ("two", salvage("two").piping(home.read("bad.siv"))),
    ] {
        call.fails(4, "t/c: lost").says("t/link: lost").never_says("t/b");
        assert_eq!(files_in(&home, folder), ["t/a", "t/b", "t/d", "t/e", "t/z/last"]);
        home.assert_holds(format!("{folder}/t/b"), pattern(MIB));
    }
    salvage("whole").arg("t.siv").succeeds();
    assert_same(&home, "t", "whole/t");
}

#[test]
fn salvage_without_the_index_keeps_what_comes_before_the_cut() {
    let (home, archive) = packed();
    home.write("cut.siv", &archive[..4 * MIB]);
    home.run("unpack -k key --salvage cut.siv -C out").fails(4, "index is lost").says("t/e: lost");
    assert_eq!(files_in(&home, "out"), ["t/a", "t/b", "t/c", "t/d"]);

    home.write("t/a", "new\n");
    home.set_modified("t/e", std::time::SystemTime::now());
    home.run("pack -k key t --no-compress --snapshot state -o 1.siv").succeeds();
    home.write("1.siv", &home.read("1.siv")[..3 * MIB / 2]);
    home.run("unpack -k key --salvage 1.siv t.siv -C chain").fails(4, "1.siv: its index is lost");
    home.assert_holds("chain/t/a", "new\n");
    home.assert_holds("chain/t/z/last", "t/z/last");
}

#[test]
fn repair_data_mends_an_archive_for_every_reader() {
    let (home, _) = packed();
    home.run("pack -k key t --no-compress --parity -o safe.siv").succeeds();
    let mut archive = home.read("safe.siv");
    archive[5 * MIB / 2..][..100_000].fill(0);
    home.write("bad.siv", &archive);
    home.run("unpack -k key bad.siv -C one").warns("sivcrypt repair");
    home.run("unpack -k key -C two").piping(&archive).warns("sivcrypt repair");
    home.run("unpack -k key bad.siv -C three --only t").warns("sivcrypt repair");
    archive.insert(MIB, 0);
    home.run("unpack -k key --salvage -C four").piping(&archive).warns("sivcrypt repair");
    for folder in ["one/t", "two/t", "three/t", "four/t"] {
        assert_same(&home, "t", folder);
    }

    archive.remove(MIB);
    archive[9 * MIB / 4..][..MIB / 2].fill(0);
    home.write("bad.siv", &archive);
    home.run("unpack -k key bad.siv -C none").refuses(4, "bad.siv");
    home.run("unpack -k key bad.siv --salvage -C rest").fails(4, "t/c: lost");
    assert_eq!(files_in(&home, "rest"), ["t/a", "t/b", "t/z/last"]);
}

#[test]
fn a_signed_archive_names_no_file_until_its_trailer_is_checked() {
    let (home, _) = packed();
    home.run("keygen --signing -o cam").succeeds();
    home.write("cam.pub", home.run("pubkey cam").succeeds().stdout);
    home.run("pack -k key t --sign cam --no-compress -o signed.siv").succeeds();
    home.run("unpack -k key --signer cam.pub signed.siv -C out").succeeds();
    assert_same(&home, "t", "out/t");
    home.run("unpack -k key --signer cam.pub t.siv -C none").refuses(3, "not signed");

    let archive = home.read("signed.siv");
    home.write("bad.siv", flipped(&archive, &[archive.len() - 30]));
    for command in [
        "unpack -k key -C none",
        "unpack -k key --signer cam.pub -C none --only t/a",
        "unpack -k key --signer cam.pub -C none --salvage",
        "list -k key --signer cam.pub",
        "decrypt -k key --signer cam.pub -c",
        "decrypt -k key --signer cam.pub -o none --length 9",
        "verify -k key",
    ] {
        home.run(command).arg("bad.siv").refuses(4, "signature");
        home.run(command).piping(home.read("bad.siv")).refuses(4, "signature");
    }
    // With no signer given, a signature proves nothing, so the index serves.
    home.run("unpack -k key bad.siv -C one --only t/a").succeeds();
    home.run("unpack -k key --salvage bad.siv -C rescued").fails(4, "signature");
    assert_same(&home, "t", "rescued/t");
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_no_plaintext_behind() {
    let (home, _) = packed();
    let script = "mkfifo pipe && mkdir out || exit
        \"$BINARY\" unpack -T1 -k key -C out <pipe & exec 3>pipe
        head -c 3000000 t.siv >&3
        until [ -e out/.sivcrypt-*/t/b ]; do sleep 0.01; done
        kill $! && wait $!; echo $?; ls -A out";
    home.shell(script).finish().printed("143\n");
}
