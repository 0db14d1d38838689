//! The outputs in `fixtures/research`, which no later version may change.
//!
//! For a new scheme, run with `SIVCRYPT_FREEZE=1` to write its file from the reference. A file that
//! exists is never rewritten.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sivcrypt_research::{Backend, Skinny, XorHash};
use sivcrypt_tests::reference::llsiv;
use sivcrypt_tests::vectors::Vector;
use sivcrypt_tests::{Rng, is_emulated, pattern, random_bytes};

use crate::scheme::{ROUNDS, Scheme, test_each_scheme};

const SOURCE: &str = "Our own: computed by the references in tests/src/reference, under the readings \
    that sivcrypt-research documents. They are not the paper's authors', and show no interoperability.";

const LENGTHS: [(usize, usize); 8] =
    [(0, 0), (0, 1), (1, 0), (16, 16), (32, 32), (31, 33), (65, 100), (13, 1050)];

/// The first takes every counter past 255. The second is pLLSIV's limit, where that of the
/// keystream passes 65,535.
const LONG_LENGTHS: [(usize, usize); 2] = [(8250, 8300), (3, 1 << 20)];

fn frozen(
    name: &str,
    lengths: &[(usize, usize)],
    mut make: impl FnMut(&mut Rng, usize, usize) -> Value,
) -> Vec<Vector> {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../fixtures/research/{name}.json"));
    if std::env::var_os("SIVCRYPT_FREEZE").is_some() && !path.exists() {
        let rng = &mut Rng::with_seed(4);
        let vectors: Vec<_> =
            lengths.iter().map(|&(aad_len, len)| make(rng, aad_len, len)).collect();
        let file = json!({"algorithm": name, "source": SOURCE, "vectors": vectors});
        std::fs::write(&path, format!("{file:#}\n")).unwrap();
    }
    let file: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let vectors: Vec<_> = file["vectors"].as_array().unwrap().iter().cloned().map(Vector).collect();
    assert_eq!(vectors.len(), lengths.len());
    vectors
}

pub fn short<S: Scheme>() -> Vec<Vector> {
    frozen(S::NAME, &LENGTHS, |rng, aad_len, len| {
        let (aad, message) = (random_bytes(rng, aad_len), random_bytes(rng, len));
        let (key, nonce) = (random_bytes(rng, S::key_size()), random_bytes(rng, S::nonce_len()));
        let sealed = S::reference(&key, &nonce, &aad, &message);
        let (ciphertext, tag) = sealed.split_at(message.len());
        json!({
            "key": hex::encode(key), "nonce": hex::encode(nonce), "aad": hex::encode(aad),
            "plaintext": hex::encode(message), "ciphertext": hex::encode(ciphertext),
            "tag": hex::encode(tag),
        })
    })
}

/// To keep these files small, the inputs are `pattern`s and the ciphertext is given by its hash.
pub fn long<S: Scheme>() -> Vec<Vector> {
    frozen(&format!("{}-long", S::NAME), &LONG_LENGTHS, |rng, aad_len, len| {
        let (key, nonce) = (random_bytes(rng, S::key_size()), random_bytes(rng, S::nonce_len()));
        let sealed = S::reference(&key, &nonce, &pattern(aad_len), &pattern(len));
        let (ciphertext, tag) = sealed.split_at(len);
        json!({
            "key": hex::encode(key), "nonce": hex::encode(nonce), "aad_len": aad_len,
            "plaintext_len": len, "ciphertext_sha256": hex::encode(Sha256::digest(ciphertext)),
            "tag": hex::encode(tag),
        })
    })
}

fn matches_its_frozen_outputs<S: Scheme>() {
    for vector in short::<S>() {
        let [key, nonce, aad, message] =
            ["key", "nonce", "aad", "plaintext"].map(|f| vector.bytes(f));
        let sealed = [vector.bytes("ciphertext"), vector.bytes("tag")].concat();
        for backend in Backend::available() {
            let cipher = S::on(backend, &key);
            assert_eq!(cipher.seal(&nonce, &aad, &message).as_ref(), Ok(&sealed), "{backend:?}");
            assert_eq!(cipher.open(&nonce, &aad, &sealed).as_ref(), Ok(&message), "{backend:?}");
        }
    }
}
test_each_scheme!(matches_its_frozen_outputs);

fn matches_its_long_frozen_outputs<S: Scheme>() {
    for vector in long::<S>().iter().take(if is_emulated() { 1 } else { LONG_LENGTHS.len() }) {
        let [key, nonce] = ["key", "nonce"].map(|f| vector.bytes(f));
        let [aad, message] =
            ["aad_len", "plaintext_len"].map(|f| pattern(vector.number(f) as usize));
        for backend in Backend::available() {
            let cipher = S::on(backend, &key);
            let sealed = cipher.seal(&nonce, &aad, &message).unwrap();
            let (ciphertext, tag) = sealed.split_at(message.len());
            assert_eq!(
                Sha256::digest(ciphertext)[..],
                vector.bytes("ciphertext_sha256"),
                "{backend:?}"
            );
            assert_eq!(tag, vector.bytes("tag"), "{backend:?}");
            assert!(cipher.open(&nonce, &aad, &sealed).as_ref() == Ok(&message), "{backend:?}");
        }
    }
}
test_each_scheme!(matches_its_long_frozen_outputs);

#[test]
fn xor_hash_matches_its_frozen_outputs() {
    let make = |rng: &mut Rng, aad_len, len| {
        let (aad, message) = (random_bytes(rng, aad_len), random_bytes(rng, len));
        let (rounds, key_len) = if message.len().is_multiple_of(2) { (40, 24) } else { (25, 16) };
        let key = random_bytes(rng, key_len);
        json!({
            "hash": hex::encode(llsiv::xor_hash(rounds, &key, &aad, &message)), "rounds": rounds,
            "key": hex::encode(key), "aad": hex::encode(aad), "message": hex::encode(message),
        })
    };
    for vector in frozen("xor-hash", &LENGTHS, make) {
        let wanted = vector.number("rounds") as usize;
        let (_, rounds) = ROUNDS.into_iter().find(|(count, _)| *count == wanted).unwrap();
        for backend in Backend::available() {
            let hash = XorHash::new(Skinny::with_backend(rounds, backend), &vector.bytes("key"));
            let result = hash.unwrap().hash(&vector.bytes("aad"), &vector.bytes("message"));
            assert_eq!(result, Ok(vector.array("hash")), "{backend:?}");
        }
    }
}
