//! The conformance kit, against each way of reading, and against a writer with fixed noise.

use std::io::{self, Read};

use sivcrypt_format::*;
use sivcrypt_tests::vectors::Vector;
use sivcrypt_tests::{kit, pattern};

use crate::{SUITES, both_inputs, seal};

fn builder_for(case: &Vector) -> EncryptorBuilder {
    let mut builder = Encryptor::builder()
        .suite(SUITES[case.number("suite") as usize - 1])
        .context(case.0["context"].as_str().unwrap_or_default())
        .kdf_cost(KdfCost::new(32, 1, 1).unwrap())
        .armor(case.0["armor"] == true)
        .parity(case.0["parity"].as_u64().unwrap_or(0) as u8);
    for field in ["key_file", "identity", "passphrase_file", "seed_file", "sign"] {
        let Some(file) = case.0[field].as_str().map(kit::read) else { continue };
        builder = match field {
            "key_file" => builder.key(Key::parse(&file).unwrap()),
            "identity" => builder.recipient(Identity::parse_all(&file).unwrap()[0].recipient()),
            "passphrase_file" => builder.passphrase(Passphrase::parse(&file).unwrap()),
            "seed_file" => builder.seed(&Seed::parse(&file).unwrap()),
            _ => builder.sign(SigningKey::parse(&file, None).unwrap()),
        };
    }
    match case.0["noise"].as_str() {
        Some(noise) => builder.fixed_noise(noise),
        None => builder.deterministic(true),
    }
}

#[test]
fn a_writer_with_dead_noise_gives_each_vector() {
    let cases = kit::cases("writers");
    assert!(!cases.is_empty());
    for case in cases {
        let (builder, plaintext) = (builder_for(&case), pattern(case.number("bytes") as usize));
        let file = if case.0["log"] == true {
            let end = LogEnd::of(&[][..]).unwrap();
            let mut log = builder.build().unwrap().log_writer(end, Vec::new()).unwrap();
            io::Write::write_all(&mut log, &plaintext).unwrap();
            log.finish().unwrap()
        } else {
            seal(builder, &plaintext)
        };
        assert!(file == kit::read(case.text("file")), "{}", case.text("name"));
    }
}

fn decryptor_for(case: &Vector) -> Decryptor {
    let mut decryptor = Decryptor::new().context(case.0["context"].as_str().unwrap_or_default());
    for field in ["key_file", "identity", "passphrase_file", "signer"] {
        let Some(file) = case.0[field].as_str().map(kit::read) else { continue };
        decryptor = match field {
            "key_file" => decryptor.key(Key::parse(&file).unwrap()),
            "identity" => decryptor.identity(Identity::parse_all(&file).unwrap().remove(0)),
            "passphrase_file" => decryptor.passphrase(Passphrase::parse(&file).unwrap()),
            _ => decryptor.signer(Signer::parse_all(&file).unwrap().remove(0)),
        };
    }
    decryptor
}

/// The kit's first word for the class. It has two for one of ours.
fn class(result: Result<(), Error>) -> &'static str {
    match result.map_err(|error| error.kind()) {
        Ok(()) => "ok",
        Err(ErrorKind::NoMatch) => "no-match",
        Err(ErrorKind::Damaged) => "damaged",
        Err(ErrorKind::Limit) => "limit",
        Err(ErrorKind::Incomplete) => "incomplete",
        Err(other) => panic!("{other:?}"),
    }
}

fn check_readers(read: impl Fn(Unlocked, &mut Vec<u8>) -> Result<(), Error>, salvages: bool) {
    let cases = kit::cases("readers");
    let is_chosen =
        |case: &&Vector| case.0["task"] == "read" && (salvages || case.0["salvage"].is_null());
    assert!(cases.iter().any(|case| is_chosen(&case)));
    for case in cases.iter().filter(is_chosen) {
        let (name, file) = (case.text("name"), kit::read(case.texts("files")[0]));
        let (offset, length) = (case.0["offset"].as_u64(), case.0["length"].as_u64());
        let is_range = offset.or(length).is_some();
        let trickle = Input::stream(Trickle(&file));
        let [positioned, stream] = both_inputs(&file);
        for input in [positioned, stream, trickle].into_iter().take(if is_range { 1 } else { 3 }) {
            let mut released = Vec::new();
            let result = Container::open(input.salvage(case.0["salvage"] == true))
                .and_then(|container| decryptor_for(case).unlock(container))
                .map(|unlocked| match is_range {
                    true => unlocked.range(Offset::FromStart(offset.unwrap_or(0)), length),
                    false => unlocked,
                })
                .and_then(|unlocked| read(unlocked, &mut released));
            assert_eq!(class(result), case.text("result").replace("newer", "limit"), "{name}");
            assert!(kit::allows(case, &released), "{name} gave {} bytes", released.len());
        }
    }
}

/// Gives the last 1,000 bytes, and so all of a short log, one at a time.
pub struct Trickle<'a>(pub &'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.len().saturating_sub(1000).max(1).min(buffer.len());
        self.0.read(&mut buffer[..len])
    }
}

#[test]
fn decrypting_gives_each_listed_result() {
    check_readers(|unlocked, released| unlocked.decrypt(released).map(drop), true);
}

#[test]
fn reading_gives_each_listed_result() {
    let read = |unlocked: Unlocked, released: &mut Vec<u8>| {
        let result = unlocked.threads(1).reader()?.read_to_end(released);
        result.map(drop).map_err(|error| error.downcast().unwrap())
    };
    check_readers(read, false);
}
