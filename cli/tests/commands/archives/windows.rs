//! Names that mean something else on Windows. All that they aim at is in the home.

use std::fs;
use std::io::Write;
use std::os::windows::fs::OpenOptionsExt;
use std::process::Stdio;
use std::time::{Duration, UNIX_EPOCH};

use super::forge::{self, Member, file, folder, index, link, tar};
use super::tree::*;
use crate::harness::*;

fn holding<'a>(name: &'a str, data: &'a str) -> Member<'a> {
    Member { data, ..file(name) }
}

fn forge(home: &Home, members: &[Member]) {
    let mut members = members.to_vec();
    members.sort_by_key(|member| member.name.replace('/', "\0"));
    forge::write(home, &tar(&members), &index(&members));
}

/// By the index into `file`, and as a stream into `pipe`.
fn each_way<'a>(home: &'a Home, options: &str) -> [(&'static str, Call<'a>); 2] {
    let unpack = |folder| home.run("unpack -k key -C").arg(folder).args(options);
    [
        ("file", unpack("file").arg("forged.siv")),
        ("pipe", unpack("pipe").piping(home.read("forged.siv"))),
    ]
}

/// As a file, a folder, a link of either kind, or on the way to a file, each costs only itself.
#[track_caller]
fn assert_left_out(home: &Home, names: &[&str]) {
    let below: Vec<_> = names.iter().map(|name| format!("{name}/inner")).collect();
    let shapes: [Vec<Member>; 5] = [
        names.iter().map(|name| file(name)).collect(),
        names.iter().map(|name| folder(name)).collect(),
        names.iter().map(|name| link(1, name, "!good")).collect(),
        names.iter().map(|name| link(2, name, "!good")).collect(),
        below.iter().map(|name| file(name)).collect(),
    ];
    home.write("file/!good", "planted");
    home.write("pipe/!good", "planted");
    for members in shapes {
        forge(home, &[&members[..], &[file("!good")]].concat());
        let before = home.snapshot();
        for (_, call) in each_way(home, "--force") {
            let run = call.finish().ended(6).printed("");
            let refusals = run.stderr.matches("not restored: the name is not safe on Windows");
            assert_eq!(refusals.count(), names.len(), "{}", run.stderr);
        }
        assert!(home.snapshot() == before, "{:?}", home.files());
    }
}

#[test]
fn devices_are_left_out() {
    let names =
        ["CON", "con.tar.gz", "nul.txt", "NUL .x", "COM1", "lpt9", "COM¹", "CONOUT$", "aux"];
    assert_left_out(&Home::new(), &names);
}

#[test]
fn names_that_windows_would_trim_or_refuse_are_left_out() {
    let home = home_with(&["file/mine", "pipe/mine"]);
    assert_left_out(&home, &["mine.", "mine ", "mine. .", "...", ".. ", "a?", "a*", "<", "a\tb"]);
}

#[test]
fn streams_are_left_out() {
    let home = home_with(&["file/mine", "pipe/mine"]);
    assert_left_out(&home, &["a:b", "mine:hidden", "mine::$DATA", ":x", "d::$INDEX_ALLOCATION"]);
}

#[test]
fn no_backslash_or_drive_leads_outside() {
    let home = home_with(&["outside/secret"]);
    let absolute = home.path(r"outside\secret").display().to_string();
    let (verbatim, relative) = (format!(r"\\?\{absolute}"), format!("{}key", &absolute[..2]));
    let slashed = absolute.replace('\\', "/");
    let names = [r"..\outside\secret", r"a\b", &absolute, &absolute[2..], &verbatim, &relative];
    assert_left_out(&home, &[&names[..], &[&slashed]].concat());
}

#[test]
fn a_hard_link_takes_no_such_target() {
    let home = home_with(&["outside/secret"]);
    for target in [r"..\..\outside\secret", "a.", "a::$DATA", "NUL"] {
        forge(&home, &[file("a"), file(target), link(1, "z", target)]);
        for (folder, call) in each_way(&home, "--force") {
            call.fails(6, "z: not restored");
            assert_eq!(files_in(&home, folder), ["a"]);
        }
    }
}

#[test]
fn of_two_names_that_differ_in_case_one_is_restored_and_one_is_named() {
    let home = Home::new();
    let kept = [holding("A", "first"), folder("C"), holding("C/x", "first"), holding("É", "first")];
    forge(&home, &[&kept[..], &[file("a"), file("c"), link(1, "é", "A")]].concat());
    for options in ["", "--force --only A --only a --only É --only é"] {
        for (folder, call) in each_way(&home, options) {
            let run = call.fails(6, " a: not restored").says(" é: not restored");
            assert_eq!(run.stderr.contains(" c: not restored"), options.is_empty());
            assert_eq!(files_in(&home, folder), ["A", "C/x", "É"]);
            for name in ["A", "C/x", "É"] {
                home.assert_holds(format!("{folder}/{name}"), "first");
            }
        }
    }
}

#[test]
fn folders_that_differ_in_case_become_one_even_if_it_is_there() {
    let members =
        [folder("D"), holding("D/x", "first"), folder("d"), file("d/x"), holding("d/y", "y")];
    for home in [Home::new(), home_with(&["file/D/mine", "pipe/D/mine"])] {
        forge(&home, &members);
        for (folder, call) in each_way(&home, "") {
            call.fails(6, "d/x: not restored").never_says("d/y");
            assert!(files_in(&home, folder).ends_with(&["D/x".into(), "D/y".into()]));
            home.assert_holds(format!("{folder}/D/x"), "first");
        }
    }
}

#[test]
fn a_folder_that_gives_way_to_a_file_is_not_filled() {
    let home = Home::new();
    forge(&home, &[file("D"), file("d/x")]);
    for (folder, call) in each_way(&home, "--force") {
        fs::create_dir_all(home.path(folder).join("d")).unwrap();
        call.fails(6, "d/x: not restored");
        assert_eq!(files_in(&home, folder), ["D"]);
    }
}

#[test]
fn a_hard_link_never_gets_the_bytes_of_a_name_in_another_case() {
    let home = Home::new();
    forge(&home, &[holding("A", "other"), holding("a", "meant"), link(1, "z", "a")]);
    for (folder, call) in each_way(&home, "") {
        call.fails(6, "z: not restored");
        assert_eq!(files_in(&home, folder), ["A"]);
    }
    let [(_, by_index), (_, as_stream)] = each_way(&home, "--force --only A --only z");
    by_index.succeeds();
    home.assert_holds("file/z", "meant");
    as_stream.fails(6, "z: not restored");
    assert_eq!(files_in(&home, "pipe"), ["A"]);
}

#[ignore = "Wine makes no symbolic links"]
#[test]
fn a_link_in_another_case_is_not_followed() {
    let home = home_with(&["outside/secret"]);
    forge(&home, &[link(2, "A", "../../outside"), folder("a"), file("a/secret")]);
    for (_, call) in each_way(&home, "") {
        call.finish().ended(6);
        home.assert_holds("outside/secret", "outside/secret");
    }
}

#[test]
fn another_case_replaces_no_file_unasked_and_never_the_key() {
    let home = home_with(&["mine"]);
    forge(&home, &[file("MINE")]);
    home.run("unpack -k key forged.siv").refuses(1, "already exists");
    fs::hard_link(home.path("key"), home.path("copy")).unwrap();
    for members in [[file("FORGED.SIV"), file("KEY")], [folder("FORGED.SIV"), folder("KEY")]] {
        forge(&home, &members);
        let run = home.run("unpack -k key -f forged.siv").refuses(6, "KEY: not restored");
        run.says("FORGED.SIV: not restored");
    }
}

#[test]
fn a_folder_that_is_held_open_keeps_no_plaintext_after_a_failure() {
    let home = home_with(&["t/a/x", "t/b/x", "t/c/x", "t/d/x", "t/e/x"]);
    home.write("t/z", pattern(3 << 20));
    let archive = home.run("pack -k key --no-compress t").succeeds().stdout;
    let mut command = home.detached(home.binary());
    command.args("unpack -T1 -k key -C out".split(' ')).stdin(Stdio::piped()).stderr(Stdio::null());
    let mut run = command.spawn().unwrap();
    run.stdin.as_mut().unwrap().write_all(&archive[..archive.len() - 1]).unwrap();
    let staged = || {
        std::thread::sleep(Duration::from_millis(20));
        Some(files_in(&home, "out")).filter(|files| files.len() == 6)
    };
    let staged = (0..3000).find_map(|_| staged()).expect("the files were never staged");
    // `FILE_FLAG_BACKUP_SEMANTICS`, and sharing that lets nobody remove it.
    let mut options = fs::File::options();
    options.read(true).custom_flags(0x0200_0000).share_mode(3);
    let hold = |file| options.open(home.path("out").join(file).parent().unwrap()).unwrap();
    let _held: Vec<_> = staged.iter().map(hold).collect();
    assert_eq!(run.wait().unwrap().code(), Some(4));
    assert_eq!(files_in(&home, "out"), [""; 0]);
}

#[test]
fn an_increment_follows_a_change_of_case() {
    let home = home_with(&["t/dir/x", "t/name"]);
    home.run("pack -k key t --snapshot state -o 0.siv").succeeds();
    for (old, new) in [("t/dir", "t/DIR"), ("t/name", "t/NAME")] {
        fs::rename(home.path(old), home.path("aside")).unwrap();
        fs::rename(home.path("aside"), home.path(new)).unwrap();
    }
    home.write("t/NAME", "newer");
    home.run("pack -k key t --snapshot state -o 1.siv").succeeds();
    assert_eq!(listed(&home, "0.siv 1.siv"), ["t/", "t/DIR/", "t/DIR/x", "t/NAME"]);
    home.run("unpack -k key 0.siv 1.siv -C out").succeeds();
    assert_same(&home, "t", "out/t");
}

#[test]
fn a_twin_that_comes_in_an_increment_is_named() {
    let home = home_with(&["twin"]);
    home.run("pack -k key twin --snapshot state -o 0.siv").succeeds();
    // Here both names lead to one file, but the archive has them as two.
    home.run("pack -k key twin TWIN --snapshot state -o 1.siv").succeeds();
    assert_eq!(listed(&home, "0.siv 1.siv"), ["TWIN", "twin"]);
    home.run("unpack -k key 0.siv 1.siv -fC out").fails(6, "TWIN: not restored");
    assert_eq!(files_in(&home, "out"), ["twin"]);
}

#[test]
fn a_tree_keeps_its_times_and_hard_links_and_gets_slashes() {
    let home = home_with(&["t/d/é 日本", "t/old"]);
    fs::hard_link(home.path("t/old"), home.path("t/twin")).unwrap();
    home.set_modified("t/old", UNIX_EPOCH - Duration::from_millis(86_400_250));
    home.run(r"pack -k key .\t\. -o t.siv").succeeds();
    assert_eq!(listed(&home, "t.siv"), ["./t/", "./t/d/", "./t/d/é 日本", "./t/old", "./t/twin"]);
    for options in ["", "--force", r"--force --only t\d"] {
        home.run("unpack -k key t.siv -C out").args(options).succeeds();
        assert_same(&home, "t", "out/t");
    }
    home.run(r"pack -k key --exclude t\d -o whole.siv").arg(home.path("t")).succeeds();
    let names = listed(&home, "whole.siv");
    assert!(
        names.iter().filter(|it| it.contains("/t/")).count() == 3
            && !names.concat().contains([':', '\\']),
        "{names:?}"
    );
}
