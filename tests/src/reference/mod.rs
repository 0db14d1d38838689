//! Slow, plain versions of the schemes, shaped like their papers. They share no code with the product.

pub mod gcm_siv_2015;
pub mod gf256;
pub mod hash_keys;
pub mod ice2;
pub mod llsiv;
pub mod psiv;
pub mod skinny;

use aes::cipher::{BlockCipherEncrypt, KeyInit};

/// As long as the shorter of the two.
fn xor(a: &[u8], b: &[u8]) -> Vec<u8> {
    a.iter().zip(b).map(|(a, b)| a ^ b).collect()
}

fn aes_128(key: &[u8], block: &[u8]) -> [u8; 16] {
    let mut block = block.try_into().unwrap();
    aes::Aes128::new_from_slice(key).unwrap().encrypt_block(&mut block);
    block.0
}

/// The blocks of each part in turn, a partial one filled with zeros.
fn zero_padded_blocks(parts: [&[u8]; 2]) -> Vec<[u8; 16]> {
    let fill = |chunk: &[u8]| std::array::from_fn(|index| chunk.get(index).copied().unwrap_or(0));
    parts.iter().flat_map(|part| part.chunks(16)).map(fill).collect()
}
