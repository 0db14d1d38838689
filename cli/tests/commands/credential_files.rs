//! Keys, identities, recipients and seeds, as people save them.

use crate::harness::*;

/// Each kind's file, and a command that ends in the option that takes it.
pub const KINDS: [(&str, &str); 4] = [
    ("key", "encrypt -c data -k"),
    ("id", "decrypt -c data.siv -i"),
    ("id.pub", "encrypt -c data --trust-rng -R"),
    ("seed", "encrypt -c data -R id.pub --seed-file"),
];

pub fn furnished() -> Home {
    let home = Home::with_data(10);
    home.identity("id", "");
    home.run("keygen --seed -o seed").succeeds();
    home.run("encrypt -k key -R id.pub data").succeeds();
    home
}

#[test]
fn every_form_of_every_kind_works() {
    let home = furnished();
    for (kind, line) in KINDS {
        for (form, bytes) in as_people_save(&home.secret(kind)) {
            home.write(form, bytes);
            let run = home.run(line).arg(form).succeeds();
            if kind == "id" {
                run.printed(pattern(10));
            } else {
                home.run("decrypt -k key -i id").piping(run.stdout).prints(pattern(10));
            }
        }
    }
}

#[test]
fn a_key_may_be_hex_base64_or_raw() {
    let home = Home::new();
    let raw: [u8; 32] = std::array::from_fn(|index| index as u8);
    home.write("clean", &*sivcrypt_format::Key::from_bytes(&raw).unwrap().expose_text());
    home.run("encrypt -k clean -o data.siv").piping("x").succeeds();
    let hex: String = raw.iter().map(|byte| format!("{byte:02x}")).collect();
    let base64 = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=\n";
    let others = [("raw", raw.into()), ("base64", base64.into()), ("wide-base64", utf16le(base64))];
    for (form, bytes) in as_people_save(&hex).into_iter().chain(others) {
        home.write(form, bytes);
        home.run("decrypt -c data.siv -k").arg(form).prints("x");
    }
}

#[cfg(unix)]
#[test]
fn a_credential_may_come_from_a_pipe_beside_piped_data() {
    let home = furnished();
    for (file, option) in [("key", "-k"), ("id", "-i")] {
        let decrypt = format!("cat data.siv | sivcrypt decrypt {option} /dev/fd/3");
        home.shell(&format!("cat {file} | {{ {decrypt}; }} 3<&0")).prints(pattern(10));
    }
    for name in ["/dev/stdin", "/dev/fd/3"] {
        let script = format!("cat key | sivcrypt encrypt -k {name} -o out 3<&0");
        home.shell(&script).refuses(2, "standard input cannot carry both");
    }
}

#[test]
fn a_spoilt_credential_is_refused_with_its_cause_and_never_shown() {
    let home = furnished();
    for (kind, line) in KINDS {
        let good = home.secret(kind);
        let (start, end) = good.split_at(good.len() - 10);
        let typo = if end.starts_with('2') { '3' } else { '2' };
        for (bytes, cause) in [
            (format!("{start}{typo}{}", &end[1..]), "mistyped"),
            (start.into(), "wrong length"),
            ("# only a comment\n".into(), "empty"),
            ("correct horse battery".into(), "may be a passphrase"),
            (format!("{good}\n{}", "#".repeat(1 << 20)), "1 MiB"),
        ] {
            home.write("bad", bytes);
            let run = home.run(line).arg("bad").refuses(1, cause).says("file bad: ");
            run.never_says(&start[start.len() - 12..]).never_says("horse");
        }
    }
}

#[test]
fn another_kind_is_sent_to_its_option() {
    let home = furnished();
    let options = ["--key-file", "--identity", "--recipients-file", "--seed-file"];
    for (wanted, line) in KINDS {
        for ((given, _), option) in KINDS.into_iter().zip(options) {
            if given != wanted {
                home.run(line).arg(given).refuses(1, "another kind").hints(option);
            }
        }
    }
}

#[test]
fn weak_or_ambiguous_keys_are_refused() {
    let home = Home::with_data(10);
    for (bytes, cause) in [
        (vec![0; 32], "all its bytes are equal"),
        ("f".repeat(64).into(), "all its bytes are equal"),
        ("a1".repeat(16).into(), "wrong length"),
        (pattern(33), "wrong length"),
        ("a passphrase of thirty-two bytes".into(), "may be a passphrase"),
        (home.read("key").repeat(2), "more than one"),
        ("ssh-ed25519 AAAA me@host".into(), "another tool"),
    ] {
        home.write("bad", bytes);
        home.run("encrypt -k bad data").refuses(1, cause);
    }
}

#[test]
fn a_credential_that_cannot_be_read_is_status_1() {
    let home = furnished();
    for (_, line) in KINDS {
        home.run(line).arg("missing").refuses(1, "missing: cannot open");
        home.run(line).arg(".").refuses(1, "cannot");
        #[cfg(unix)]
        home.run(line).arg("/dev/zero").refuses(1, "1 MiB");
    }
    home.run("encrypt -c data --key-env UNSET_KEY").refuses(1, "UNSET_KEY is not set");
    home.run("encrypt -c data --key-env EMPTY").env("EMPTY", " ").refuses(1, "empty");
}
