//! The split and stitched operations give ordinary messages.

use std::panic::{AssertUnwindSafe, catch_unwind};

use sivcrypt_core::aead::{Aead, Payload};
use sivcrypt_core::chain::{ChainCipher, Segment};
use sivcrypt_core::*;
use sivcrypt_tests::{Rng, random_array, random_bytes, reference};

fn check(cipher: &dyn ChainCipher, peer: impl Fn(&[u8; 12], &[u8; 16], &[u8]) -> Vec<u8>) {
    let mut rng = Rng::with_seed(4);
    let mut lengths: Vec<_> =
        (0..300).map(|_| rng.usize(..4200)).chain((0..70).map(|blocks| 16 * blocks)).collect();
    lengths.extend([8192, 9000, 20_700, 21_000, 12_500, 83_000, 84_000]);
    lengths.extend([65536, 65536, 0, 65536, 65535, 1]);
    let (mut current, mut next) = (Segment::default(), Segment::default());
    let (mut previous, mut nonce, mut plaintext) = ([0; 16], [0; 12], Vec::new());
    cipher.hash(&mut current, &nonce, &plaintext);
    for len in lengths {
        let (next_nonce, next_plaintext) = (random_array(&mut rng), random_bytes(&mut rng, len));
        let (tag, mut data) = (cipher.link(&mut current, &previous), plaintext.clone());
        if rng.u8(..4) == 0 && len < 8192 {
            cipher.finish(&mut current, &mut data);
            cipher.hash(&mut next, &next_nonce, &next_plaintext);
        } else {
            cipher.finish_and_hash(
                &mut current,
                &mut data,
                &mut next,
                &next_nonce,
                &next_plaintext,
            );
        }
        assert!(
            [&data, &tag[..]].concat() == peer(&nonce, &previous, &plaintext),
            "{} bytes",
            data.len()
        );
        cipher.open(&nonce, &previous, &mut data, &tag).unwrap();
        assert!(data == plaintext);
        std::mem::swap(&mut current, &mut next);
        (previous, nonce, plaintext) = (tag, next_nonce, next_plaintext);
    }
}

#[test]
fn aes_segments_are_rfc_8452_messages() {
    let peer = aes_gcm_siv::Aes256GcmSiv::new(&[8; 32].into());
    for backend in Backend::available() {
        check(&Aes256GcmSiv::with_backend(&[8; 32].into(), backend), |nonce, aad, msg| {
            peer.encrypt(nonce.into(), Payload { msg, aad }).unwrap()
        });
    }
}

#[test]
fn psiv_segments_are_psiv_messages() {
    for backend in Backend::available() {
        check(
            &ChaCha20Poly1305Psiv::with_backend(&[8; 32].into(), backend),
            |nonce, aad, message| reference::psiv::seal(&[8; 32], nonce, aad, message),
        );
    }
}

#[test]
#[should_panic(expected = "finished once")]
fn a_keystream_cannot_be_used_twice() {
    let (cipher, mut segment) = (Aes256GcmSiv::new(&[8; 32].into()), Segment::default());
    cipher.hash(&mut segment, &[0; 12], &[0; 4]);
    cipher.link(&mut segment, &[0; 16]);
    cipher.finish(&mut segment, &mut [0; 4]);
    cipher.finish(&mut segment, &mut [1; 4]);
}

/// Each step after the first, by `other`, must panic and leave the data alone.
fn refuses_a_segment_of(owner: &dyn ChainCipher, other: &dyn ChainCipher) {
    for step in ["link", "finish", "finish_and_hash"] {
        let (mut segment, mut next, mut data) = (Segment::default(), Segment::default(), [5; 40]);
        owner.hash(&mut segment, &[0; 12], &data);
        if step != "link" {
            owner.link(&mut segment, &[0; 16]);
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| match step {
            "link" => _ = other.link(&mut segment, &[0; 16]),
            "finish" => other.finish(&mut segment, &mut data),
            _ => other.finish_and_hash(&mut segment, &mut data, &mut next, &[1; 12], b""),
        }));
        let message = *outcome.expect_err(step).downcast::<&str>().unwrap();
        assert!(message.contains("stays with the cipher") && data == [5; 40], "{step}: {message}");
    }
}

#[test]
fn a_segment_cannot_pass_to_a_cipher_that_would_read_its_keys_as_zeros() {
    let aes = |backend| Aes256GcmSiv::with_backend(&[8; 32].into(), backend);
    let portable = aes(Backend::capped("portable").unwrap());
    for backend in Backend::available() {
        let psiv = ChaCha20Poly1305Psiv::with_backend(&[8; 32].into(), backend);
        refuses_a_segment_of(&psiv, &aes(backend));
        refuses_a_segment_of(&aes(backend), &psiv);
        if backend.has_aes_hardware() {
            refuses_a_segment_of(&portable, &aes(backend));
            refuses_a_segment_of(&aes(backend), &portable);
        }
    }
}
