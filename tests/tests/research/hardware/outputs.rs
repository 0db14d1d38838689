//! The cores' answers: on stored vectors, on random requests, and with a fault planted.

use sivcrypt_core::{Aes128Gcm, Aes128GcmSiv};
use sivcrypt_research::{Llsiv, LlsivPolyvalIce2, Pllsiv, Sct2k};
use sivcrypt_tests::vectors::{self, Vector};
use sivcrypt_tests::{Rng, pattern};

use super::cores::{Core, test_each_core};
use super::request::Request;
use super::simulator::Simulator;
use crate::frozen;
use crate::scheme::Scheme;

/// Seals and opens each vector that has the core's sizes of key and nonce.
fn both_ways<C: Core>(vectors: Vec<Vector>) -> Vec<Request> {
    let mut requests = Vec::new();
    for vector in vectors {
        let [key, nonce, aad, text] = ["key", "nonce", "aad", "plaintext"].map(|f| vector.bytes(f));
        if (key.len(), nonce.len()) == (C::key_size(), C::nonce_len()) {
            let sealing = Request { key, nonce, aad, text, tag: None };
            let (text, tag) = (vector.bytes("ciphertext"), Some(vector.bytes("tag")));
            let opening = Request { text, tag, ..sealing.clone() };
            assert!(opening.answer::<C>().authentic, "{vector:?}");
            requests.extend([sealing, opening]);
        }
    }
    assert!(!requests.is_empty());
    requests
}

/// Of the long vectors only the first, in which every counter passes 255: the other has more bytes
/// than a core's ports can say.
fn matches_its_frozen_outputs<C: Core + Scheme>() {
    let mut requests = both_ways::<C>(frozen::short::<C>());
    let long = &frozen::long::<C>()[0];
    let [aad, text] = ["aad_len", "plaintext_len"].map(|f| pattern(long.number(f) as usize));
    let sealing =
        Request { key: long.bytes("key"), nonce: long.bytes("nonce"), aad, text, tag: None };
    assert_eq!(sealing.answer::<C>().tag, long.bytes("tag"));
    requests.extend([sealing.opening::<C>(), sealing]);
    Simulator::<C>::new().check(&requests, 0).unwrap();
}
test_each_core!(matches_its_frozen_outputs:
    llsiv super::Llsiv, pllsiv super::Pllsiv, sct_2k super::Sct2k,
    llsiv_polyval_ice2 super::LlsivPolyvalIce2);

fn matches_known_answers<C: Core>(files: &[&str]) {
    let mut requests: Vec<_> =
        files.iter().flat_map(|name| both_ways::<C>(vectors::load(name))).collect();
    // No known answer is long enough to carry the counter into a second byte.
    let long = Request::random::<C>(&mut Rng::with_seed(7), 20, 4150);
    requests.extend([long.opening::<C>(), long]);
    Simulator::<C>::new().check(&requests, 0).unwrap();
}

#[test]
#[ignore = "run by `make hardware`, with ../shared/vectors"]
fn aes_gcm_matches_known_answers() {
    matches_known_answers::<Aes128Gcm>(&["aes-gcm"]);
}

#[test]
#[ignore = "run by `make hardware`, with ../shared/vectors"]
fn aes_gcm_siv_matches_known_answers() {
    matches_known_answers::<Aes128GcmSiv>(&["aes-gcm-siv", "aes-gcm-siv-wrap"]);
}

/// Each message is sealed, opened and forged, in a random order, and often under the last one's key.
fn random_requests<C: Core>(rng: &mut Rng, lens: &[usize]) -> Vec<Request> {
    let mut requests: Vec<Request> = Vec::new();
    for (index, &len) in lens.iter().enumerate() {
        let aad_len = [0, 16, 32, rng.usize(1..100)][rng.usize(..4)];
        let mut sealing = Request::random::<C>(rng, aad_len, len);
        if let Some(last) = requests.last().filter(|_| rng.bool()) {
            sealing.key = last.key.clone();
        }
        let opening = sealing.opening::<C>();
        let mut forged = opening.clone();
        let field = match index % 4 {
            1 if len > 0 => &mut forged.text,
            2 if aad_len > 0 => &mut forged.aad,
            3 => &mut forged.nonce,
            _ => forged.tag.as_mut().unwrap(),
        };
        let bit = rng.usize(..8 * field.len());
        field[bit / 8] ^= 1 << (bit % 8);
        assert!(!forged.answer::<C>().authentic);

        let mut three = [sealing, opening, forged];
        rng.shuffle(&mut three);
        requests.extend(three);
    }
    requests
}

fn agrees_with_its_scheme<C: Core>() {
    let (simulator, rng) = (Simulator::<C>::new(), &mut Rng::with_seed(8));
    // The longest fills the deepest pipeline, so that calls enter while others are stalled.
    for (stalls, lens) in [
        (0, &[0, 1, 16, 17, 32, 47][..]),
        (30, &[0, 15, 31, 33, 48, 64, 700]),
        (80, &[0, 0, 16, 49, 200]),
    ] {
        simulator.check(&random_requests::<C>(rng, lens), stalls).unwrap();
    }
}
test_each_core!(agrees_with_its_scheme);

#[test]
#[ignore = "run by `make hardware`"]
fn planted_faults_are_found() {
    let requests = random_requests::<Pllsiv>(&mut Rng::with_seed(9), &[5, 40, 64]);
    for (sound, faulty, symptom) in [
        ("256'h80 <<", "256'h01 <<", "wrong answer"),
        ("&& tag == given_tag", "", "wrong answer"),
        ("(!opening || authentic)", "1", "wrong answer"),
        ("is_tag && !result_ready ||", "", "the result changed while it waited"),
        ("else if (inverted)", "else if (0)", "the core hangs"),
    ] {
        let simulator = Simulator::<Pllsiv>::edited(|source| source.replace(sound, faulty));
        let failure = simulator.check(&requests, 50).expect_err(sound);
        assert!(failure.contains(symptom), "{sound}: {failure}");
    }
}
