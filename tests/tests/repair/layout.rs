//! The bytes that are written.

use std::io::Write;
use std::path::Path;

use sha2::{Digest, Sha256};
use sivcrypt_format::{Backend, Decryptor, Encryptor, Error, Input, Key, Repairer, Suite};
use sivcrypt_tests::{needs_vectors, pattern, vectors};

use crate::model::{self, BODY, GROUP};
use crate::sample::{LARGE, Sample, builder, check, inputs, written};

fn with_parity(file: &[u8], percent: u8) -> Vec<u8> {
    written(Repairer::new(Input::positioned(file)).parity(percent)).unwrap()
}

fn deterministic(key: Key, percent: u8, len: usize) -> Vec<u8> {
    let builder = Encryptor::builder().key(key).suite(Suite::Aes256GcmSiv).deterministic(true);
    let mut file = Vec::new();
    builder
        .parity(percent)
        .build()
        .unwrap()
        .encrypt(Input::positioned(&pattern(len)[..]), &mut file)
        .unwrap();
    file
}

#[needs_vectors]
#[test]
fn known_answers_are_reproduced() {
    for vector in vectors::list("options/index", "repair") {
        let stream = pattern(vector.number("length") as usize);
        let file = with_parity(&model::wrap(&stream, 1), vector.number("percent") as u8);
        assert_eq!(file.len() as u64, vector.number("stored"));
        assert_eq!(Sha256::digest(&file)[..], vector.bytes("sha256"));
    }
    let index = std::fs::read(vectors::path("options/index.json")).unwrap();
    let index: serde_json::Value = serde_json::from_slice(&index).unwrap();
    let key = Key::parse(index["key"].as_str().unwrap().as_bytes()).unwrap();
    let file = std::fs::read(vectors::path("options/repair-deterministic.siv")).unwrap();
    assert!(deterministic(key, 5, 1000) == file);
}

#[test]
fn every_shape_of_group_agrees_with_the_model() {
    let edges =
        [1, 31, 32, 33, 512, 513].into_iter().flat_map(|blocks| [blocks * BODY - 1, blocks * BODY]);
    let cases =
        edges.map(|len| (len, 7)).chain([(0, 100), (70 * BODY, 100), (GROUP - 1, 1), (GROUP, 1)]);
    for (len, percent) in cases {
        let (stream, context) = (pattern(len), format!("{len} bytes at {percent}%"));
        let file = model::wrap(&stream, percent);
        assert!(with_parity(&file, percent) == file, "{context}");
        assert!(with_parity(&file, 0) == stream, "{context}");
        assert!(check(&file).is_whole(), "{context}");
    }
}

#[test]
fn every_writer_wraps_a_container_that_has_no_repair_data() {
    let sample = Sample::new(700_000, 20);
    let plain = with_parity(&sample.file, 0);
    assert_eq!(plain[8], 1);
    assert!(model::wrap(&plain, 20) == sample.file);
    for (input, backend) in
        inputs(&plain).into_iter().zip([Backend::detect(), Backend::capped("portable").unwrap()])
    {
        assert!(written(Repairer::new(input).backend(backend).parity(20)).unwrap() == sample.file);
    }

    let mut writer = builder().parity(20).build().unwrap().writer(Vec::new()).unwrap();
    sample.plaintext.chunks(5000).for_each(|piece| writer.write_all(piece).unwrap());
    let file = writer.finish().unwrap();
    assert!(model::wrap(&with_parity(&file, 0), 20) == file);
    Sample { file: file.clone(), ..sample }.survives(&file, 0);
}

#[test]
fn the_workers_write_a_large_file_as_the_model_does() {
    assert!(model::wrap(&with_parity(&LARGE.file, 0), 5) == LARGE.file);
}

#[test]
fn settings_that_cannot_work_are_refused() {
    assert!(matches!(builder().parity(101).build(), Err(Error::InvalidParity)));
    assert!(matches!(builder().parity(5).armor(true).build(), Err(Error::ParityWithArmor)));

    let (plain, mut armored) = (Sample::new(10, 0).file, Vec::new());
    builder()
        .armor(true)
        .build()
        .unwrap()
        .encrypt(Input::stream(&b"text"[..]), &mut armored)
        .unwrap();
    let repairer = |file| Repairer::new(Input::positioned(file));
    assert!(matches!(written(repairer(&plain[..]).parity(101)), Err(Error::InvalidParity)));
    assert!(matches!(written(repairer(&armored[..]).parity(5)), Err(Error::ParityWithArmor)));
    assert!(matches!(written(repairer(&b"my notes"[..]).parity(5)), Err(Error::NotSivcrypt(_))));
    assert!(matches!(written(repairer(&plain[..])), Err(Error::NoRepairData)));
    assert!(matches!(repairer(&plain[..]).check(), Err(Error::NoRepairData)));
}

#[test]
fn the_frozen_samples_open_and_are_written_alike() {
    let read = |name: &str| {
        std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(name)).unwrap()
    };
    let key = Key::parse(&read("v1/key.txt")).unwrap();
    for (name, len, whole) in [
        ("5-percent-1000.siv", 1000, deterministic(key.clone(), 5, 1000)),
        ("100-percent-damaged-140000.siv", 140_000, deterministic(key.clone(), 100, 140_000)),
    ] {
        let (file, mut plaintext) = (read(&format!("repair/{name}")), Vec::new());
        Decryptor::new()
            .key(key.clone())
            .decrypt(Input::positioned(&file[..]), &mut plaintext)
            .unwrap();
        assert!(plaintext == pattern(len));
        assert_eq!(file == whole, !name.contains("damaged"));
        assert!(written(Repairer::new(Input::stream(&file[..]))).unwrap() == whole);
    }
}
