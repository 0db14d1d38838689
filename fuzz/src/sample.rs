//! Valid containers that are the same on every run, so that a failing input reproduces.

use std::sync::LazyLock;

use bech32::{Bech32, Hrp};
use sivcrypt_format::{
    Decryptor, Encryptor, EncryptorBuilder, Identity, Input, Key, SEGMENT_SIZE, SigningKey,
};

pub const TAG_SIZE: usize = 16;
pub const SEALED_SIZE: usize = SEGMENT_SIZE + TAG_SIZE;

/// With one key slot.
pub const HEADER_SIZE: usize = 111;

pub fn secret() -> [u8; 32] {
    std::array::from_fn(|index| index as u8)
}

pub fn key() -> Key {
    Key::from_bytes(&secret()).unwrap()
}

pub fn signing_key() -> SigningKey {
    SigningKey::parse(include_bytes!("../../fixtures/signed/signing-key.txt"), None).unwrap()
}

pub fn identity(prefix: &str) -> Identity {
    let text = bech32::encode_upper::<Bech32>(Hrp::parse(prefix).unwrap(), &secret()).unwrap();
    Identity::parse_all(text.as_bytes()).unwrap().remove(0)
}

/// It has no zero, so that bytes which a salvage blanks always differ from it.
pub fn plaintext(len: usize) -> &'static [u8] {
    static PATTERN: LazyLock<Vec<u8>> =
        LazyLock::new(|| (1..=251).collect::<Vec<u8>>().repeat(3000));
    &PATTERN[..len]
}

pub fn builder() -> EncryptorBuilder {
    Encryptor::builder().key(key()).fixed_noise("dead").threads(1)
}

pub fn decryptor() -> Decryptor {
    Decryptor::new().key(key()).threads(1).max_kdf_memory(32 * 1024)
}

pub fn encrypt(builder: EncryptorBuilder, plaintext: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    builder.build().unwrap().encrypt(Input::positioned(plaintext), &mut file).unwrap();
    file
}
