//! What goes into an archive, and what comes out.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use super::tree::*;
use crate::harness::*;

#[test]
fn patterns_leave_out_names_and_all_below_them() {
    let home =
        home_with(&["t/a.o", "t/cache/x", "t/src/b.o", "t/src/cache", "t/src/top", "t/top", "t/é"]);
    let kept = ["t/", "t/src/", "t/src/top"];
    home.run("pack -k key t --exclude *.o --exclude cache --exclude ./t/top --exclude é -o t.siv")
        .succeeds();
    assert_eq!(listed(&home, "t.siv"), kept);

    let text = "# not kept\n*.o\n\n  cache  \n/t/top\né";
    let crlf = text.replace('\n', "\r\n");
    for saved in [text.into(), format!("\u{feff}{crlf}").into(), utf16le(&crlf), utf16be(text)] {
        home.write("patterns", saved);
        home.run("pack -k key t --exclude-from patterns -fo t.siv").succeeds();
        assert_eq!(listed(&home, "t.siv"), kept);
    }
    home.write("patterns", &utf16le(text)[2..]);
    home.run("pack -k key t --exclude-from patterns -fo t.siv").refuses(2, "line 2");
    home.run("pack -k key t --exclude-from missing -fo t.siv").refuses(1, "missing");
}

#[test]
fn the_output_the_seed_and_the_state_are_left_out() {
    let home = home_with(&["t/file", "t/.sivcrypt-0123456789"]);
    home.run("keygen --seed -o t/seed").succeeds();
    for _ in 0..2 {
        home.shell("sivcrypt pack -k key --seed-file t/seed t t/* -fo t/out.siv").succeeds();
        assert_eq!(listed(&home, "t/out.siv"), ["t/", "t/file"]);
    }
    home.write("t/state", "");
    let script = "sivcrypt pack -k key t --snapshot t/state >t/out.siv";
    home.shell(script).env("SIVCRYPT_SEED_FILE", "t/seed").succeeds();
    assert_eq!(listed(&home, "t/out.siv"), ["t/", "t/file"]);
}

#[test]
fn what_cannot_be_packed_is_refused_with_no_archive() {
    let home = home_with(&["t/file", "u/t/file"]);
    symlink("t", home.path("link")).unwrap();
    home.run("pack -k key t missing -o out.siv").refuses(1, "missing");
    home.run("pack -k key t u/t/../../u/../t ./t/file -o same.siv").succeeds();
    assert_eq!(listed(&home, "same.siv").len(), 2);
    home.shell("cd u && sivcrypt pack -k ../key t ../t -o out.siv").refuses(2, "clash");
    home.run("pack -k key link link/file -o out.siv").refuses(2, "clash");
    home.run("pack -k key t -o same.siv").refuses(1, "exists");
    home.run("pack -k key t/file -fo t/file").refuses(1, "input");
    home.run("pack -k key t -fo key").refuses(1, "key");
    home.run("pack -k key t --snapshot state -o state").refuses(2, "two names");
    home.run("pack -k key t --snapshot key -o out.siv").refuses(1, "not a sivcrypt snapshot");
}

#[test]
fn a_socket_is_no_loss() {
    let home = home_with(&["t/file"]);
    let _listener = UnixListener::bind(home.path("t/socket")).unwrap();
    home.run("pack -k key t -o t.siv").warns("t/socket");
    assert_eq!(listed(&home, "t.siv"), ["t/", "t/file"]);
}

#[test]
fn a_file_that_changes_or_vanishes_is_named_and_the_archive_is_kept() {
    let home = home_with(&["t/gone", "t/kept"]);
    let large = sivcrypt_tests::random_bytes(&mut sivcrypt_tests::Rng::with_seed(1), 6 << 20);
    // The run stands in the large file until the pipe is read.
    for (change, is_partial) in [("echo more >>t/a", false), (": >t/a", true)] {
        home.write("t/a", &large);
        home.write("t/gone", "");
        let script = format!(
            "{{ sivcrypt pack -T1 -k key t; echo $? >status; }} | {{ dd bs=1 count=1 status=none; {change}; rm t/gone; cat; }} >t.siv"
        );
        home.shell(&script).finish().says("t/a: changed").says("t/gone: vanished");
        home.assert_holds("status", "6\n");
        let unpacked = home.run("unpack -k key t.siv -fC out").finish();
        assert_eq!(unpacked.status, if is_partial { 6 } else { 0 }, "{}", unpacked.stderr);
        assert_eq!(home.read("out/t/a") == large, !is_partial);
        home.assert_holds("out/t/kept", "t/kept");
    }
}

#[test]
fn only_takes_names_and_the_folders_above_them() {
    let home = home_with(&["t/a", "t/private/b.txt", "t/private/c", "t/sub/d"]);
    fs::hard_link(home.path("t/a"), home.path("t/y")).unwrap();
    fs::hard_link(home.path("t/a"), home.path("t/z")).unwrap();
    home.shell("chmod 700 t/private && sivcrypt pack -k key t -o t.siv").succeeds();
    let line = "unpack -k key --only *.txt --only /t/sub/ -C";
    home.run(&format!("{line} one t.siv")).succeeds();
    home.run(&format!("{line} two")).piping(home.read("t.siv")).succeeds();
    for folder in ["one", "two"] {
        assert_eq!(files_in(&home, folder), ["t/private/b.txt", "t/sub/d"]);
        assert_eq!(home.mode(&format!("{folder}/t/private")), 0o700);
    }
    home.run("unpack -k key t.siv --only t/[yz] -C links").succeeds();
    assert_eq!(files_in(&home, "links"), ["t/y", "t/z"]);
    home.assert_holds("links/t/z", "t/a");
    home.run("unpack -k key --only t/z -C piped").piping(home.read("t.siv")).fails(6, "hard link");
    home.run("unpack -k key t.siv --only t/a --only b.txt -C none").refuses(1, "b.txt");
    home.run("unpack -k key --only b.txt -C none").piping(home.read("t.siv")).refuses(1, "b.txt");
}

#[test]
fn one_file_costs_the_index_and_its_own_frames() {
    let home = home_with(&["t/middle"]);
    ["t/a", "t/z"].into_iter().for_each(|name| home.write(name, pattern(6_000_000)));
    home.run("pack -k key t --no-compress -o t.siv").succeeds();
    for (command, most) in [("list", 600_000), ("unpack -C out --only t/middle", 1_800_000)] {
        // A shell's counters take in those of the children that it has waited for.
        let script = format!(
            "sivcrypt {command} -k key t.siv >listed && sed -n 's/^rchar: //p' /proc/$$/io"
        );
        let read: usize = home.shell(&script).succeeds().text().trim().parse().unwrap();
        assert!(read < most, "{command} read {read} bytes");
    }
    home.assert_holds("out/t/middle", "t/middle");
}

#[test]
fn other_files_are_no_archives() {
    let home = Home::with_container(5000);
    home.run("encrypt -k key -z -o z.siv").piping(pattern(5000)).succeeds();
    for command in ["list -k key", "unpack -k key -C out"] {
        for name in ["data.siv", "z.siv"] {
            home.run(command).arg(name).refuses(4, "not an archive").hints("tar");
            home.run(command).piping(home.read(name)).refuses(4, "not an archive");
        }
    }
}
