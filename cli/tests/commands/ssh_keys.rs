//! SSH keys as recipients and identities. `ssh-keygen` made those in `fixtures/keys`.

#[cfg(unix)]
use sivcrypt_tests::needs_programs;

use crate::harness::*;

fn furnished() -> Home {
    let home = Home::with_data(1000);
    for name in ["ssh", "ssh-passphrase", "ssh-ecdsa"] {
        for name in [name.into(), format!("{name}.pub")] {
            home.write(&name, std::fs::read(fixture(&format!("keys/{name}"))).unwrap());
        }
    }
    home
}

#[test]
fn an_ssh_key_is_an_x25519_recipient_with_the_same_rules() {
    let home = furnished();
    let line = home.text("ssh.pub");
    home.run("encrypt data -r").arg(&line).refuses(2, "random generator");
    home.run("keygen --seed -o seed").succeeds();
    home.run("encrypt data --seed-file seed -r").arg(&line).succeeds();
    assert_eq!(home.slots("data.siv"), ["x25519"]);
    home.run("decrypt -c data.siv -i ssh").prints(pattern(1000));
    home.run("decrypt -c -i ssh").arg(fixture("keys/ssh-1000.siv")).prints(pattern(1000));
    home.run("keygen --signing -o other").succeeds();
    home.run("decrypt -c data.siv -i other").refuses(3, "wrong key");

    let key = home.text("ssh");
    for bytes in [
        utf16le(&key.replace('\n', "\r\n")),
        key.replace('\n', "\n    ").into(),
        [b"# caf\xe9\n", key.as_bytes()].concat(),
        (home.text("other") + &key).into(),
    ] {
        home.write("saved", bytes);
        home.run("decrypt -c data.siv -i saved").prints(pattern(1000));
    }
}

#[test]
fn a_passphrase_that_is_given_opens_an_ssh_key() {
    let home = furnished();
    home.run("encrypt data --trust-rng -R ssh-passphrase.pub").succeeds();
    let decrypt = || home.run("decrypt -c data.siv -i ssh-passphrase");
    decrypt().refuses(1, "no terminal");
    decrypt().arg("--passphrase-env=P").env("P", "other").refuses(1, "passphrase is wrong");
    decrypt().arg("--passphrase-file").arg(fixture("v1/passphrase.txt")).prints(pattern(1000));
}

#[test]
fn a_list_skips_other_types_with_a_warning() {
    let home = furnished();
    let [ours, other, ecdsa] =
        ["ssh.pub", "ssh-passphrase.pub", "ssh-ecdsa.pub"].map(|name| home.text(name));
    let list = format!("{ecdsa}cert-authority {other}no-pty,command=\"a # b\" {}", ours.trim());
    home.write("list", [list.as_bytes(), b" Ren\xe9\n"].concat());
    home.run("encrypt data --trust-rng -R list")
        .warns("list: line 1: skipped")
        .says("line 2: skipped");
    assert_eq!(home.slots("data.siv"), ["x25519"]);
    home.run("verify data.siv -i ssh").succeeds();

    home.run("encrypt -c data -k key -R ssh-ecdsa.pub")
        .refuses(1, "line 1: it is an SSH key of another type");
    home.run("encrypt -c data -k key -r").arg(ecdsa).refuses(1, "only Ed25519");
    home.run("verify data.siv -i ssh-ecdsa").refuses(1, "only Ed25519");
    home.run("verify data.siv -i ssh.pub").refuses(1, "public key");
    home.run("encrypt -c data -k key -R ssh").refuses(1, "private key").hints("pubkey");
    let identity_point =
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";
    for (text, cause) in [
        (format!("{},{other}", ours.trim()), "several credentials on one line"),
        (ours[..60].into(), "mistyped"),
        (identity_point.into(), "not a valid public key"),
    ] {
        home.write("bad", text);
        home.run("encrypt -c data -k key -R bad").refuses(1, cause);
    }
}

#[cfg(unix)]
#[needs_programs("ssh-keygen")]
#[test]
fn a_passphrase_counts_as_its_bytes_and_a_missing_cipher_is_named() {
    let home = Home::with_data(10);
    let make = |name: &str, options: &str| {
        let script =
            format!("ssh-keygen -q -t ed25519 -a 1 -f {name} -N \"$(cat {name}.pass)\" {options}");
        home.shell(&script).succeeds();
        home.run(&format!("encrypt -k key -c data --sign {name} --passphrase-file {name}.pass"))
    };
    for (name, words) in
        [("decomposed", "cafe\u{301} noir".as_bytes()), ("latin-1", b"caf\xe9 noir")]
    {
        home.write(format!("{name}.pass"), words);
        make(name, "").succeeds();
    }
    home.write("old.pass", "some words");
    make("old", "-Z 3des-cbc").refuses(1, "cipher").never_says("wrong");
}
