//! The split and stitched operations give ordinary messages.

use sivcrypt_core::aead::{Aead, Payload};
use sivcrypt_core::chain::{ChainCipher, Segment};
use sivcrypt_core::*;
use sivcrypt_tests::{Rng, random_array, random_bytes, reference};

fn check(cipher: &dyn ChainCipher, peer: impl Fn(&[u8; 12], &[u8; 16], &[u8]) -> Vec<u8>) {
    let mut rng = Rng::with_seed(4);
    let mut lengths: Vec<_> =
        (0..300).map(|_| rng.usize(..4200)).chain((0..70).map(|blocks| 16 * blocks)).collect();
    lengths.extend([65536, 65536, 0, 65536, 65535, 1]);
    let (mut current, mut next) = (Segment::default(), Segment::default());
    let (mut previous, mut nonce, mut plaintext) = ([0; 16], [0; 12], Vec::new());
    cipher.hash(&mut current, &nonce, &plaintext);
    for len in lengths {
        let (next_nonce, next_plaintext) = (random_array(&mut rng), random_bytes(&mut rng, len));
        let (tag, mut data) = (cipher.link(&mut current, &previous), plaintext.clone());
        if rng.u8(..4) == 0 && len < 65535 {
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
