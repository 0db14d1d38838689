//! Vectors from outside the project.

use sivcrypt_core::aead::{Aead, Payload};
use sivcrypt_core::hazmat::{self, Convention, PolynomialHash};
use sivcrypt_core::*;
use sivcrypt_tests::needs_vectors;
use sivcrypt_tests::vectors::{self, Vector};

fn on_every_backend(vectors: Vec<Vector>, check: impl Fn(Backend, &Vector)) {
    for backend in Backend::available() {
        vectors.iter().for_each(|vector| check(backend, vector));
    }
}

fn check_aead(cipher: impl Aead, vector: &Vector) {
    let nonce = vector.bytes("nonce").as_slice().try_into().unwrap();
    let (aad, plaintext) = (&vector.bytes("aad"), vector.bytes("plaintext"));
    let sealed = [vector.bytes("ciphertext"), vector.bytes("tag")].concat();
    assert_eq!(
        cipher.encrypt(&nonce, Payload { msg: &plaintext, aad }).unwrap(),
        sealed,
        "{vector:?}"
    );
    assert_eq!(
        cipher.decrypt(&nonce, Payload { msg: &sealed, aad }).unwrap(),
        plaintext,
        "{vector:?}"
    );
}

#[needs_vectors]
#[test]
fn aes_gcm_siv() {
    for file in ["aes-gcm-siv", "aes-gcm-siv-wrap"] {
        on_every_backend(vectors::load(file), |backend, vector| match vector.bytes("key").len() {
            16 => {
                check_aead(Aes128GcmSiv::with_backend(&vector.array("key").into(), backend), vector)
            }
            _ => {
                check_aead(Aes256GcmSiv::with_backend(&vector.array("key").into(), backend), vector)
            }
        });
    }
}

#[needs_vectors]
#[test]
fn aes_gcm() {
    fn check<K: GcmKeySize>(cipher: AesGcm<K>, vector: &Vector) {
        let (iv, aad, mut data) =
            (vector.bytes("nonce"), vector.bytes("aad"), vector.bytes("plaintext"));
        let tag = cipher.encrypt_with_iv(&iv, &aad, &mut data).unwrap();
        assert_eq!((&data, tag.0), (&vector.bytes("ciphertext"), vector.array("tag")));
        cipher.decrypt_with_iv(&iv, &aad, &mut data, &tag).unwrap();
        assert_eq!(data, vector.bytes("plaintext"));
    }
    on_every_backend(vectors::load("aes-gcm"), |backend, vector| match vector.bytes("key").len() {
        16 => check(Aes128Gcm::with_backend(&vector.array("key").into(), backend), vector),
        24 => check(Aes192Gcm::with_backend(&vector.array("key").into(), backend), vector),
        _ => check(Aes256Gcm::with_backend(&vector.array("key").into(), backend), vector),
    });
}

#[needs_vectors]
#[test]
fn polyval_and_ghash() {
    for (list, convention) in [("vectors", Convention::GcmSiv), ("ghash", Convention::Gcm)] {
        on_every_backend(vectors::list("polyval", list), |backend, vector| {
            let hash = PolynomialHash::new(convention, &vector.array("key"), backend);
            assert_eq!(hash.absorb([0; 16], &vector.bytes("message")), vector.array("hash"));
        });
    }
}

#[needs_vectors]
#[test]
fn chacha20() {
    on_every_backend(vectors::load("chacha20"), |backend, vector| {
        let (mut data, counter) = (vector.bytes("plaintext"), vector.number("counter") as u32);
        hazmat::chacha20(backend, &vector.array("key"), &vector.array("nonce"), counter, &mut data)
            .unwrap();
        assert_eq!(data, vector.bytes("ciphertext"));
    });
}

#[needs_vectors]
#[test]
fn poly1305() {
    on_every_backend(vectors::load("poly1305"), |backend, vector| {
        assert_eq!(
            hazmat::poly1305(backend, &vector.array("key"), &vector.bytes("message")),
            vector.array("tag")
        );
    });
}

#[needs_vectors]
#[test]
fn chacha20_poly1305() {
    on_every_backend(vectors::load("chacha20-poly1305"), |backend, vector| {
        check_aead(ChaCha20Poly1305::with_backend(&vector.array("key").into(), backend), vector);
    });
}

#[needs_vectors]
#[test]
fn psiv() {
    on_every_backend(vectors::load("chacha20-poly1305-psiv"), |backend, vector| {
        check_aead(
            ChaCha20Poly1305Psiv::with_backend(&vector.array("key").into(), backend),
            vector,
        );
    });
}

#[needs_vectors]
#[test]
fn psiv_counter_carries() {
    on_every_backend(vectors::load("chacha20-poly1305-psiv-keystream"), |backend, vector| {
        let cipher = ChaCha20Poly1305Psiv::with_backend(&vector.array("key").into(), backend);
        let mut data = vec![0; vector.bytes("keystream").len()];
        hazmat::psiv_keystream(&cipher, &vector.array("nonce"), &vector.array("tag"), &mut data);
        assert_eq!(data, vector.bytes("keystream"));
    });
}
