//! `keygen` and `pubkey`.

use crate::harness::*;

const KINDS: [(&str, &str); 4] = [
    ("", "SIVCRYPT-KEY-1"),
    ("--seed", "SIVCRYPT-SEED-1"),
    ("--identity", "AGE-SECRET-KEY-1"),
    ("--identity --pq", "AGE-SECRET-KEY-PQ-1"),
];

#[test]
fn each_kind_is_fresh_in_a_file_and_on_stdout() {
    for (flags, prefix) in KINDS {
        let home = Home::new();
        home.run(&format!("keygen {flags} -o made")).prints("");
        home.write("printed", home.run(&format!("keygen {flags}")).succeeds().stdout);
        for name in ["made", "printed"] {
            assert!(home.secret(name).starts_with(prefix), "{flags}");
        }
        assert_ne!(home.secret("made"), home.secret("printed"));
        home.assert_files(&["key", "made", "printed"]);
    }
}

#[cfg(unix)]
#[test]
fn secrets_are_private_whatever_the_umask() {
    for (flags, _) in KINDS {
        let home = Home::new();
        let script = format!("umask 0; sivcrypt keygen {flags} -o a && sivcrypt keygen {flags} >b");
        home.shell(&script).succeeds();
        assert_eq!([home.mode("a"), home.mode("b")], [0o600; 2]);
    }
}

#[test]
fn nothing_is_overwritten() {
    let home = Home::new();
    home.write("empty", "");
    for (flags, _) in KINDS {
        home.run(&format!("keygen {flags} -o key")).refuses(1, "exists").hints("never overwrites");
    }
    home.run("keygen -o empty").refuses(1, "exists");
    home.run("keygen -o key --force").refuses(2, "--force");
    home.run("keygen -o missing/key").refuses(1, "missing/key: cannot create");
}

#[cfg(unix)]
#[test]
fn links_are_not_written_through() {
    let home = Home::new();
    home.shell("ln -s key live && ln -s nowhere dangling").succeeds();
    home.run("keygen -o live").refuses(1, "exists");
    home.run("keygen -o dangling").refuses(1, "exists");
}

#[test]
fn kinds_exclude_each_other() {
    let home = Home::new();
    home.run("keygen --pq").refuses(2, "--identity");
    home.run("keygen --identity --seed").refuses(2, "--seed");
    home.run("keygen --pq --seed").refuses(2, "--seed");
}

#[test]
fn pubkey_prints_the_recipient_of_each_identity() {
    let home = Home::new();
    let (classic, quantum) = (home.identity("a", ""), home.identity("b", "--pq"));
    assert!(classic.starts_with("age1") && quantum.starts_with("age1pq1"));
    assert!(home.text("a").contains(&format!("# public key: {classic}\n")));
    let both = home.text("a") + &home.text("b");
    home.run("pubkey").piping(both).prints(format!("{classic}\n{quantum}\n"));
}

#[test]
fn pubkey_takes_only_identities() {
    let home = Home::new();
    home.run("pubkey key").refuses(1, "another kind of credential: a key");
    home.run("pubkey missing").refuses(1, "missing: cannot open");
    home.run("pubkey").refuses(1, "empty");
}

#[cfg(unix)]
#[test]
fn a_redirection_that_keeps_the_file_keeps_its_key() {
    let home = Home::new();
    let old = home.text("key");
    home.shell("sivcrypt keygen 1<>key").succeeds();
    assert!(home.text("key").starts_with(&(old + "SIVCRYPT-KEY-1")));
}
