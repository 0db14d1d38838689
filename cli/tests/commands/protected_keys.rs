//! Credential files that are sivcrypt files themselves.

use crate::harness::*;

const PASS: &str = "--passphrase-file pass";

fn furnished() -> Home {
    let home = Home::with_data(1000);
    home.write("pass", "some words\n");
    for (name, kind) in [("k", ""), ("id", "--identity"), ("sign", "--signing")] {
        home.run(&format!("keygen {kind} --protect {PASS} {FAST} -o {name}")).succeeds();
    }
    home
}

#[test]
fn each_kind_is_made_and_used_under_a_passphrase() {
    let home = furnished();
    for name in ["k", "id", "sign"] {
        assert_eq!(home.slots(name), ["passphrase"]);
        #[cfg(unix)]
        assert_eq!(home.mode(name), 0o600);
        home.run(&format!("decrypt {PASS} {name} -o {name}.clear")).succeeds();
    }
    for name in ["id", "sign"] {
        let line = home.run(&format!("pubkey {name}.clear")).succeeds().stdout;
        home.run(&format!("pubkey {name} {PASS}")).prints(&line);
        home.write(format!("{name}.pub"), line);
    }
    home.run(&format!("encrypt data -k k --sign sign {PASS} {FAST}")).succeeds();
    assert_eq!(home.slots("data.siv"), ["key"]);
    home.run("decrypt -c data.siv -k k.clear --signer sign.pub").prints(pattern(1000));

    home.run("encrypt -f data -R id.pub --trust-rng --context c").succeeds();
    home.run(&format!("decrypt -c data.siv -i id --context c {PASS}")).prints(pattern(1000));
    let stored = home.run("decrypt -c -i").arg(fixture("keys/protected-x25519.txt"));
    let stored = stored.arg("--passphrase-file").arg(fixture("v1/passphrase.txt"));
    stored.arg(fixture("v1/aes-x25519-1000.siv")).prints(pattern(1000));
}

#[test]
fn any_other_credential_opens_one_but_only_one_level_deep() {
    let home = Home::with_data(1000);
    home.run("keygen -o inner").succeeds();
    home.run("encrypt -k inner data").succeeds();
    home.run("encrypt -k key -z inner").succeeds();
    home.run("decrypt -c data.siv -k inner.siv -k key").prints(pattern(1000));
    home.run("verify data.siv -k inner.siv").refuses(3, "key file inner.siv: it is encrypted");
    home.run("decrypt data.siv -k inner.siv -k key -f -o inner.siv").refuses(1, "credential");

    home.run("encrypt -k key inner.siv -o twice").succeeds();
    home.run("verify data.siv -k twice -k key").refuses(1, "only one level");
    home.run("encrypt -k inner key -o chained").succeeds();
    home.run("verify data.siv -k key -k inner.siv -k chained").refuses(3, "key file chained");
}

#[test]
fn what_cannot_be_opened_is_named() {
    let home = furnished();
    home.run("pubkey id").refuses(1, "identity file id: there is no terminal");
    home.run("pubkey id --passphrase-env P")
        .env("P", "other")
        .refuses(3, "no other credential opens it");
    home.run(&format!("pubkey k {PASS}")).refuses(1, "line 1: it is another kind");
    home.write("cut", &home.read("id")[..300]);
    home.run(&format!("pubkey cut {PASS}")).refuses(4, "identity file cut: ");
    home.run("encrypt -k key -z -o bomb").piping(vec![b'\n'; 3 << 20]).succeeds();
    home.run("pubkey bomb -k key").refuses(1, "1 MiB");

    home.run("keygen --protect -o new").refuses(1, "no terminal");
    home.run(&format!("keygen --seed --protect {PASS}")).refuses(2, "--seed");
    home.run(&format!("keygen {PASS}")).refuses(2, "--protect");
}

#[test]
fn a_credential_that_opened_another_has_no_second_role() {
    let home = furnished();
    home.identity("operator", "");
    let encrypt = format!("encrypt -f data --sign sign {PASS} {FAST}");
    home.run(&encrypt).args("-R operator.pub").refuses(2, "random generator");
    for (options, slots) in [
        ("-R operator.pub --trust-rng", &["x25519"][..]),
        ("-R operator.pub --both-roles", &["passphrase", "x25519"]),
        ("", &["passphrase"]),
        ("-k k --both-roles", &["key", "passphrase"]),
    ] {
        home.run(&encrypt).args(options).succeeds();
        assert_eq!(home.slots("data.siv"), slots, "{options}");
    }
    home.run(&format!("rekey data.siv --remove -k k {PASS}")).succeeds();
    assert_eq!(home.slots("data.siv"), ["passphrase"]);
    home.run(&format!("encrypt --log -k k {PASS} -o log.siv data")).succeeds();
    assert_eq!(home.slots("log.siv"), ["key"]);
}
