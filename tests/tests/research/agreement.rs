//! The ciphers against their references, and the references' hashes against outside answers.

use sivcrypt_core::Aes128Gcm;
use sivcrypt_research::aead::{Aead, Payload};
use sivcrypt_research::{Backend, KeyInit, Skinny, XorHash};
use sivcrypt_tests::reference::{gcm_siv_2015, ice2, llsiv};
use sivcrypt_tests::{Rng, needs_vectors, pattern, random_array, random_bytes, vectors};

use crate::scheme::{ROUNDS, Scheme, test_each_scheme};

/// Lengths of associated data and message: both sides of every block, chunk and batch, and enough
/// to carry the hash's counter into a second byte.
fn lengths() -> Vec<(usize, usize)> {
    let strides =
        [16, 32, 48, 64, 112, 128, 240, 256, 464, 480, 496, 512, 992, 1008, 1024, 2032, 2048];
    let mut edges = vec![0, 1, 8300];
    edges.extend(strides.iter().flat_map(|stride| [stride - 1, *stride, stride + 1]));
    edges.iter().flat_map(|&len| [(len % 3 * 16, len), (len, len % 37)]).collect()
}

fn agrees_with_its_reference<S: Scheme>() {
    let rng = &mut Rng::with_seed(1);
    for (aad_len, len) in lengths() {
        let (key, nonce) = (random_bytes(rng, S::key_size()), random_bytes(rng, S::nonce_len()));
        let (aad, message) = (random_bytes(rng, aad_len), random_bytes(rng, len));
        let expected = S::reference(&key, &nonce, &aad, &message);
        for backend in Backend::available() {
            let (cipher, case) = (S::on(backend, &key), (backend, aad_len, len));
            assert_eq!(cipher.seal(&nonce, &aad, &message).as_ref(), Ok(&expected), "{case:?}");
            assert_eq!(cipher.open(&nonce, &aad, &expected).as_ref(), Ok(&message), "{case:?}");
        }
    }
}
test_each_scheme!(agrees_with_its_reference);

#[test]
fn xor_hash_agrees_with_its_reference() {
    let rng = &mut Rng::with_seed(2);
    for (index, (aad_len, len)) in lengths().into_iter().enumerate() {
        let (count, rounds) = ROUNDS[index % 3];
        let key = random_bytes(rng, [16, 24][index / 3 % 2]);
        let (aad, message) = (random_bytes(rng, aad_len), random_bytes(rng, len));
        let expected = llsiv::xor_hash(count, &key, &aad, &message);
        for backend in Backend::available() {
            let hash = XorHash::new(Skinny::with_backend(rounds, backend), &key).unwrap();
            assert_eq!(hash.hash(&aad, &message).unwrap()[..], expected, "{backend:?}, {len}");
        }
    }
}

#[test]
fn xor_hash_takes_two_sizes_of_key() {
    let takes = |len: &usize| XorHash::new(Skinny::new(ROUNDS[0].1), &pattern(*len)).is_ok();
    assert_eq!((0..50).filter(takes).collect::<Vec<_>>(), [16, 24]);
}

/// Under one nonce, two GCM tags differ by what their hashes differ by.
#[test]
fn the_reference_ghash_is_that_of_gcm() {
    use aes::cipher::BlockCipherEncrypt;

    let (key, mut hash_key) = ([7; 16].into(), [0; 16].into());
    aes::Aes128::new(&key).encrypt_block(&mut hash_key);
    let mask = |aad: &[u8], msg: &[u8]| {
        let sealed = Aes128Gcm::new(&key).encrypt(&[1; 12].into(), Payload { msg, aad }).unwrap();
        let (ciphertext, tag) = sealed.split_last_chunk().unwrap();
        u128::from_be_bytes(*tag) ^ gcm_siv_2015::ghash(&hash_key, aad, ciphertext)
    };
    assert_eq!(mask(&pattern(21), &pattern(70)), mask(&[], &[]));
}

#[needs_vectors]
#[test]
fn the_reference_polyval_is_that_of_rfc_8452() {
    for vector in vectors::load("polyval") {
        let hash = ice2::polyval(&vector.bytes("key"), vector.bytes("message").as_chunks().0);
        assert_eq!(hash, vector.array("hash"), "{vector:?}");
    }
}

#[test]
fn the_reference_polyval_is_that_of_the_polyval_crate() {
    use polyval::universal_hash::UniversalHash;

    let rng = &mut Rng::with_seed(5);
    for blocks in 0..20 {
        let (key, message) = (random_array::<16>(rng), random_bytes(rng, 16 * blocks));
        let mut peer = polyval::Polyval::new(&key.into());
        peer.update_padded(&message);
        assert_eq!(ice2::polyval(&key, message.as_chunks().0), peer.finalize().0);
    }
}
