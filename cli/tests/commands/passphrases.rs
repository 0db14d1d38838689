//! Passphrases as people save them, and what Argon2 may cost.

use serde_json::json;

use crate::harness::*;

const DECRYPT: &str = "decrypt -c data.siv --passphrase-file pass";

fn locked_with(passphrase: impl AsRef<[u8]>) -> Home {
    let home = Home::new();
    home.write("pass", passphrase);
    home.run(&format!("encrypt --passphrase-file pass {FAST} -o data.siv")).piping("x").succeeds();
    home
}

#[test]
fn encodings_line_ends_and_normal_forms_do_not_count() {
    let home = locked_with("caf\u{e9} noir");
    for bytes in [
        "caf\u{e9} noir\n".into(),
        "caf\u{e9} noir\r\n\r\n".into(),
        "\u{feff}caf\u{e9} noir".into(),
        "cafe\u{301} noir\n".into(),
        utf16le("caf\u{e9} noir\r\n"),
        utf16be("cafe\u{301} noir"),
    ] {
        home.write("pass", bytes);
        home.run(DECRYPT).prints("x");
    }
    home.run("decrypt -c data.siv --passphrase-env P").env("P", "cafe\u{301} noir").prints("x");
}

#[test]
fn every_character_counts_even_in_utf16() {
    let home = locked_with(utf16le("correct horse\r\n"));
    for wrong in ["cat", "c", "correct", "correct horse ", " correct horse", "Correct horse"] {
        home.write("pass", utf16le(&format!("{wrong}\r\n")));
        home.run(DECRYPT).refuses(3, "wrong key, passphrase");
    }
    home.write("pass", "correct horse");
    home.run(DECRYPT).prints("x");
}

#[test]
fn a_doubtful_passphrase_is_refused_and_never_shown() {
    let home = locked_with("h".repeat(4096));
    for (bytes, cause) in [
        (&b""[..], "empty"),
        (b"\r\n", "empty"),
        (b"hunter\0two", "NUL"),
        (b"hunter caf\xe9", "not Unicode"),
        (b"hunter\nuser: me\n", "further lines"),
        (&b"hunter".repeat(700), "4 KiB"),
    ] {
        home.write("pass", bytes);
        home.run(DECRYPT).refuses(1, cause).never_says("hunter");
        home.run("encrypt --passphrase-file pass key").refuses(1, cause).never_says("hunter");
    }
}

#[cfg(unix)]
#[test]
fn with_no_terminal_a_prompt_fails_at_once_and_names_the_option() {
    let home = locked_with("secret");
    for (line, status, option) in [
        ("decrypt data.siv", 2, "--passphrase-file"),
        ("decrypt -p data.siv", 1, "--passphrase-file"),
        ("encrypt -p key", 1, "--passphrase-file"),
        ("rekey data.siv --passphrase-file pass --new-passphrase", 1, "--new-passphrase-file"),
    ] {
        home.run(line).piping("secret\nsecret\n").refuses(status, "no terminal").hints(option);
    }
}

#[test]
fn the_default_cost_is_fixed() {
    let home = Home::new();
    home.run("encrypt --passphrase-env P -o data.siv").env("P", "secret").succeeds();
    let slot = json!([{"type": "passphrase", "memory_kib": 65_536, "passes": 3, "lanes": 4}]);
    assert_eq!(home.run("inspect --json data.siv").succeeds().json()[0]["slots"], slot);
}

#[test]
fn an_impossible_cost_names_its_option() {
    let home = locked_with("secret");
    let encrypt = |option| home.run(&format!("encrypt --passphrase-file pass key {option}"));
    encrypt("--kdf-memory 64").refuses(2, "Argon2").hints("--kdf-memory");
    encrypt("--kdf-passes 0").refuses(2, "--kdf-passes");
    encrypt("--kdf-memory 4096G").refuses(2, "--kdf-memory");
}

#[test]
fn a_header_that_asks_too_much_is_refused_before_any_work() {
    let home = locked_with("secret");
    let file = home.read("data.siv");
    for memory_or_passes in [15, 19] {
        home.write("data.siv", with_header_bytes(&file, memory_or_passes, &[0xff; 4]));
        home.run(DECRYPT).refuses(5, "past the limit").hints("--max-kdf-memory");
        home.run("decrypt -p data.siv").refuses(5, "past the limit");
    }
}

#[test]
fn the_limit_binds_memory_and_eight_times_it_binds_the_work() {
    let home = locked_with("secret");
    home.run(&format!("{DECRYPT} --max-kdf-memory 63K")).refuses(5, "past the limit");
    let relock =
        "rekey data.siv --passphrase-file pass --new-passphrase-file pass --kdf-memory 64K";
    home.run(&format!("{relock} --kdf-passes 8")).succeeds();
    home.run(&format!("{DECRYPT} --max-kdf-memory 64K")).prints("x");
    home.run(&format!("{relock} --kdf-passes 9")).succeeds();
    home.run(&format!("{DECRYPT} --max-kdf-memory 64K")).refuses(5, "past the limit");
}
