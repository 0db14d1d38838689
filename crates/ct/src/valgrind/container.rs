//! The container's own handling of a key: writing it as text, and deriving a whole file from it.

use sivcrypt_format::{Encryptor, Input, Key, SEGMENT_SIZE, Suite};

use super::request::{is_secret, make_secret, unchecked};

fn secret_key(first: u8) -> Key {
    let mut bytes = std::array::from_fn(|index| first + index as u8);
    make_secret(&mut bytes);
    // Whether a key is refused is public.
    unchecked(|| Key::from_bytes(&bytes).expect("its bytes differ"))
}

pub fn encode_key() {
    assert!(is_secret(secret_key(0).expose_text().as_bytes()));
}

pub fn encrypt_files() {
    let mut plaintext = vec![7; 2 * SEGMENT_SIZE + 100];
    make_secret(&mut plaintext[..]);
    for suite in [Suite::Aes256GcmSiv, Suite::ChaCha20Poly1305Psiv] {
        let builder = Encryptor::builder().key(secret_key(0)).key(secret_key(1));
        let encryptor = builder.suite(suite).fixed_noise("dead").threads(1).build();
        let mut file = Vec::new();
        encryptor
            .and_then(|encryptor| encryptor.encrypt(Input::positioned(&plaintext[..]), &mut file))
            .expect("memory takes any output");
        assert!(is_secret(&file));
    }
}
