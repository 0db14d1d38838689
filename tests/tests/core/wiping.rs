//! Keys are gone after a drop. This says nothing about copies on the stack or in registers.

use std::mem::MaybeUninit;

use sivcrypt_core::Backend;

use crate::for_each_cipher;

fn holds_key<T>(place: &MaybeUninit<T>) -> bool {
    // SAFETY: the bytes lie inside `place`. Volatile reads keep padding from being reasoned about.
    let byte = |offset| unsafe { place.as_ptr().cast::<u8>().add(offset).read_volatile() };
    (0..size_of::<T>())
        .map(byte)
        .collect::<Vec<u8>>()
        .windows(16)
        .any(|window| window == [0xa7; 16])
}

fn is_wiped<T: std::fmt::Debug>(cipher: T) {
    assert!(format!("{cipher:?}").ends_with(" { .. }"));
    let mut place = Box::new(MaybeUninit::new(cipher));
    assert!(holds_key(&place));
    // SAFETY: it holds a value, which is not used again.
    unsafe { place.assume_init_drop() };
    assert!(!holds_key(&place), "{}", std::any::type_name::<T>());
}

#[test]
fn dropping_a_cipher_wipes_its_key() {
    for backend in Backend::available() {
        for_each_cipher!(backend, is_wiped);
    }
}
