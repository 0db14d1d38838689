//! LLSIV-PolyVal-ICE2, with the field arithmetic a bit at a time.

use super::{aes_128, xor, zero_padded_blocks};

fn times_x(element: u128) -> u128 {
    let overflow = 1 << 127 | 1 << 126 | 1 << 121 | 1;
    if element >> 127 == 1 { element << 1 ^ overflow } else { element << 1 }
}

fn multiply(a: u128, b: u128) -> u128 {
    (0..128).rev().fold(0, |sum, bit| times_x(sum) ^ if b >> bit & 1 == 1 { a } else { 0 })
}

/// PolyVal as section 2.1 defines it.
pub fn polyval(key: &[u8], blocks: &[[u8; 16]]) -> [u8; 16] {
    let factor = 1 << 127 | 1 << 124 | 1 << 121 | 1 << 114 | 1;
    let k_h = multiply(u128::from_le_bytes(key.try_into().unwrap()), factor);
    blocks.iter().fold(0, |s, m_i| multiply(s ^ u128::from_le_bytes(*m_i), k_h)).to_le_bytes()
}

/// Equation 4.
fn ice2(k: &[u8], n: &[u8], i: usize, m: &[u8]) -> Vec<u8> {
    let l = aes_128(k, n);
    let v = aes_128(&xor(k, &1u128.to_le_bytes()), &l);
    let doubled = |block| (0..i).fold(u128::from_le_bytes(block), |x, _| times_x(x)).to_le_bytes();
    let (l_i, v_i) = (doubled(l), doubled(v));
    xor(&v_i, &aes_128(&l_i, &xor(&v_i, m)))
}

/// Algorithm 2: the ciphertext, then the tag.
pub fn seal(key: &[u8], n: &[u8], a: &[u8], m: &[u8]) -> Vec<u8> {
    let (k, k_h) = key.split_at(16);
    let mut blocks = zero_padded_blocks([a, m]);
    let lengths = [a, m].map(|part| (8 * part.len() as u64).to_le_bytes());
    blocks.push(lengths.concat().try_into().unwrap());
    let iv = polyval(k_h, &blocks);
    let t = ice2(k, n, 0, &iv);
    m.chunks(16).zip(1..).flat_map(|(m_i, i)| xor(m_i, &ice2(k, n, i, &iv))).chain(t).collect()
}
