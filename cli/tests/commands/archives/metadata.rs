//! What an archive keeps, as we and other tars restore it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt, lchown, symlink};
use std::time::{Duration, UNIX_EPOCH};

use rustix::fs::{CWD, FileType, Mode};
use sivcrypt_tests::needs_programs;

use super::tree::*;
use crate::harness::*;

/// `user::rwx,user:4321:r--,group::r-x,mask::r-x,other::---`, as Linux stores it.
const ACL: &[u8] = b"\x02\0\0\0\x01\0\x07\0\xff\xff\xff\xff\x02\0\x04\0\xe1\x10\0\0\
    \x04\0\x05\0\xff\xff\xff\xff\x10\0\x05\0\xff\xff\xff\xff\x20\0\0\0\xff\xff\xff\xff";

/// A tree `t` with some of everything that this user can make, packed in `t.siv`.
fn packed(more: impl FnOnce(&Home)) -> Home {
    let split = format!("t/{}/{}", "d".repeat(120), "e".repeat(90));
    let long = format!("t/{0}/{0}", "é".repeat(100));
    let home = home_with(&["t/a b\nc", "t/locked/file", "t/acl/file", "t/tool", &split, &long]);
    home.write("t/large", pattern(2_500_000));
    home.write("t/nothing", "");
    home.write(OsStr::from_bytes(b"t/caf\xe9"), "Latin-1");
    home.write(OsStr::from_bytes(&[&b"t/"[..], &[0xff; 200]].concat()), "long, and no UTF-8");
    fs::create_dir(home.path("t/empty")).unwrap();
    symlink("../nowhere", home.path("t/link")).unwrap();
    symlink("/x".repeat(100), home.path("t/long-link")).unwrap();
    fs::hard_link(home.path(&long), home.path("t/again")).unwrap();
    fs::hard_link(home.path(&split), home.path("t/split-again")).unwrap();
    for (name, data) in
        [("t/holes", &[0, 5 << 20][..]), ("t/tail", &[(9 << 20) - 4]), ("t/void", &[])]
    {
        let file = File::create(home.path(name)).unwrap();
        file.set_len((9 << 20) + 1).unwrap();
        data.iter().for_each(|&offset| file.write_all_at(b"data!", offset).unwrap());
    }
    let node =
        |name, kind, device| rustix::fs::mknodat(CWD, home.path(name), kind, Mode::RUSR, device);
    node("t/fifo", FileType::Fifo, 0).unwrap();
    if is_root() {
        // Not every root may make devices.
        let _ = node("t/null", FileType::CharacterDevice, rustix::fs::makedev(1, 3));
        lchown(home.path("t/link"), Some(1), Some(1)).unwrap();
        lchown(home.path("t/large"), Some(3_000_000), Some(4_000_000)).unwrap();
        home.shell("chmod 4755 t/tool").succeeds();
    }
    xattr::set(home.path("t/large"), "user.lines", b"one\ntwo\0\xff").unwrap();
    xattr::set(home.path("t/empty"), "user.tag", b"folder").unwrap();
    xattr::set(home.path("t/acl/file"), "system.posix_acl_access", ACL).unwrap();
    xattr::set(home.path("t/acl"), "system.posix_acl_default", ACL).unwrap();
    home.set_modified("t/nothing", UNIX_EPOCH + Duration::new(1_234_567_890, 123_456_789));
    home.shell("chmod 1750 t/empty && chmod 400 t/locked/file && chmod 500 t/locked").succeeds();
    more(&home);
    home.run("pack -k key t -o t.siv").succeeds();
    home
}

fn assert_restored(home: &Home, folder: &str) {
    assert_same(home, "t", &format!("{folder}/t"));
    for name in ["holes", "tail", "void"] {
        let blocks = home.path(format!("{folder}/t/{name}")).metadata().unwrap().blocks();
        assert!(blocks < 1000, "{name} has {blocks} blocks");
    }
}

/// So that the home can be removed.
fn unlock_folders(home: &Home) {
    home.shell("chmod -R u+w .").succeeds();
}

#[test]
fn everything_comes_back_from_a_file_and_from_a_pipe() {
    let home = packed(|home| {
        xattr::set(home.path("t/nothing"), "user.a=b%25", b"").unwrap();
        home.set_modified("t/tail", UNIX_EPOCH - Duration::new(1000, 1));
    });
    home.run("verify -k key t.siv").succeeds();
    home.run("unpack -k key t.siv -C one").succeeds();
    home.run("unpack -k key -C two").piping(home.read("t.siv")).succeeds();
    home.run("pack -k key t --no-compress --pad -a -o text.siv").succeeds();
    home.run("unpack -k key text.siv -C three/deep").succeeds();
    ["one", "two", "three/deep"].into_iter().for_each(|folder| assert_restored(&home, folder));
    let piped = home.run("list -k key --json").piping(home.read("t.siv")).succeeds();
    home.run("list -k key --json t.siv").prints(piped.stdout);
    unlock_folders(&home);
}

fn restores_with(tar: &str) {
    let home = packed(|_| {});
    let script = format!("mkdir out && LC_ALL=C.UTF-8 {tar} -xpf t.tar -C out");
    home.run("decrypt -k key t.siv -o t.tar").succeeds();
    // As root, a tar counts on the privileges that `shell` takes away.
    let output = home.command("sh").args(["-c", &script]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_restored(&home, "out");
    unlock_folders(&home);
}

#[needs_programs("tar")]
#[test]
fn gnu_tar_restores_everything() {
    restores_with("tar --xattrs --xattrs-include='*' --acls");
}

#[needs_programs("bsdtar")]
#[test]
fn bsdtar_restores_everything() {
    restores_with("bsdtar");
}

#[needs_programs("tar")]
#[test]
fn names_are_those_that_tar_stores() {
    let home = home_with(&["t/a/b", "t/a.b", "u"]);
    let absolute = home.path("t/a").display().to_string();
    for paths in [".", "./a a.b", "a/ ../u", "../t/a/b", &absolute] {
        let ours = home.shell(&format!(
            "cd t && sivcrypt pack -k ../key {paths} | sivcrypt decrypt -k ../key | tar tf - | sort"
        ));
        let theirs = home.shell(&format!("cd t && tar cf - {paths} 2>/dev/null | tar tf - | sort"));
        // The folders above a path are ours alone.
        let (ours, theirs) = (ours.succeeds().text(), theirs.succeeds().text());
        assert!(
            ours.strip_suffix(&theirs).unwrap().lines().all(|above| theirs.starts_with(above)),
            "{paths}"
        );
    }
}

#[test]
fn list_escapes_names_and_shows_what_the_index_knows() {
    let home = home_with(&["t/a\x1b[2J"]);
    symlink(OsStr::from_bytes(b"\xff"), home.path("t/link")).unwrap();
    home.set_modified("t/a\x1b[2J", UNIX_EPOCH + Duration::new(1_000_000_000, 5));
    home.shell("chmod 2751 t/a*").succeeds();
    home.run("pack -k key t -o t.siv").succeeds();
    assert_eq!(listed(&home, "t.siv"), ["t/", r"t/a\x1b[2J", "t/link"]);
    let long = listed(&home, "--long t.siv");
    assert!(long[1].starts_with("-rwxr-s--x ") && long[2].ends_with(r"t/link -> \xff"), "{long:?}");
    assert!(long[1].ends_with(r" 7 2001-09-09 01:46:40 t/a\x1b[2J"), "{long:?}");
    let file = home.run("list -k key --json t.siv").succeeds().json().remove(1);
    assert!(file["type"] == "file" && file["mode"] == 0o2751 && file["mtime_nanoseconds"] == 5);
}

#[test]
fn the_frozen_chain_opens() {
    let (home, fixtures) = (Home::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures"));
    let script = format!(
        "cp '{fixtures}'/archives/[fis]* . && cp '{fixtures}/v1/key.txt' key && sivcrypt verify -k key *.siv &&
        sivcrypt unpack -k key increment-1.siv full.siv -C out &&
        mkdir -p tree/next && sivcrypt pack -k key tree --snapshot state -o increment-2.siv"
    );
    home.shell(&script).succeeds();
    assert_eq!(files_in(&home, "out/tree").join(" "), "again changed holes link new pattern");
    home.assert_holds("out/tree/again", pattern(3000));
    home.assert_holds("out/tree/changed", "second\n");
    home.assert_holds("out/tree/holes", [&vec![0; 1 << 20][..], b"end\n"].concat());
    assert_eq!(xattr::get(home.path("out/tree/pattern"), "user.note").unwrap().unwrap(), b"kept");
    assert_eq!(listed(&home, "full.siv increment-1.siv increment-2.siv"), ["tree/", "tree/next/"]);
}

#[test]
fn the_frozen_archive_with_short_frames_opens() {
    let home = Home::new();
    let run = |line: &str| {
        home.run(line).arg("-k").arg(fixture("v1/key.txt")).arg(fixture("archives/apart.siv"))
    };
    run("list").prints("above/\nabove/tree/\nabove/tree/pattern\nabove/tree/shared\n");
    run("unpack -C out").succeeds();
    home.assert_holds("out/above/tree/pattern", pattern(1_100_000));
    assert_eq!(home.mode("out/above"), 0o700);
    assert!(
        xattr::get(home.path("out/above/tree/shared"), "system.posix_acl_access")
            .unwrap()
            .is_some()
    );
}
