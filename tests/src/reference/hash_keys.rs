//! The keys that the modes derive, as they lie in memory, for the tests of wiping.

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use num_bigint::BigUint;

use super::psiv;

fn encrypt(key: &[u8], block: [u8; 16]) -> [u8; 16] {
    let mut block = block.into();
    match key.len() {
        16 => aes::Aes128::new_from_slice(key).unwrap().encrypt_block(&mut block),
        24 => aes::Aes192::new_from_slice(key).unwrap().encrypt_block(&mut block),
        _ => aes::Aes256::new_from_slice(key).unwrap().encrypt_block(&mut block),
    }
    block.into()
}

fn times_x(value: u128) -> u128 {
    (value << 1) ^ ((value >> 127) * (0xc2 << 120 | 1))
}

/// GHASH's key, turned into POLYVAL's (RFC 8452, appendix A).
pub fn ghash(key: &[u8]) -> Vec<u8> {
    times_x(u128::from_be_bytes(encrypt(key, [0; 16]))).to_le_bytes().to_vec()
}

/// The hash key and the cipher key of one AES-256-GCM-SIV message.
pub fn gcm_siv(key: &[u8], nonce: &[u8; 12]) -> [Vec<u8>; 2] {
    let half = |index: u32| {
        let block = [&index.to_le_bytes()[..], nonce].concat().try_into().unwrap();
        encrypt(key, block).into_iter().take(8)
    };
    [(0..2).flat_map(half).collect(), (2..6).flat_map(half).collect()]
}

/// A power of PSIV's multiplier `r`, in limbs of 26 bits.
pub fn psiv_power(key: &[u8; 32], exponent: u32) -> Vec<u8> {
    let r = u128::from_le_bytes(psiv::hash_key(key)[..16].try_into().unwrap());
    let power = BigUint::from(r & 0x0fff_fffc_0fff_fffc_0fff_fffc_0fff_ffff)
        .modpow(&exponent.into(), &((BigUint::from(1u8) << 130) - 5u8));
    let limb = |index: u32| u32::try_from((&power >> (26 * index)) % (1u32 << 26)).unwrap();
    (0..5).flat_map(|index| limb(index).to_ne_bytes()).collect()
}

/// PSIV's multiplier `r` and addend `s`.
pub fn psiv(key: &[u8; 32]) -> [Vec<u8>; 2] {
    let s = u128::from_le_bytes(psiv::hash_key(key)[16..].try_into().unwrap());
    [psiv_power(key, 1), s.to_ne_bytes().to_vec()]
}
