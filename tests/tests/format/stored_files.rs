//! Containers from outside the project, and from our own releases.

use std::fs;
use std::path::Path;

use sivcrypt_format::*;
use sivcrypt_tests::{needs_vectors, pattern, vectors};

use crate::{SUITES, open, passphrase, seal};

#[needs_vectors]
#[test]
fn every_credential_opens_its_known_container() {
    for vector in vectors::list("container/index", "files") {
        let name = vector.text("file");
        let file = fs::read(vectors::path(&format!("container/{name}"))).unwrap();
        let (plaintext, context) =
            (pattern(vector.number("length") as usize), vector.text("context"));
        let keys: Vec<_> =
            vector.texts("keys").iter().map(|text| Key::parse(text.as_bytes()).unwrap()).collect();
        for backend in Backend::available() {
            let new = || Decryptor::new().context(context).backend(backend);
            let identities = vector
                .texts("identities")
                .into_iter()
                .flat_map(|text| Identity::parse_all(text.as_bytes()).unwrap());
            let by_passphrase =
                vector.0["passphrase"].as_str().filter(|_| backend == Backend::detect());
            let decryptors = (keys.iter().map(|key| new().key(key.clone())))
                .chain(identities.map(|identity| new().identity(identity)))
                .chain(by_passphrase.map(|text| new().passphrase(passphrase(text))));
            let opened = decryptors
                .inspect(|decryptor| {
                    assert!(open(decryptor, &file).unwrap() == plaintext, "{name}")
                })
                .count();
            assert!(opened > 0 || backend != Backend::detect(), "{name}");

            if vector.0["deterministic"] == true {
                let builder =
                    Encryptor::builder().deterministic(true).context(context).backend(backend);
                let builder = builder
                    .suite(SUITES[vector.number("suite") as usize - 1])
                    .armor(file.starts_with(b"-----"));
                assert!(
                    seal(keys.iter().cloned().fold(builder, EncryptorBuilder::key), &plaintext)
                        == file,
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn every_fixture_opens() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/v1");
    let read = |name: &str| fs::read(folder.join(name)).unwrap();
    let key = || Key::parse(&read("key.txt")).unwrap();
    let identity =
        |name| Decryptor::new().identity(Identity::parse_all(&read(name)).unwrap().remove(0));
    let names = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let containers: Vec<_> = names.filter(|name| name.ends_with(".siv")).collect();
    assert!(containers.len() >= 13, "fixtures are only ever added");

    for name in containers {
        let (suite, rest) = name.trim_end_matches(".siv").split_once('-').unwrap();
        let (kind, len) = rest.rsplit_once('-').unwrap();
        let (suite, plaintext, file) =
            (SUITES[usize::from(suite == "psiv")], pattern(len.parse().unwrap()), read(&name));
        let decryptor = match kind {
            "passphrase" => {
                Decryptor::new().passphrase(Passphrase::parse(&read("passphrase.txt")).unwrap())
            }
            "x25519" => identity("x25519.txt"),
            "x-wing" => identity("x-wing.txt"),
            "armored-context" => Decryptor::new().key(key()).context("host 7"),
            _ => Decryptor::new().key(key()),
        };
        assert_eq!(Container::open(Input::stream(&file[..])).unwrap().header().suite(), suite);
        assert!(open(&decryptor, &file).unwrap() == plaintext, "{name}");
        if kind == "deterministic" {
            assert_eq!(
                seal(Encryptor::builder().key(key()).suite(suite).deterministic(true), &plaintext),
                file
            );
        }
    }
    assert_eq!(
        Seed::parse(&read("seed.txt")).unwrap().expose_text().as_bytes(),
        read("seed.txt").trim_ascii()
    );
}

#[test]
fn the_signed_files_and_the_logs_among_the_fixtures_open() {
    let read = |name: &str| {
        fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(name)).unwrap()
    };
    let key = Key::parse(&read("v1/key.txt")).unwrap();
    let signing_key = SigningKey::parse(&read("signed/signing-key.txt"), None).unwrap();
    let anyone = || Decryptor::new().key(key.clone());
    for name in ["signed/deterministic-1000.siv", "signed/log-1000.siv"] {
        assert!(
            open(&anyone().signer(signing_key.signer()), &read(name)).unwrap() == pattern(1000)
        );
    }
    // This run is signed only at its end.
    let trusting =
        Decryptor::new().key(Key::parse(&read("v1/key.txt")).unwrap()).signer(signing_key.signer());
    assert_eq!(open(&trusting, &read("signed/records-2000.siv")).unwrap(), pattern(2000));
    let (log, trusting) = (read("signed/log-1000.siv"), anyone().signer(signing_key.signer()));
    for (reader, expected) in [(anyone(), 1000), (trusting, 0)] {
        let unlocked = reader.unlock(Container::open(&log[..log.len() - 1]).unwrap()).unwrap();
        let findings = unlocked.copy_to(std::io::sink()).unwrap();
        assert!(findings.bytes() == expected && findings.gaps()[0].lacks_signature);
    }
    let builder = Encryptor::builder().key(key.clone()).deterministic(true).sign(signing_key);
    assert!(seal(builder, &pattern(1000)) == read("signed/deterministic-1000.siv"));

    assert!(open(&anyone(), &read("logs/two-runs.siv")).unwrap() == pattern(70_100));
    let mut output = Vec::new();
    let torn = anyone().decrypt(Input::stream(&read("logs/torn.siv")[..]), &mut output);
    assert!(matches!(torn, Err(Error::IncompleteLog { .. })) && output == pattern(1100));
}
