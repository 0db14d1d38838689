//! A pattern does what its writer meant, or the run says why not.

use sivcrypt_tests::{Rng, needs_programs};

use super::tree::*;
use crate::harness::*;

const FILES: [&str; 8] = [
    "h/.ssh/id",
    "h/My Games/save",
    "h/bin/build",
    "h/build/o",
    "h/cache/junk",
    "h/cache/keep/a",
    "h/m.c",
    "h/m.o",
];

fn pack<'a>(home: &'a Home, list: impl AsRef<[u8]>, path: &str) -> Call<'a> {
    home.write("list", list);
    home.run("pack -k key --exclude-from list -fo a.siv").arg(path).env("HOME", home.path("h"))
}

#[test]
fn a_list_means_what_the_shell_and_other_tools_take_it_to() {
    let home = home_with(&FILES);
    let absolute = home.path("h").display().to_string();
    for (list, dropped) in [
        ("m.[^c]", &["h/m.o"][..]),
        ("m.[[:lower:]]", &["h/m.c", "h/m.o"]),
        (r"My\ Games", &["h/My Games/save"]),
        ("build/", &["h/build/o"]),
        ("cache/*\n!cache/keep", &["h/cache/junk"]),
        ("cache\n!cache/keep/a", &["h/cache/junk"]),
        ("~/.ssh", &["h/.ssh/id"]),
        ("$HOME/.ssh/", &["h/.ssh/id"]),
        (&format!("{absolute}/.ssh"), &["h/.ssh/id"]),
        ("/nowhere", &[]),
    ] {
        for path in ["h", "./h/", &absolute] {
            pack(&home, list, path).succeeds();
            let names = listed(&home, "a.siv");
            let is_missing = |file: &&str| !names.iter().any(|name| name.ends_with(file));
            assert_eq!(
                Vec::from_iter(FILES.into_iter().filter(is_missing)),
                dropped,
                "{list} in {path}"
            );
            assert!(names.iter().any(|name| name.ends_with("h/cache/")), "{list} in {path}");
        }
    }
}

#[test]
fn an_excluded_folder_leaves_no_name_unless_something_in_it_is_taken_back() {
    let home = home_with(&["t/file", "t/private/secret-name/x"]);
    pack(&home, "private\n!*/keep", "t").succeeds();
    assert_eq!(listed(&home, "a.siv"), ["t/", "t/file"]);
}

#[test]
fn what_would_be_misread_is_refused_with_its_line() {
    let home = home_with(&FILES);
    for (line, cause) in [
        (&b"fm:*/cache"[..], "another tool"),
        (b"sh:**/cache", "another tool"),
        (b"re:cache$", "another tool"),
        (b"- cache", "another tool"),
        (b"caf\xe9", "not UTF-8"),
        (b"/.ssh", "rsync"),
        (b"/*/junk/../.ssh", "rsync"),
    ] {
        pack(&home, [b"# caf\xe9\r\n*.o\r\n", line].concat(), "h")
            .refuses(2, "list: line 3")
            .says(cause);
    }
    pack(&home, "/h/.ssh", home.path("h").to_str().unwrap()).refuses(2, "rsync");
    home.run("pack -k key h --exclude cahce --exclude cache -o a.siv")
        .warns("cahce: this pattern matched nothing");
}

#[needs_programs("tar")]
#[test]
fn patterns_leave_out_what_gnu_tar_does() {
    let (home, mut rng) = (Home::new(), Rng::with_seed(23));
    let words = ["a", "b", "ab", "A1", ".a", "a.b", "a b", "a*", "[a]"];
    for _ in 0..60 {
        let folders = (0..rng.usize(..3)).map(|_| rng.choice(words).unwrap());
        let folder = Vec::from_iter(["t"].into_iter().chain(folders)).join("/");
        home.write(format!("{folder}/{}f", rng.choice(words).unwrap()), "");
    }
    home.write("t/kept~", "");
    let pieces = [
        "a",
        "b",
        "f",
        ".",
        "*",
        "*",
        "?",
        "[ab]",
        "[^a]",
        "[!.]",
        "[[:upper:]]",
        "[a-f]",
        r"\*",
        r"\ ",
        "a/",
        "b/",
    ];
    let mut differing = 0;
    for _ in 0..80 {
        let pattern = String::from_iter((0..rng.usize(1..5)).map(|_| rng.choice(pieces).unwrap()));
        // These mean more to us: folders only, any depth, and the start of a name.
        if pattern.ends_with('/') || pattern.contains("**") || pattern.trim_matches('.').is_empty()
        {
            continue;
        }
        let names = |script: &str| {
            home.shell(&format!("{script} | tar tf - | sort")).env("P", &pattern).finish().text()
        };
        let theirs = names(r#"tar cf - --exclude "$P" t"#);
        let ours = names(r#"sivcrypt pack -qk key --exclude "$P" t | sivcrypt decrypt -k key"#);
        assert_eq!(ours, if theirs == "t/\n" { "" } else { &theirs }, "{pattern}");
        differing += usize::from(theirs != names("tar cf - t"));
    }
    assert!(differing > 25, "only {differing} patterns matched anything");
}

#[test]
fn an_exact_name_selects_only_itself() {
    let home = home_with(&["t/r[1]", "t/r1", "t/tab\there"]);
    home.run("pack -k key t -o t.siv").succeeds();
    for (only, restored) in
        [("t/r[1]", "t/r[1]"), ("t/r[0-1]", "t/r1"), (r"t/tab\x09here", "t/tab\there")]
    {
        home.run("unpack -k key t.siv -C one --only").arg(only).succeeds();
        home.run("unpack -k key -C two --only").arg(only).piping(home.read("t.siv")).succeeds();
        assert_eq!([files_in(&home, "one"), files_in(&home, "two")], [[restored]; 2]);
        home.shell("rm -r one two").succeeds();
    }
}
