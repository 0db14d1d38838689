//! GCM-SIV of 2015, with GHASH a bit at a time. Each function gives the ciphertext, then the tag.

use super::{aes_128, xor, zero_padded_blocks};

const TOP_BIT: u128 = 1 << 127;

fn number(bytes: &[u8]) -> u128 {
    bytes.iter().fold(0, |high, &byte| high << 8 | u128::from(byte))
}

fn f(key: &[u8], block: u128) -> u128 {
    number(&aes_128(key, &block.to_be_bytes()))
}

/// Algorithm 1 of SP 800-38D.
fn multiply(x: u128, mut v: u128) -> u128 {
    let mut z = 0;
    for bit in (0..128).rev() {
        if x >> bit & 1 == 1 {
            z ^= v;
        }
        v = if v & 1 == 0 { v >> 1 } else { v >> 1 ^ 0xe1 << 120 };
    }
    z
}

/// GHASH with GCM's padding and block of lengths.
pub fn ghash(key: &[u8], a: &[u8], m: &[u8]) -> u128 {
    let mut blocks: Vec<u128> =
        zero_padded_blocks([a, m]).iter().map(|block| number(block)).collect();
    blocks.push((8 * a.len() as u128) << 64 | (8 * m.len() as u128));
    blocks.iter().fold(0, |sum, block| multiply(sum ^ block, number(key)))
}

fn output(key: &[u8], initial_counter: u128, m: &[u8], t: u128) -> Vec<u8> {
    let block = |(m_j, j)| xor(m_j, &f(key, initial_counter + j).to_be_bytes());
    m.chunks(16).zip(0u128..).flat_map(block).chain(t.to_be_bytes()).collect()
}

/// Construction 3, with k = 32.
pub fn seal_three_keys(key: &[u8], n: &[u8], a: &[u8], m: &[u8]) -> Vec<u8> {
    let (k1, k2, k3) = (&key[..16], &key[16..32], &key[32..]);
    let h = ghash(k1, a, m);
    let t = f(k2, h ^ number(n));
    output(k3, t >> 32 << 32, m, t)
}

/// Section 4.2.
pub fn seal_two_keys(key: &[u8], n: &[u8], a: &[u8], m: &[u8]) -> Vec<u8> {
    let (k1, k2) = key.split_at(16);
    let h = ghash(k1, a, m) % TOP_BIT;
    let t = f(k2, h ^ number(n));
    output(k2, t >> 32 << 32 | TOP_BIT, m, t)
}

/// Section 4.3.
pub fn seal_one_key(k0: &[u8], n: &[u8], a: &[u8], m: &[u8]) -> Vec<u8> {
    seal_two_keys(&[f(k0, 0).to_be_bytes(), f(k0, 1).to_be_bytes()].concat(), n, a, m)
}
