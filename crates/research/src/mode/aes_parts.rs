//! Core's AES and polynomial hash, from parts of a key.

use sivcrypt_core::Backend;
use sivcrypt_core::hazmat::{Aes, Convention, PolynomialHash};

pub(super) fn aes_128(key: &[u8], backend: Backend) -> Aes {
    Aes::new(key, backend).expect("the key's type fixes its length")
}

pub(super) fn polynomial_hash(
    convention: Convention,
    key: &[u8],
    backend: Backend,
) -> PolynomialHash {
    let key = key.try_into().expect("the key's type fixes its length");
    PolynomialHash::new(convention, key, backend)
}
