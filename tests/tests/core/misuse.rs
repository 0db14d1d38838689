//! Forgeries, and repeated nonces.

use sivcrypt_core::aead::Aead;
use sivcrypt_core::aead::consts::{U12, U16};
use sivcrypt_core::aead::inout::InOutBuf;
use sivcrypt_core::*;
use sivcrypt_tests::pattern;

use crate::for_each_cipher;

fn refuses_every_change(cipher: impl AeadInOut<NonceSize = U12, TagSize = U16>) {
    let (nonce, aad, mut data) = ([1; 12], [2; 20], pattern(70));
    let tag =
        cipher.encrypt_inout_detached(&nonce.into(), &aad, data.as_mut_slice().into()).unwrap();
    let whole = [&nonce[..], &aad, &tag, &data].concat();
    for bit in 0..8 * whole.len() {
        let mut changed = whole.clone();
        changed[bit / 8] ^= 1 << (bit % 8);
        let (nonce, tag) = (changed[..12].try_into().unwrap(), changed[32..48].try_into().unwrap());
        let mut output = [0xee; 70];
        let buffer = InOutBuf::new(&changed[48..], &mut output).unwrap();
        assert_eq!(cipher.decrypt_inout_detached(nonce, &changed[12..32], buffer, tag), Err(Error));
        assert_eq!(output, [0; 70], "a failed open leaves no plaintext");
    }
}

#[test]
fn any_changed_bit_is_refused() {
    for backend in Backend::available() {
        for_each_cipher!(backend, refuses_every_change);
    }
}

/// How many of 8,000 ciphertext bits differ for two messages one bit apart, under one nonce.
fn distance(cipher: impl Aead) -> u32 {
    let mut message = pattern(1000);
    let first = cipher.encrypt(&Default::default(), &message[..]).unwrap();
    message[999] ^= 1;
    let second = cipher.encrypt(&Default::default(), &message[..]).unwrap();
    first.iter().zip(second).take(1000).map(|(a, b)| (a ^ b).count_ones()).sum()
}

#[test]
fn a_repeated_nonce_shows_the_xor_only_without_siv() {
    let (short, long) = ([1; 16].into(), [1; 32].into());
    for siv in [
        distance(Aes128GcmSiv::new(&short)),
        distance(Aes256GcmSiv::new(&long)),
        distance(ChaCha20Poly1305Psiv::new(&long)),
    ] {
        assert!((3700..4300).contains(&siv), "{siv} bits differ");
    }
    assert_eq!(distance(Aes256Gcm::new(&long)), 1);
    assert_eq!(distance(ChaCha20Poly1305::new(&long)), 1);
}
