//! Keys are gone after a drop. This says nothing about copies on the stack or in registers.

use std::any::type_name;
use std::fmt::Debug;
use std::mem::MaybeUninit;

use polyval::hazmat::FieldElement;
use sivcrypt_core::aead::consts::U32;
use sivcrypt_core::chain::{ChainCipher, Segment};
use sivcrypt_core::*;
use sivcrypt_tests::reference::hash_keys;

use crate::for_each_cipher;

const KEY: [u8; 32] = [0xa7; 32];

fn holds<T>(place: &MaybeUninit<T>, secret: &[u8]) -> bool {
    // SAFETY: the bytes lie inside `place`. Volatile reads keep padding from being reasoned about.
    let byte = |offset| unsafe { place.as_ptr().cast::<u8>().add(offset).read_volatile() };
    let bytes: Vec<u8> = (0..size_of::<T>()).map(byte).collect();
    bytes.windows(16).any(|window| secret.windows(16).any(|part| part == window))
}

/// Each secret must be found first, so that a change of layout cannot blind the test.
fn wipes<T: Debug>(value: T, secrets: &[Vec<u8>]) {
    assert!(format!("{value:?}").ends_with(" { .. }"));
    let mut place = Box::new(MaybeUninit::new(value));
    let missing = secrets.iter().position(|secret| !holds(&place, secret));
    assert_eq!(missing, None, "{} never held this secret", type_name::<T>());
    // SAFETY: it holds a value, which is not used again.
    unsafe { place.assume_init_drop() };
    let left = secrets.iter().position(|secret| holds(&place, secret));
    assert_eq!(left, None, "{} left this secret", type_name::<T>());
}

fn wipes_its_key(cipher: impl Debug) {
    wipes(cipher, &[KEY.to_vec()]);
}

/// A POLYVAL key and its powers, up to `count`.
fn powers(key: &[u8], count: usize) -> Vec<Vec<u8>> {
    let key = FieldElement::from(u128::from_le_bytes(key.try_into().unwrap()));
    let powers = std::iter::successors(Some(key), |power| Some(*power * key));
    powers.take(count).map(|power| u128::from(power).to_le_bytes().to_vec()).collect()
}

/// Every hardware kernel keeps at least eight powers.
fn table(key: &[u8], backend: Backend) -> Vec<Vec<u8>> {
    powers(key, if backend.has_aes_hardware() { 8 } else { 1 })
}

#[test]
fn dropping_a_cipher_wipes_its_key() {
    for backend in Backend::available() {
        for_each_cipher!(backend, wipes_its_key);
    }
}

#[test]
fn dropping_a_cipher_wipes_its_hash_key() {
    for backend in Backend::available() {
        let ghash = |len| table(&hash_keys::ghash(&KEY[..len]), backend);
        wipes(Aes128Gcm::with_backend(&[KEY[0]; 16].into(), backend), &ghash(16));
        wipes(Aes192Gcm::with_backend(&[KEY[0]; 24].into(), backend), &ghash(24));
        wipes(Aes256Gcm::with_backend(&KEY.into(), backend), &ghash(32));
        wipes(Gmac::<U32>::with_backend(&KEY.into(), backend), &ghash(32));
        wipes(ChaCha20Poly1305Psiv::with_backend(&KEY.into(), backend), &hash_keys::psiv(&KEY));
    }
}

#[test]
fn dropping_a_segment_wipes_its_keys_and_the_weight_of_its_link() {
    const BLOCKS: usize = 100;
    let hashed_by = |cipher: &dyn ChainCipher| {
        let mut segment = Segment::default();
        cipher.hash(&mut segment, &[3; 12], &[4; 16 * BLOCKS]);
        segment
    };
    let [hash_key, cipher_key] = hash_keys::gcm_siv(&KEY, &[3; 12]);
    // The weight is kept as a number, so in the CPU's order of bytes.
    let weight = powers(&hash_key, BLOCKS + 2).pop().unwrap();
    let weight = u128::from_le_bytes(weight.try_into().unwrap()).to_ne_bytes();
    for backend in Backend::available() {
        let mut secrets = table(&hash_key, backend);
        secrets.extend([cipher_key.clone(), weight.to_vec()]);
        wipes(hashed_by(&Aes256GcmSiv::with_backend(&KEY.into(), backend)), &secrets);
        wipes(
            hashed_by(&ChaCha20Poly1305Psiv::with_backend(&KEY.into(), backend)),
            &[hash_keys::psiv_power(&KEY, BLOCKS as u32 + 2)],
        );
    }
}
