//! LLSIV-PolyVal-ICE2, with the field arithmetic a bit at a time.

use std::iter::successors;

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

/// Equation 4, for each i from 0.
fn ice2(k: &[u8], n: &[u8], m: [u8; 16]) -> impl Iterator<Item = Vec<u8>> + use<> {
    let l = aes_128(k, n);
    let v = aes_128(&xor(k, &1u128.to_le_bytes()), &l);
    let doublings =
        |first| successors(Some(first), |x| Some(times_x(u128::from_le_bytes(*x)).to_le_bytes()));
    doublings(l).zip(doublings(v)).map(move |(l_i, v_i)| xor(&v_i, &aes_128(&l_i, &xor(&v_i, &m))))
}

/// Algorithm 2: the ciphertext, then the tag.
pub fn seal(key: &[u8], n: &[u8], a: &[u8], m: &[u8]) -> Vec<u8> {
    let (k, k_h) = key.split_at(16);
    let mut blocks = zero_padded_blocks([a, m]);
    let lengths = [a, m].map(|part| (8 * part.len() as u64).to_le_bytes());
    blocks.push(lengths.concat().try_into().unwrap());
    let iv = polyval(k_h, &blocks);
    let mut calls = ice2(k, n, iv);
    let t = calls.next().unwrap();
    m.chunks(16).zip(calls).flat_map(|(m_i, mask)| xor(m_i, &mask)).chain(t).collect()
}
