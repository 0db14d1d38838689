//! Encrypting to public keys.

use crate::harness::*;

#[test]
fn only_the_matching_identity_opens_a_file() {
    for (flags, slot) in [("", "x25519"), ("--pq", "x-wing")] {
        let home = Home::with_data(1000);
        let recipient = home.identity("id", flags);
        home.identity("stranger", flags);
        home.run("encrypt --trust-rng data -r").arg(recipient).succeeds();
        assert_eq!(home.slots("data.siv"), [slot]);
        home.run("decrypt -i id -c data.siv").prints(pattern(1000));
        home.run("decrypt -i stranger -k key -o out data.siv").refuses(3, "wrong key");
        home.run("decrypt -i id.pub -o out data.siv")
            .refuses(1, "public key")
            .hints("only encrypts");
        home.write("both", home.text("stranger") + &home.text("id"));
        home.run("decrypt -i both -c data.siv").prints(pattern(1000));
    }
}

#[test]
fn a_recipients_file_may_list_several() {
    let home = Home::with_data(10);
    home.write(
        "team",
        format!("# team\n{}\n\n{}\n", home.identity("a", ""), home.identity("b", "")),
    );
    home.run("encrypt --trust-rng -R team data").succeeds();
    home.run("decrypt -i a -c data.siv").prints(pattern(10));
    home.run("decrypt -i b -c data.siv").prints(pattern(10));
}

#[test]
fn recipients_alone_need_a_seed_or_trust() {
    let home = Home::with_data(10);
    home.identity("id", "");
    let encrypt = || home.run("encrypt -R id.pub data -c");
    encrypt().refuses(2, "random generator").hints("--trust-rng").hints("keygen --seed");
    for value in ["", "0", "false", "No"] {
        encrypt().env("SIVCRYPT_TRUST_RNG", value).refuses(2, "random generator");
    }
    encrypt().env("SIVCRYPT_TRUST_RNG", "maybe").refuses(2, "SIVCRYPT_TRUST_RNG");
    encrypt().env("SIVCRYPT_KEY_FILE", "key").refuses(2, "random generator");
    for value in ["1", "TRUE"] {
        let file = encrypt().env("SIVCRYPT_TRUST_RNG", value).succeeds().stdout;
        home.run("decrypt -i id").piping(file).prints(pattern(10));
    }
}

#[test]
fn mixing_x25519_with_x_wing_takes_a_flag() {
    let home = Home::with_data(10);
    home.identity("a", "");
    home.identity("b", "--pq");
    let encrypt = || home.run("encrypt --trust-rng -R a.pub -R b.pub data");
    encrypt().refuses(2, "quantum").hints("--allow-mixed-recipients");
    encrypt().arg("--allow-mixed-recipients").succeeds();
    home.run("decrypt -i b -c data.siv").prints(pattern(10));
}

#[test]
fn a_recipient_and_its_file_are_told_apart() {
    let home = Home::with_data(10);
    let recipient = home.identity("id", "");
    home.run("encrypt --trust-rng data -r id.pub").refuses(1, "recipient 1").hints("-R");
    home.run("encrypt --trust-rng data -R").arg(recipient).refuses(1, "recipient").hints("-r/");
}

#[test]
fn a_file_holds_at_most_255_locks() {
    let home = Home::with_data(10);
    let list: String = (0..255)
        .map(|_| format!("{}\n", sivcrypt_format::Identity::generate().unwrap().recipient()))
        .collect();
    home.write("crowd", list);
    home.run("encrypt -k key -R crowd data").refuses(5, "255");
    home.run("encrypt --trust-rng -R crowd data").succeeds();
    assert_eq!(home.slots("data.siv").len(), 255);
}
