//! Inputs that are no container, or no longer one.

use crate::harness::*;

#[track_caller]
fn assert_named(home: &Home, file: &[u8], cause: &str) -> Finished {
    home.write("bad.siv", file);
    home.run("inspect").piping(file).refuses(4, cause);
    home.run("decrypt -k key bad.siv").refuses(4, cause)
}

#[test]
fn other_tools_are_recognised() {
    let home = Home::new();
    for (start, tool) in [
        (&b"age-encryption.org/v1\n-> X25519 "[..], "age"),
        (b"-----BEGIN AGE ENCRYPTED FILE-----\n", "age"),
        (b"\x8c\x0d\x04\x09\x03\x02", "gpg"),
        (b"-----BEGIN PGP MESSAGE-----\n", "gpg"),
        (b"Salted__", "openssl"),
        (b"U2FsdGVkX1", "openssl"),
    ] {
        assert_named(&home, &[start, &pattern(200)].concat(), "not a sivcrypt file").hints(tool);
    }
    assert_named(&home, b"", "it is empty");
    assert_named(&home, b"a shopping list", "not a sivcrypt file");
}

#[test]
fn a_text_mode_transfer_is_named() {
    let home = Home::with_container(1000);
    let file = home.read("data.siv");
    let lines: Vec<_> = file.split(|&byte| byte == b'\n').collect();
    let unix_lines: Vec<_> = lines.iter().map(|l| l.strip_suffix(b"\r").unwrap_or(l)).collect();
    let seven_bit = file.iter().map(|byte| byte & 0x7f).collect();
    for mangled in [
        lines.join(&b"\r\n"[..]),
        unix_lines.join(&b"\n"[..]),
        unix_lines.join(&b"\r\n"[..]),
        seven_bit,
    ] {
        assert_named(&home, &mangled, "text-mode transfer").hints("binary mode");
    }
}

#[test]
fn powershell_is_named() {
    let home = Home::with_container(1000);
    let file = home.read("data.siv");
    let lossy = String::from_utf8_lossy(&file).into_owned();
    let code_page: String = file.iter().copied().map(char::from).collect();
    let ascii = lossy.replace(|character: char| !character.is_ascii(), "?");
    for mangled in [utf16le(&code_page), utf16le(&lossy), lossy.into(), ascii.into()] {
        assert_named(&home, &mangled, "PowerShell").hints("-o");
    }
}

#[cfg(unix)]
#[test]
fn endless_input_is_refused_at_a_stated_limit() {
    let home = Home::new();
    home.shell("yes 2>/dev/null | sivcrypt decrypt -k key").refuses(4, "1 MiB");
    home.run("inspect /dev/zero").refuses(4, "1 MiB");
}
