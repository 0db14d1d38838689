//! The manual's table of limits: each one's status.

use crate::harness::*;

const MIB: usize = 1 << 20;

#[test]
fn each_limit_has_the_status_that_the_manual_gives() {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/commands.md"));
    let manual = manual.unwrap();
    let home = Home::with_data(10);
    home.write("pass", "words");
    home.write("long-pass", "x".repeat(4097));
    home.write("long-key", format!("{}\n{}", "#".repeat(MIB), home.text("key")));
    home.run(&format!("encrypt --passphrase-file pass {FAST} data")).succeeds();
    let armor = home.run("encrypt -k key -a -c data").succeeds().text();
    home.write("chatty", format!("{armor}{}", "talk\n".repeat(MIB / 2)));
    let keys: String = (1..=256).map(|n| format!(" -k k{n}")).collect();
    (1..=256).for_each(|n| home.write(format!("k{n}"), format!("{n:064x}")));
    let second =
        format!("rekey data.siv --passphrase-file pass --add --new-passphrase-file key {FAST}");
    home.write("n".repeat(252), "x");
    for (what, line, cause) in [
        ("Slots in", format!("encrypt data -o out {keys}"), "at most 255"),
        ("Passphrases in", second, "one passphrase"),
        ("Context", format!("encrypt -k key data -o out --context {}", "c".repeat(513)), "512"),
        ("Passphrase |", "encrypt --passphrase-file long-pass data -o out".into(), "long-pass"),
        ("Key, seed", "encrypt -k long-key data -o out".into(), "1 MiB"),
        ("Text before", "decrypt -k key chatty -o out".into(), "1 MiB"),
        ("Argon2", "verify --passphrase-file pass --max-kdf-memory 32K data.siv".into(), "limit"),
        ("`--kdf-memory`", "encrypt --passphrase-file pass --kdf-memory 31K data".into(), "32K"),
        ("A file's name", format!("encrypt -k key {}", "n".repeat(252)), "cannot"),
    ] {
        let table = manual.split("## Limits").nth(1).unwrap();
        let row = table.lines().find(|row| row.starts_with(&format!("| {what}"))).unwrap();
        let status = row.rsplit('|').nth(1).unwrap().trim().parse().unwrap();
        home.run(&line).refuses(status, cause);
    }
}
