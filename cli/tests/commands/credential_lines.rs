//! What a line of a credential file may hold beside its credential.

use crate::credential_files::{KINDS, furnished};
use crate::harness::*;

#[test]
fn what_a_comment_holds_does_not_matter() {
    let home = furnished();
    for (kind, line) in KINDS {
        let good = home.secret(kind).into_bytes();
        for comment in [&b"Ren\xe9"[..], b"\0\xff", b"age1x, y", b"-----BEGIN SIVCRYPT FILE-----"] {
            home.write("saved", [b"# ", comment, b"\n", &good, b" # ", comment].concat());
            let run = home.run(line).arg("saved").succeeds();
            if kind != "id" {
                home.run("decrypt -k key -i id").piping(run.stdout).prints(pattern(10));
            }
        }
    }
}

#[test]
fn a_refusal_names_the_line_and_the_cause() {
    let home = furnished();
    for (kind, line) in KINDS {
        let good = home.secret(kind);
        let (several, beside) = ("several credentials on one line", "other text beside");
        for (text, cause) in [
            (format!("{good},{good}"), several),
            (format!("\"{good}\", \"{good}\""), several),
            (format!("{good} {good}"), several),
            (format!("{good}{good}"), several),
            (format!("{good} my laptop"), beside),
            (format!("laptop:\t{good}"), beside),
            (good[..50].into(), "the wrong length"),
        ] {
            home.write("bad", format!("# one\r\n\r\n{text}\r\n"));
            let run =
                home.run(line).arg("bad").refuses(1, &format!("file bad: line 3: it has {cause}"));
            run.never_says(&good[30..42]);
        }
    }
    home.write("two", format!("{0}\n\n{0}\n", home.secret("key")));
    home.run("encrypt -c data -k two").refuses(1, "line 3: it holds more than one");
    home.run("encrypt -c data --passphrase-file two").refuses(1, "line 3: it has further lines");
    let two = format!("{0},{0}", home.secret("id.pub"));
    home.run("encrypt -c data -k key -r").arg(two).refuses(1, "several credentials");
}

#[test]
fn a_raw_key_may_start_like_any_text() {
    let home = Home::new();
    for start in [&b"\xff\xfe"[..], b"\xfe\xff", b"\xef\xbb\xbf", b"# "] {
        let mut raw: [u8; 32] = std::array::from_fn(|index| 0x81 + index as u8);
        raw[..start.len()].copy_from_slice(start);
        home.write("raw", raw);
        home.write("hex", raw.map(|byte| format!("{byte:02x}")).concat());
        let file = home.run("encrypt -k raw").piping("x").succeeds().stdout;
        home.run("decrypt -k hex").piping(file).prints("x");
    }
    for words in ["fifteen letters", "пятнадцать букв", "十三个字的口令十三个字的口\r\n"]
    {
        home.write("typed", utf16le(words));
        assert_eq!(home.read("typed").len(), 32);
        home.run("encrypt -k typed").refuses(1, "may be a passphrase");
    }
}

#[cfg(unix)]
#[test]
fn a_descriptor_as_input_needs_a_named_output() {
    let home = Home::new();
    home.shell("echo x | sivcrypt encrypt -k key /dev/fd/3 3<&0")
        .refuses(2, "needs a name")
        .hints("-o");
}

#[test]
fn what_surrounds_a_key_is_named_for_what_it_is() {
    let home = Home::with_data(10);
    let key = home.secret("key");
    let coloured = format!("\x1b[32m# made today\x1b[0m\n{key}\n");
    for (text, cause) in [(format!("{key}\nhost: nas\n"), "line 2"), (coloured, "colour codes")] {
        home.write("noted", &text);
        home.run("encrypt -k noted -c data").refuses(1, cause).never_says("passphrase");
    }
}
