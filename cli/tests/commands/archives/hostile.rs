//! Archives and folders that try to lead `unpack` elsewhere. All that they aim at is in the home.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;

use super::forge::{self, Member, file, folder, index, link, tar};
use super::tree::*;
use crate::harness::*;

fn home() -> Home {
    let home = home_with(&["outside/secret"]);
    fs::create_dir(home.path("out")).unwrap();
    home
}

#[track_caller]
fn assert_refused(home: &Home, status: i32, cause: &str) {
    home.run("unpack -k key -fC out forged.siv").refuses(status, cause);
    home.run("unpack -k key -fC out --salvage forged.siv").refuses(status, cause);
    home.run("unpack -k key -fC out").piping(home.read("forged.siv")).refuses(status, cause);
    home.run("verify -k key forged.siv").refuses(status, cause);
}

#[cfg_attr(windows, ignore = "Wine makes no symbolic links")]
#[test]
fn an_archive_written_from_the_specification_opens() {
    let (home, members) =
        (home(), [folder("d"), file("d/a"), link(1, "d/b", "d/a"), link(2, "l", "d")]);
    forge::write(&home, &tar(&members), &index(&members));
    home.run("verify -k key forged.siv").succeeds();
    home.run("unpack -k key -C out forged.siv").succeeds();
    home.assert_holds("out/l/b", "planted");
}

#[test]
fn no_name_or_link_leads_outside() {
    let home = home();
    let absolute = home.path("outside/secret").display().to_string();
    // With its drive, it is a name like any other until Windows is asked to make it.
    let absolute = absolute.replace('\\', "/").split_off(if cfg!(windows) { 2 } else { 0 });
    for members in [
        &[file("../outside/secret")][..],
        &[file("a/../../outside/new")],
        &[file(&absolute)],
        &[file("a//b")],
        &[file(".")],
        &[link(2, "a", "../outside"), file("a/secret")],
        &[link(2, "a", "../outside"), folder("a/new")],
        &[link(2, "a", "../outside/secret"), file("a")],
        &[link(2, "./a", "../outside"), folder("a")],
        &[link(1, "a", "../outside/secret")],
        &[link(1, "z", &absolute)],
    ] {
        forge::write(&home, &tar(members), &index(members));
        assert_refused(&home, 4, "malformed");
    }
}

#[test]
fn a_hard_link_reaches_only_what_the_archive_holds() {
    let home = home();
    home.write("out/mine", "mine");
    for members in
        [&[link(1, "z", "mine")][..], &[link(2, "a", "../outside"), link(1, "z", "a/secret")]]
    {
        forge::write(&home, &tar(members), &index(members));
        assert_refused(&home, 4, "no target");
    }
}

#[test]
fn an_index_must_say_what_the_tar_does() {
    let (home, honest) = (home(), [file("a"), file("b")]);
    for members in [
        &[file("a")][..],
        &[file("a"), file("b"), file("c")],
        &[file("a"), file("c")],
        &[file("a"), Member { mode: 0o4755, ..file("b") }],
        &[file("a"), Member { data: "short", ..file("b") }],
        &[file("a"), link(2, "b", "../outside")],
    ] {
        forge::write(&home, &tar(members), &index(&honest));
        assert_refused(&home, 4, "disagrees");
        home.run("unpack -k key -C out forged.siv --only b").finish().never_says("panicked");
        #[cfg(unix)]
        home.shell("[ ! -u out/b -a ! -L out/b -a ! -e out/c ] && rm -f out/b").succeeds();
        #[cfg(windows)]
        let _ = fs::remove_file(home.path("out/b"));
    }
    forge::write(&home, &[tar(&honest), tar(&[file("c")])].concat(), &index(&honest));
    assert_refused(&home, 4, "follows the end");
}

#[test]
fn limits_and_newer_versions_give_5() {
    let home = home();
    for name in ["n".repeat(32 * 1024 + 1), "n/".repeat(512) + "n"] {
        forge::write(&home, &tar(&[]), &index(&[file(&name)]));
        assert_refused(&home, 5, "limit");
    }
    forge::write(&home, &tar(&[]), &[99]);
    assert_refused(&home, 5, "newer");
}

#[cfg(unix)]
#[test]
fn links_in_the_folder_are_replaced_and_never_followed() {
    let (home, members) = (home(), [file("a"), folder("d"), file("d/secret"), file("h")]);
    symlink("../outside/secret", home.path("out/a")).unwrap();
    symlink("../outside", home.path("out/d")).unwrap();
    fs::hard_link(home.path("outside/secret"), home.path("out/h")).unwrap();
    forge::write(&home, &tar(&members[2..]), &index(&members[2..]));
    home.run("unpack -k key -fC out --only d forged.siv").refuses(6, "in the way");
    home.run("unpack -k key -C out --only d forged.siv").refuses(1, "out/d: is in the way");

    forge::write(&home, &tar(&members), &index(&members));
    home.run("unpack -k key -C out forged.siv").refuses(1, "exists").hints("--force");
    home.run("unpack -k key -fC out forged.siv").succeeds();
    assert_eq!(files_in(&home, "out"), ["a", "d/secret", "h"]);
    home.assert_holds("out/d/secret", "planted");
    home.assert_holds("outside/secret", "outside/secret");
}

#[cfg(unix)]
#[test]
fn nothing_is_replaced_without_force_and_no_tree_or_key_with_it() {
    let home = home_with(&["out/d/mine", "out/full/mine", "out/z"]);
    home.shell("chmod 700 out/d && mkdir out/empty").succeeds();
    let unpack = |members: &[Member], options: &str| {
        forge::write(&home, &tar(members), &index(members));
        home.run("unpack -k key forged.siv").args(options)
    };
    unpack(&[file("a"), folder("d"), file("d/new"), file("z")], "-C out")
        .refuses(1, "out/z: already exists");
    unpack(&[file("full")], "-fC out").refuses(6, "full: not restored: a folder that is not empty");
    unpack(&[folder("d"), file("d/new")], "-C out").succeeds();
    assert_eq!(home.mode("out/d"), 0o700);
    unpack(&[folder("d"), file("empty"), folder("z")], "-fC out")
        .warns("2 names are not from the archive");
    assert_eq!(home.mode("out/d"), 0o755);
    assert_eq!(files_in(&home, "out"), ["d/mine", "d/new", "empty", "full/mine"]);
    unpack(&[file("forged.siv"), file("key")], "-f").refuses(6, "key: not restored");
}

#[cfg(unix)]
#[test]
fn only_root_restores_set_id_bits_and_devices() {
    let (home, members) =
        (home(), [link(3, "device", ""), Member { mode: 0o6755, ..file("tool") }]);
    forge::write(&home, &tar(&members), &index(&members));
    unprivileged(&home, "unpack -k key -C out forged.siv").fails(6, "device: not restored");
    assert_eq!((home.mode("out/tool"), home.path("out/device").exists()), (0o755, false));
}
