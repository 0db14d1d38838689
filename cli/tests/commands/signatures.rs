//! `--sign` and `--signer`, beside the real `ssh-keygen`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;
#[cfg(unix)]
use sivcrypt_tests::needs_programs;
use sivcrypt_tests::{needs_vectors, vectors};

use crate::harness::*;

const LEN: usize = SEGMENT + 100;

/// Has signing keys `cam` and `other`, their lines in `NAME.pub`, and `data.siv` signed by `cam`.
fn fleet() -> Home {
    let home = Home::with_data(LEN);
    for name in ["cam", "other"] {
        home.run("keygen --signing -o").arg(name).succeeds();
        let line = home.run("pubkey").arg(name).succeeds().text();
        home.write(format!("{name}.pub"), format!("{name}@site {line}"));
    }
    home.run("encrypt -k key --sign cam data").succeeds();
    home
}

#[test]
fn only_a_listed_signer_gets_any_output() {
    let home = fleet();
    home.run("decrypt -k key --signer other.pub --signer cam.pub -c data.siv").prints(pattern(LEN));
    home.run("decrypt -k key -c data.siv").prints(pattern(LEN));
    home.run("encrypt -k key data -o planted.siv").succeeds();
    for command in ["decrypt -k key -c", "decrypt -k key --salvage -c", "verify -k key", "verify"] {
        home.run(command)
            .arg("--signer=other.pub")
            .arg("data.siv")
            .refuses(3, "not among the signers");
        home.run(command).arg("--signer=cam.pub").arg("planted.siv").refuses(3, "not signed");
    }
}

#[test]
fn a_bad_signature_is_damage_with_or_without_a_signer() {
    let home = fleet();
    let file = home.read("data.siv");
    for bad in [flipped(&file, &[file.len() - 30]), with_header_bytes_of(&file, 150)] {
        home.write("bad.siv", bad);
        for command in [
            "decrypt -k key",
            "decrypt -k key --signer cam.pub",
            "verify -k key",
            "verify --signer cam.pub",
        ] {
            home.run(command).arg("bad.siv").refuses(4, "signature is bad");
        }
    }
}

/// Changes a byte of a signed header with one key, and mends the checksum.
fn with_header_bytes_of(file: &[u8], offset: usize) -> Vec<u8> {
    use sha2::Digest;
    let (mut file, end) = (flipped(file, &[offset]), HEADER + 131 - 4);
    let checksum = sha2::Sha256::digest(&file[..end]);
    file[end..end + 4].copy_from_slice(&checksum[..4]);
    file
}

#[test]
fn reports_name_the_signer_and_say_what_was_checked() {
    let home = fleet();
    let claim = home.run("inspect --json data.siv").succeeds().json()[0]["signer"].clone();
    let fingerprint = claim["fingerprint"].as_str().unwrap();
    assert!(home.run("inspect data.siv").succeeds().text().contains(fingerprint));
    for (options, name, trusted, decrypted) in [
        ("-k key --signer cam.pub", json!("cam@site"), true, true),
        ("--signer cam.pub", json!("cam@site"), true, false),
        ("-k key", json!(null), false, true),
        ("--signer other.pub", json!(null), false, false),
    ] {
        let report =
            home.run(&format!("verify --json data.siv {options}")).finish().json().remove(0);
        assert_eq!(
            report["signer"],
            json!({"fingerprint": fingerprint, "name": name, "trusted": trusted})
        );
        assert_eq!(report["decrypted"], decrypted, "{options}");
    }
}

#[test]
fn it_goes_with_the_other_options_and_survives_them() {
    let home = fleet();
    home.run("keygen -o new").succeeds();
    for options in ["--armor", "--compress", "--pad", "--deterministic", "--parity"] {
        home.run(&format!("encrypt -k key --sign cam -f data {options}")).succeeds();
        home.run("rekey -k key --new-key-file new data.siv").warns("its payload keeps its key");
        home.run("verify --signer cam.pub").piping(home.read("data.siv")).succeeds();
        home.run("decrypt -k new --signer cam.pub -c data.siv").prints(pattern(LEN));
    }
    home.write("data.siv", flipped(&home.read("data.siv"), &[150]));
    home.run("repair -q data.siv").succeeds();
    home.run("verify --signer cam.pub data.siv").succeeds();
}

#[test]
fn the_wrong_half_or_kind_of_key_is_named() {
    let home = fleet();
    home.run("encrypt -k key --sign cam.pub -c data").refuses(1, "an SSH public key");
    home.run("encrypt -k key --sign key -c data").refuses(1, "another kind of credential: a key");
    home.run("verify --signer cam data.siv").refuses(1, "an OpenSSH private key").hints("--sign");
    home.run("encrypt -k key --sign cam data -f -o cam").refuses(1, "same file");
    // Base64 has letters of both cases.
    let forms = as_people_save(home.text("cam.pub").trim()).into_iter();
    for (form, bytes) in forms.filter(|(form, _)| !form.ends_with("-case")) {
        home.write(form, bytes);
        home.run("verify data.siv --signer").arg(form).succeeds();
    }
}

#[needs_programs("ssh-keygen")]
#[cfg(unix)]
#[test]
fn openssh_reads_our_keys_and_we_read_its() {
    let home = fleet();
    let line = home.run("pubkey cam").succeeds().text();
    assert_eq!(home.shell("ssh-keygen -y -f cam").succeeds().text().trim(), line.trim());
    home.shell("for t in ed25519 ecdsa rsa; do ssh-keygen -q -t $t -N '' -C host -f $t; done")
        .succeeds();
    home.run("encrypt -k key --sign ed25519 -f data").succeeds();
    let signer =
        &home.run("verify --json --signer ed25519.pub data.siv").succeeds().json()[0]["signer"];
    let listed = home.shell("ssh-keygen -l -f ed25519.pub").succeeds().text();
    assert_eq!(listed.split(' ').nth(1), signer["fingerprint"].as_str());
    for other in ["ecdsa", "rsa"] {
        home.run("encrypt -k key -c data --sign").arg(other).refuses(1, "only Ed25519");
    }
    home.shell("ssh-keygen -q -t ed25519 -a 1 -N secret -f locked").succeeds();
    home.run("encrypt -k key -c data --sign locked").refuses(1, "no terminal");
    assert!(
        home.text("locked.pub").starts_with(home.run("pubkey locked").succeeds().text().trim())
    );
}

#[needs_programs("ssh-keygen")]
#[cfg(unix)]
#[test]
fn ssh_keygen_verifies_both_signatures() {
    let home = fleet();
    let file = home.read("data.siv");
    let (params, slot) = (&file[8..11], &file[78..206]);
    let (payload, trailer) = file[HEADER + 131..].split_last_chunk::<64>().unwrap();
    let hashes: Vec<u8> =
        payload.chunks(SEALED).flat_map(|stored| *blake3::hash(stored).as_bytes()).collect();
    let header = [b"header\0", params, &slot[32..64]].concat();
    let whole = [b"payload\0", params, &slot[32..64], blake3::hash(&hashes).as_bytes()].concat();

    let strings = |parts: &[&[u8]]| -> Vec<u8> {
        parts.iter().flat_map(|part| [&(part.len() as u32).to_be_bytes(), *part].concat()).collect()
    };
    let check = "ssh-keygen -Y verify -f cam.pub -I cam@site -n sivcrypt -s signature";
    for (message, signature) in [(header, &slot[64..]), (whole, &trailer[..])] {
        let [key, signature] = [&slot[..32], signature].map(|raw| strings(&[b"ssh-ed25519", raw]));
        let blob =
            [&b"SSHSIG\0\0\0\x01"[..], &strings(&[&key, b"sivcrypt", b"", b"sha512", &signature])]
                .concat();
        let text = BASE64_STANDARD.encode(blob);
        home.write(
            "signature",
            format!("-----BEGIN SSH SIGNATURE-----\n{text}\n-----END SSH SIGNATURE-----\n"),
        );
        home.shell(check).piping(&message).succeeds();
        home.shell(check).piping(&message[1..]).finish().ended(255);
    }
}

#[needs_vectors]
#[test]
fn the_independent_model_s_file_is_reproduced() {
    let index: serde_json::Value =
        serde_json::from_slice(&std::fs::read(vectors::path("options/index.json")).unwrap())
            .unwrap();
    let (home, text) = (Home::with_data(70100), |name: &str| index[name].as_str().unwrap());
    home.write("key", text("key"));
    home.write("signers", text("signer"));

    // OpenSSH's private key file, with no cipher and no comment.
    let string = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
    let public = BASE64_STANDARD.decode(text("signer").split(' ').nth(1).unwrap()).unwrap();
    let seed =
        (0..32).map(|at| u8::from_str_radix(&text("signer_seed")[2 * at..][..2], 16).unwrap());
    let pair: Vec<u8> = seed.chain(public[19..].iter().copied()).collect();
    let private = [&[0; 8][..], &public, &string(&pair), &string(b""), &[1, 2, 3, 4, 5]].concat();
    let parts = [
        string(b"none"),
        string(b"none"),
        string(b""),
        vec![0, 0, 0, 1],
        string(&public),
        string(&private),
    ];
    let digits = BASE64_STANDARD.encode([&b"openssh-key-v1\0"[..], &parts.concat()].concat());
    home.write(
        "signing",
        format!(
            "-----BEGIN OPENSSH PRIVATE KEY-----\n{digits}\n-----END OPENSSH PRIVATE KEY-----\n"
        ),
    );

    let expected = std::fs::read(vectors::path("options/signed-deterministic.siv")).unwrap();
    home.run("encrypt -k key --deterministic --sign signing -c data").prints(&expected);
    home.run("decrypt -k key --signer signers").piping(expected).prints(pattern(70100));
}

#[test]
fn lists_of_keys_take_only_what_openssh_takes() {
    let home = fleet();
    let [cam, other] = ["cam", "other"].map(|name| home.run("pubkey").arg(name).succeeds().text());
    let (verify, encrypt) =
        ("verify data.siv --signer list", "encrypt --trust-rng -c data -R list");
    for start in [
        "@revoked *",
        "@cert-authority *",
        "me namespace=\"git\"",
        "me cert-authority",
        "me valid-before=\"20200101\"",
    ] {
        home.write("list", format!("{start} {cam}"));
        for command in [verify, encrypt] {
            home.run(command).refuses(1, "line 1");
        }
        home.write("list", format!("{start} {other}me {cam}"));
        home.run(verify).succeeds();
        let file = home.run(encrypt).warns("line 1: skipped").stdout;
        home.run("verify -i other").piping(file).refuses(3, "wrong key");
    }
    home.write("list", format!("me {cam}you {other}@revoked * {cam}"));
    home.run(verify).refuses(3, "not among the signers");
}

#[test]
fn a_signer_gets_nothing_released_before_the_trailer_has_verified() {
    let home = fleet();
    home.run("pack -k key --sign cam data -o tree.siv").succeeds();
    for name in ["data.siv", "tree.siv"] {
        let file = home.read(name);
        home.write(name, flipped(&file, &[file.len() - 1]));
    }
    for command in ["decrypt -c", "decrypt -c --length 5", "decrypt -c --salvage", "list"] {
        let name = if command == "list" { "tree.siv" } else { "data.siv" };
        let run = || home.run(command).args("-k key --signer cam.pub");
        run().arg(name).refuses(4, "signature");
        run().piping(home.read(name)).refuses(4, "signature");
    }
}
