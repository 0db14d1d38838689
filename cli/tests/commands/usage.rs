//! Help, generated manuals, and wrong usage.

use crate::harness::*;

const COMMANDS: [&str; 16] = [
    "keygen",
    "pubkey",
    "encrypt",
    "decrypt",
    "pack",
    "list",
    "unpack",
    "history",
    "prune",
    "verify",
    "inspect",
    "rekey",
    "repair",
    "bench",
    "completions",
    "manpages",
];

#[test]
fn every_command_has_examples_in_its_help() {
    let home = Home::new();
    let overview = home.run("--help").succeeds().text();
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let listed: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert_eq!(listed, [&COMMANDS[..], &["help"]].concat());
    assert!(overview.contains("Examples:") && overview.contains("Exit status:"));
    for command in COMMANDS {
        let help = home.run(&format!("{command} --help")).succeeds().text();
        let (_, examples) = help.split_once("Examples:").expect(command);
        assert!(examples.contains(&format!("sivcrypt {command}")), "{help}");
    }
}

#[test]
fn common_options_come_first_and_apart() {
    let home = Home::new();
    for (command, usual, rare) in [
        ("encrypt", "--key-file", "--deterministic"),
        ("decrypt", "--identity", "--max-kdf-memory"),
        ("pack", "--snapshot", "--same-chain"),
        ("unpack", "--only", "--numeric-owner"),
        ("prune", "--keep-daily", "--change-locks"),
    ] {
        let help = home.run(command).arg("--help").succeeds().text();
        let (_, options) = help.split_once("Common options:").expect(command);
        let (common, others) = options.split_once("Less common options:").expect(command);
        assert!(common.contains(usual) && !common.contains(rare), "{help}");
        assert!(others.contains(rare) && common.lines().count() < others.lines().count(), "{help}");
    }
}

#[test]
fn the_version_is_the_package_version() {
    Home::new().run("--version").prints(concat!("sivcrypt ", env!("CARGO_PKG_VERSION"), "\n"));
}

#[test]
fn completions_know_the_options() {
    let home = Home::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = home.run("completions").arg(shell).succeeds().text();
        assert!(script.contains("skip-existing") && script.contains("rekey"), "{shell}");
    }
    home.run("completions dos").refuses(2, "bash");
}

#[test]
fn every_command_has_a_manual_page() {
    let home = Home::new();
    home.run("manpages man/man1").prints("");
    assert!(home.text("man/man1/sivcrypt.1").contains("Exit status"));
    for command in COMMANDS {
        assert!(home.text(&format!("man/man1/sivcrypt-{command}.1")).contains("Examples"));
    }
    home.run("manpages key").refuses(1, "cannot write");
}

#[test]
fn wrong_usage_is_status_2() {
    let home = Home::with_data(10);
    home.run("").finish().ended(2).says("Usage:").printed("");
    for (line, cause) in [
        ("encrpyt", "encrypt"),
        ("encrypt data", "no key, passphrase or recipient"),
        ("encrypt -k key data --cipher des", "aes-256-gcm-siv"),
        ("encrypt -k key data -T many", "--threads"),
        ("encrypt -k key data -c -o out", "--stdout"),
        ("encrypt -k key data -o out --output-dir dir", "--output-dir"),
        ("encrypt -k key data -f --skip-existing", "--skip-existing"),
        ("encrypt -k key data key -o out", "cannot share one output"),
        ("encrypt -k key data key -c", "cannot share one output"),
        ("encrypt -k key --output-dir dir", "no name"),
        ("encrypt -k key - -", "only once"),
        ("encrypt -k -", "standard input cannot carry both"),
        ("encrypt -p --passphrase-file key data", "--passphrase-file"),
        ("decrypt -k key data", "does not end in .siv"),
        ("decrypt -k key --offset 1.5M", "units"),
        ("decrypt -k key --length 1MB", "units"),
        ("decrypt -k key --length 99999999999G", "too large"),
        ("decrypt -k key --offset=", "expected a number"),
    ] {
        home.run(line).refuses(2, cause);
    }
}

#[test]
fn a_missing_credential_names_the_options() {
    let home = Home::with_container(10);
    for line in ["decrypt data.siv", "verify data.siv", "rekey data.siv --new-key-file key"] {
        home.run(line).refuses(2, "no credential").hints("--key-file");
    }
}

#[test]
fn an_input_that_cannot_be_opened_is_named_as_such() {
    let home = Home::new();
    home.write("folder/file", "x");
    for command in ["encrypt -k key", "decrypt -k key", "verify -k key", "inspect"] {
        home.run(command).arg("missing.siv").refuses(1, "missing.siv: cannot open");
        home.run(command).arg("folder").refuses(1, "folder: it is a folder").hints("--recursive");
    }
    let rekey = "rekey -k key --new-key-file key";
    home.run(rekey).arg("folder").refuses(1, "folder: it is a folder").hints("--recursive");
}

#[test]
fn quiet_keeps_errors_and_no_colour_reaches_a_pipe() {
    let home = Home::new();
    home.run("inspect -q key").env("TERM", "xterm").refuses(4, "not a sivcrypt").never_says("\x1b");
}
