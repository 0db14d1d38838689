//! A secret that lands in the wrong place is not repeated in a message.

use crate::harness::*;

const PLACES: [&str; 11] = [
    "encrypt data -k",
    "encrypt data --key-env",
    "encrypt data --passphrase-file",
    "encrypt data --passphrase-env",
    "encrypt data -k key -r",
    "encrypt data -k key -R",
    "encrypt data -k key --seed-file",
    "decrypt -c data -i",
    "pubkey",
    "rekey data -k key --new-key-file",
    "rekey data -k key --new-recipient",
];

#[test]
fn a_key_given_in_place_of_a_name() {
    let home = Home::with_data(10);
    home.identity("id", "");
    home.identity("pq", "--pq");
    home.run("keygen --seed -o seed").succeeds();
    for secret in ["key", "id", "pq", "seed"].map(|name| home.secret(name)) {
        let tail = &secret[secret.len() - 20..];
        for place in PLACES {
            home.run(place).arg(&secret).finish().ended(1).says("error: ").never_says(tail);
        }
        for place in ["", "keygen", "encrypt --cipher"] {
            home.run(place).arg(&secret).refuses(2, "[hidden]").never_says(tail);
        }
        let run = home.run("inspect --json").arg(&secret).fails(1, "[hidden]").never_says(tail);
        assert!(!run.text().contains(tail));
    }
}

#[test]
fn a_hex_key_given_in_place_of_a_name() {
    let (home, secret) = (Home::with_data(10), "0123456789abcdef".repeat(4));
    for place in PLACES {
        home.run(place).arg(&secret).finish().ended(1).says("error: ").never_says(&secret[..20]);
    }
}

#[test]
fn a_passphrase_given_in_place_of_a_name() {
    let home = Home::with_data(10);
    home.run("encrypt data --passphrase=hunter2").refuses(2, "--passphrase").never_says("hunter");
    home.run("encrypt data --password=hunter2").refuses(2, "--password").never_says("hunter");
    home.run("encrypt data --passphrase-env hunter2").refuses(1, "not set").never_says("hunter");
    home.run("encrypt data --key-env P")
        .env("P", "hunter2")
        .refuses(1, "variable P")
        .never_says("hunter");
}
