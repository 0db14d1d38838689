//! `sivcrypt-format`, through its public API.

mod adapters;
mod against_the_kit;
mod answers;
mod armor;
mod armor_damage;
mod credentials;
mod dead_noise;
mod derivation;
mod frames;
mod frames_damage;
mod header;
mod log_faults;
mod logs;
mod long_logs;
mod model;
mod parts;
mod pipeline;
mod ranges;
mod rekey;
mod salvage;
mod signatures;
mod stored_files;
mod tampering;
mod unreliable;

use sivcrypt_format::*;

const SUITES: [Suite; 2] = [Suite::Aes256GcmSiv, Suite::ChaCha20Poly1305Psiv];
const SEGMENT: usize = SEGMENT_SIZE;
const SEALED: usize = SEGMENT + 16;
/// The size of a header with one key slot.
const HEADER: usize = 111;

fn key_bytes(number: u8) -> [u8; 32] {
    std::array::from_fn(|index| number ^ index as u8)
}

fn key(number: u8) -> Key {
    Key::from_bytes(&key_bytes(number)).unwrap()
}

fn passphrase(text: &str) -> Passphrase {
    Passphrase::new(text).unwrap()
}

/// A writer on a machine whose generator and clock are dead, with a cheap Argon2.
fn dead() -> EncryptorBuilder {
    Encryptor::builder()
        .fixed_noise("dead")
        .suite(Suite::Aes256GcmSiv)
        .kdf_cost(KdfCost::new(32, 1, 2).unwrap())
}

fn seal(builder: EncryptorBuilder, plaintext: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let len = builder.build().unwrap().encrypt(Input::positioned(plaintext), &mut file).unwrap();
    assert_eq!(len, plaintext.len() as u64);
    file
}

fn decryptor() -> Decryptor {
    Decryptor::new().key(key(1))
}

fn open(decryptor: &Decryptor, file: &[u8]) -> Result<Vec<u8>, Error> {
    let mut plaintext = Vec::new();
    decryptor.decrypt(Input::positioned(file), &mut plaintext).map(|_| plaintext)
}

fn unlock(input: Input) -> Unlocked {
    decryptor().threads(3).unlock(Container::open(input).unwrap()).unwrap()
}

fn both_inputs(file: &[u8]) -> [Input<'_>; 2] {
    [Input::positioned(file), Input::stream(file)]
}
