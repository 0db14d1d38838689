//! Awkward file names work, and are shown harmlessly.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::harness::*;

const NAMES: &[(&[u8], &str)] = &[
    (b"two words", "two words"),
    (b"-k", "-k"),
    ("日本語".as_bytes(), "日本語"),
    (b"red\x1b[31m\nline", r"red\x1b[31m\x0aline"),
    ("flip\u{202e}".as_bytes(), r"flip\xe2\x80\xae"),
    (br#"back\slash""#, r#"back\\slash""#),
    // Other systems refuse such names.
    #[cfg(target_os = "linux")]
    (b"latin\xe9", r"latin\xe9"),
];

#[test]
fn they_round_trip_and_are_escaped_in_messages_and_reports() {
    let home = Home::new();
    for &(name, shown) in NAMES {
        let container = [name, b".siv"].concat();
        let (name, container) = (OsStr::from_bytes(name), OsStr::from_bytes(&container));
        home.write(name, "x");
        home.run("encrypt -k key --").arg(name).succeeds();
        home.run("decrypt -k key --output-dir out --").arg(container).succeeds();
        home.assert_holds(home.path("out").join(name), "x");

        home.run("decrypt -k key --").arg(container).refuses(1, &format!("error: {shown}: "));
        let report = home.run("verify -k key --json --").arg(container).succeeds().json();
        assert_eq!(report[0]["file"], format!("{shown}.siv"));
        let text = home.run("inspect --").arg(container).succeeds().text();
        assert!(text.starts_with(&format!("{shown}.siv\n")), "{text}");
    }
}

#[test]
fn no_other_outside_text_carries_escape_codes() {
    let home = Home::with_data(1);
    for place in [
        "",
        "keygen",
        "encrypt --cipher",
        "encrypt -T",
        "encrypt data -k",
        "encrypt data -k key --seed-file",
        "encrypt data -k key -o",
        "encrypt -k key --from-command --",
    ] {
        home.run(place).arg("\x1b[2J/x").finish().says(r"\x1b[2J").never_says("\x1b");
    }
    home.run("encrypt").arg("--\x1b[2J").refuses(2, "unexpected").never_says("\x1b");
}

#[test]
fn a_name_that_is_only_the_extension_needs_an_output() {
    let home = Home::with_container(1);
    for name in [".siv", "..siv", "...siv"] {
        home.write(name, home.read("data.siv"));
        home.run("decrypt -k key -f").arg(name).refuses(2, "the output needs one").hints("-o");
    }
}

#[test]
fn the_longest_name_can_be_written_and_replaced() {
    let (home, name) = (Home::new(), "n".repeat(251));
    home.write(&name, "x");
    home.run("encrypt -k key").arg(&name).succeeds();
    home.run("encrypt -k key -f").arg(&name).succeeds();
    home.run(&format!("encrypt -k key {name}.siv")).refuses(1, "too long");
}
