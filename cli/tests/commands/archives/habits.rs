//! Options, and slips, that come from tar and other tools.

use super::tree::*;
use crate::harness::*;

fn packed() -> Home {
    let home = home_with(&["src/t/a", "src/t/sub/b.log", "src/t/sub/c"]);
    home.shell("ln src/t/a src/t/sub/link && truncate -s 1M src/t/holes && echo end >>src/t/holes")
        .succeeds();
    home.run("pack -k key -C src t -v -o t.siv")
        .prints("t\nt/a\nt/holes\nt/sub\nt/sub/b.log\nt/sub/c\nt/sub/link\n");
    home
}

#[test]
fn pack_reports_in_json_and_keeps_names_out_of_the_archive() {
    let home = packed();
    let line = home.run("pack -k key src/t/sub --json -o sub.siv").succeeds().json().remove(0);
    assert!(line["ok"] == true && line["entries"] == 6 && line["output"] == "sub.siv", "{line}");
    assert_eq!(
        home.run("pack -k key src --json -o sub.siv").fails(1, "exists").json()[0]["status"],
        1
    );
    home.run("pack -k key src --json").refuses(2, "standard output");
    let archive = home.run("pack -k key src -v").finish().ended(0).says("src/t/a\n").stdout;
    home.run("verify -k key").piping(archive).succeeds();
}

#[test]
fn unpack_excludes_strips_and_names() {
    let home = packed();
    let options = "--exclude *.log --exclude holes --strip-components 1";
    let names = home.run("unpack -k key t.siv -vC one").args(options).succeeds().text();
    assert_eq!(names, "t/a\nt/sub\nt/sub/c\nt/sub/link\n");
    home.run("unpack -k key -C two").args(options).piping(home.read("t.siv")).succeeds();
    assert_eq!([files_in(&home, "one"), files_in(&home, "two")], [["a", "sub/c", "sub/link"]; 2]);
    home.run("unpack -k key t.siv -C deep --strip-components 2").succeeds();
    home.assert_holds("deep/link", "src/t/a");
}

#[test]
fn one_file_goes_to_standard_output() {
    let home = packed();
    for (name, original) in
        [("t/holes", "src/t/holes"), ("t/sub/link", "src/t/a"), ("*.log", "src/t/sub/b.log")]
    {
        home.run("unpack -k key t.siv -c --only").arg(name).prints(home.read(original));
        home.run("unpack -k key -c --only")
            .arg(name)
            .piping(home.read("t.siv"))
            .prints(home.read(original));
    }
    home.run("unpack -k key t.siv -c --only t/sub").refuses(2, "one regular file");
    home.run("unpack -k key t.siv -c --only t/none").refuses(1, "nothing in the archive");
}

#[test]
fn force_says_what_is_not_from_the_archive() {
    let home = packed();
    home.run("unpack -k key t.siv -fC src").succeeds();
    home.write("src/t/sub/c-wal", "newer");
    home.run("unpack -k key t.siv -fC src --only t/sub/c")
        .warns("1 name is not from the archive, such as t/sub/c-wal");
}

#[test]
fn a_slip_gets_a_hint_that_names_the_cure() {
    let home = packed();
    for (line, status, hint) in [
        ("unpack -k key t.siv t/a", 1, "--only"),
        ("unpack -k key t.siv src/t/a", 4, "--only"),
        ("encrypt -r src", 2, "--recursive"),
        ("encrypt -k key -z 19 src/t/a", 1, "-z=19"),
        ("pack -k key --parity 10 src -o out", 1, "--parity=10"),
        ("encrypt --passphrase hunter2 src/t/a", 1, "--passphrase-file"),
        ("-d t.siv", 2, "sivcrypt decrypt"),
        ("decrypt -k key t.siv --output-dir src", 1, "sivcrypt unpack"),
    ] {
        home.run(line).refuses(status, "error").hints(hint).never_says("hunter2");
    }
    home.run("decrypt -k key t.siv").finish().ended(0).hints("sivcrypt unpack");
    home.run("decrypt -k key t.siv -o t.tar").succeeds();
}
