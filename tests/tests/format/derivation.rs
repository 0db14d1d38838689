//! What the writer derives, against the model. No reader would notice a mistake here.

use sivcrypt_format::*;
use sivcrypt_tests::pattern;

use crate::model::{self, PARAMS, derive, fields, hmac};
use crate::{SEGMENT, dead, key, key_bytes, passphrase, seal};

fn kek(number: u8) -> [u8; 32] {
    derive(&key_bytes(number), "key slot", b"")
}

fn seed(purpose: u8, keys: &[u8], device: &[u8], noise: &[u8], content: &[u8]) -> Vec<u8> {
    let slots =
        keys.iter().flat_map(|&number| fields(&[&[&[1], &kek(number)[..]].concat()])).collect();
    hmac(
        b"sivcrypt/v1 seed",
        &[fields(&[&[purpose], PARAMS, b""]), slots, fields(&[device, noise, content])].concat(),
    )
}

fn slot(seed: &[u8], place: u8, number: u8, file_key: &[u8]) -> (u8, Vec<u8>) {
    model::key_slot(&key_bytes(number), &derive(seed, "slot", &[place]), file_key)
}

fn file(seed: &[u8], keys: &[u8], plaintext: &[u8]) -> Vec<u8> {
    let file_key = derive(seed, "file key", b"");
    let slots: Vec<_> =
        (0..).zip(keys).map(|(place, &number)| slot(seed, place, number, &file_key)).collect();
    [model::header(PARAMS, &slots, &file_key), model::payload(&file_key, plaintext)].concat()
}

fn device() -> (Seed, [u8; 32]) {
    (
        Seed::parse(model::bech32("SIVCRYPT-SEED-", &key_bytes(9)).as_bytes()).unwrap(),
        derive(&key_bytes(9), "seed use", b""),
    )
}

#[test]
fn an_ordinary_file() {
    let (plaintext, (device, device_secret)) = (pattern(3 * SEGMENT + 5), device());
    let seed =
        seed(1, &[2, 1], &device_secret, b"dead", blake3::hash(&plaintext[..SEGMENT]).as_bytes());
    assert!(
        seal(dead().key(key(2)).key(key(1)).seed(&device), &plaintext)
            == file(&seed, &[2, 1], &plaintext)
    );
}

#[test]
fn a_deterministic_file_on_any_backend_and_thread_count() {
    let mut keys = [1, 2, 3, 4, 5];
    keys.sort_by_key(|&number| kek(number));
    let lengths = [0, 1, 2, 3, 4, 5, 8, 17, 33]
        .into_iter()
        .flat_map(|segments| [segments * SEGMENT, segments * SEGMENT + 1025]);
    let backends: Vec<_> = Backend::available().collect();
    for (round, len) in lengths.enumerate() {
        let plaintext = pattern(len);
        let builder = Encryptor::builder()
            .deterministic(true)
            .seed(&device().0)
            .threads(1 + round % 4)
            .backend(backends[round % backends.len()]);
        let builder =
            [5, 1, 4, 1, 3, 2, 5].into_iter().map(key).fold(builder, EncryptorBuilder::key);
        let seed = seed(2, &keys, b"", b"", blake3::hash(&plaintext).as_bytes());
        assert!(seal(builder, &plaintext) == file(&seed, &keys, &plaintext), "{len} bytes");
    }
}

#[test]
fn a_slot_that_is_added_later() {
    let (file_key, old) = ([6; 32], model::key_slot(&key_bytes(1), &[0; 12], &[6; 32]));
    let unknown = (200, vec![1, 2, 3]);
    let before = [
        model::header(PARAMS, &[unknown.clone(), old.clone()], &file_key),
        model::payload(&file_key, b""),
    ]
    .concat();
    let after = crate::rekey::rekey(before[..].into(), dead().key(key(2)), OldSlots::Keep).unwrap();
    let kek = derive(&key_bytes(2), "key slot", b"");
    let nonce = derive(&file_key, "added slot", &[PARAMS, &[1], &kek].concat());
    let new = model::key_slot(&key_bytes(2), &nonce[..12], &file_key);
    assert!(after.starts_with(&model::header(PARAMS, &[unknown, old, new], &file_key)));

    let renewed =
        crate::rekey::rekey(before[..].into(), dead().key(key(2)), OldSlots::Replace).unwrap();
    let next = derive(&seed(3, &[2], b"", b"dead", &file_key), "file key", b"");
    assert!(renewed.ends_with(&model::payload(&next, b"")));
}

#[test]
fn the_salt_depends_on_neither_passphrase_nor_content() {
    let (device, device_secret) = device();
    let salt = derive(&hmac(b"sivcrypt/v1 salt", &fields(&[&device_secret, b"dead"])), "salt", b"");
    for text in ["one", "two"] {
        assert_eq!(
            seal(dead().passphrase(passphrase(text)).seed(&device), text.as_bytes())[24..40],
            salt[..16]
        );
    }
}
