//! Makes one AES-256-GCM-SIV ciphertext that opens under two keys, and shows why a container that
//! carries it still opens to one plaintext at most.
//!
//! Run it with `cargo run -p sivcrypt-tests --example two_keys`.

#[allow(dead_code)]
#[path = "../tests/format/model.rs"]
mod model;

use aes::Aes256;
use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt};
use sha2::{Digest, Sha256};
use sivcrypt_core::aead::{Aead, Payload};
use sivcrypt_core::{Aes256GcmSiv, KeyInit};
use sivcrypt_format::{Decryptor, Input, Key};
use sivcrypt_tests::reference::ice2::polyval;

/// Those of a container's first segment.
const NONCE: [u8; 12] = [0; 12];
const AAD: [u8; 16] = [0; 16];

const READERS: [&str; 2] = ["first", "second"];
const NOTES: [&[u8; 16]; 2] = [b"Pay 10 coins.   ", b"Pay 9000 coins. "];

/// The product in POLYVAL's field.
fn dot(a: u128, b: u128) -> u128 {
    u128::from_le_bytes(polyval(&a.to_le_bytes(), &[b.to_le_bytes()]))
}

/// `a` to the power of 2^128 - 2.
fn inverse(a: u128) -> u128 {
    let power = (1..127).fold(a, |power, _| dot(dot(power, power), a));
    dot(power, power)
}

fn encrypt(cipher: &Aes256, block: u128) -> u128 {
    let mut block = block.to_le_bytes().into();
    cipher.encrypt_block(&mut block);
    u128::from_le_bytes(block.0)
}

/// What RFC 8452 derives from a key and the zero nonce.
struct Derived {
    hash_key: u128,
    cipher: Aes256,
}

impl Derived {
    fn new(key: &[u8; 32]) -> Self {
        let cipher = Aes256::new(key.into());
        let halves = (0..6).flat_map(|index| (encrypt(&cipher, index) as u64).to_le_bytes());
        let bytes: Vec<u8> = halves.collect();
        Self {
            hash_key: u128::from_le_bytes(bytes[..16].try_into().unwrap()),
            cipher: Aes256::new_from_slice(&bytes[16..]).unwrap(),
        }
    }

    /// The hash that gives `tag`. The mode clears its top bit, so half of all tags have none.
    fn hash_behind(&self, tag: u128) -> Option<u128> {
        let mut block = tag.to_le_bytes().into();
        self.cipher.decrypt_block(&mut block);
        Some(u128::from_le_bytes(block.0)).filter(|hash| hash >> 127 == 0)
    }

    fn keystream(&self, tag: u128, index: usize) -> u128 {
        encrypt(&self.cipher, (tag | 1 << 127) + index as u128)
    }

    /// What the hash of the plaintext lacks for `tag` to verify.
    fn shortfall(&self, ciphertext: [u128; 4], tag: u128) -> u128 {
        let mut blocks = vec![AAD];
        blocks.extend((0..4).map(|i| (ciphertext[i] ^ self.keystream(tag, i)).to_le_bytes()));
        blocks.push((512u128 << 64 | 128).to_le_bytes());
        let hash = u128::from_le_bytes(polyval(&self.hash_key.to_le_bytes(), &blocks));
        hash ^ self.hash_behind(tag).unwrap()
    }
}

/// Four blocks and a tag. Block i is a note under key i. The last two, x and y, add x H^3 + y H^2
/// to the hash under each key's H: two linear equations in two unknowns.
fn ciphertext_for_both(keys: [[u8; 32]; 2]) -> Vec<u8> {
    let derived = keys.each_ref().map(Derived::new);
    let tag = (0..).find(|&tag| derived.iter().all(|key| key.hash_behind(tag).is_some())).unwrap();
    let [a, b] = [0, 1].map(|i| u128::from_le_bytes(*NOTES[i]) ^ derived[i].keystream(tag, i));
    let [(h0, sum0), (h1, sum1)] = derived.map(|key| {
        let h = key.hash_key;
        (h, dot(key.shortfall([a, b, 0, 0], tag), inverse(dot(h, h))))
    });
    let x = dot(sum0 ^ sum1, inverse(h0 ^ h1));
    [a, b, x, sum0 ^ dot(x, h0), tag].map(u128::to_le_bytes).concat()
}

fn note(plaintext: &[u8], reader: usize) -> &str {
    let note = &plaintext[16 * reader..][..16];
    assert_eq!(note, NOTES[reader]);
    str::from_utf8(note).unwrap()
}

fn main() {
    let [user_keys, file_keys] =
        [[1u8, 2], [3, 4]].map(|seeds| seeds.map(|seed| Sha256::digest([seed]).0));
    let payload_keys = file_keys.map(|key| model::derive(&key, "payload", model::PARAMS));
    let payload = ciphertext_for_both(payload_keys);

    println!("One AES-256-GCM-SIV ciphertext, valid under two keys:");
    for (reader, key) in payload_keys.iter().enumerate() {
        let cipher = Aes256GcmSiv::new(key.into());
        let plaintext =
            cipher.decrypt(&NONCE.into(), Payload { msg: &payload, aad: &AAD }).unwrap();
        println!("  the {} reader finds: {}", READERS[reader], note(&plaintext, reader));
    }

    // Each reader's slot holds the file key that suits that reader.
    let slots = [0, 1].map(|i| model::key_slot(&user_keys[i], &NONCE, &file_keys[i]));
    for (chosen, file_key) in file_keys.iter().enumerate() {
        println!("\nIn a container, with the header's MAC under the {} file key:", READERS[chosen]);
        let file = [model::header(model::PARAMS, &slots, file_key), payload.clone()].concat();
        for (reader, key) in user_keys.iter().enumerate() {
            let (decryptor, mut plaintext) =
                (Decryptor::new().key(Key::from_bytes(key).unwrap()), Vec::new());
            let result = decryptor.decrypt(Input::stream(&file[..]), &mut plaintext);
            assert_eq!(
                (result.is_ok(), plaintext.is_empty()),
                (reader == chosen, reader != chosen)
            );
            match result {
                Ok(_) => {
                    println!("  the {} reader finds: {}", READERS[reader], note(&plaintext, reader))
                }
                Err(error) => println!("  the {} reader is refused: {error}", READERS[reader]),
            }
        }
    }
    println!(
        "\nA header has one MAC. To suit both file keys it would need a collision in HMAC-SHA-256."
    );
}

#[test]
fn the_cipher_opens_under_both_keys_and_the_container_under_one() {
    main();
}
