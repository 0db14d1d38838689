//! The SKINNY modes of the LLSIV paper. Each `seal` gives the ciphertext, then the tag.

use super::{skinny, xor};

const ZERO: &[u8] = &[0; 16];

/// The tweakable cipher, with the tweakey that `sivcrypt-research` documents.
fn e(rounds: usize, key: &[u8], (domain, i, wide): (u8, usize, &[u8]), block: &[u8]) -> Vec<u8> {
    let key_tail = if key.len() == 24 { &key[16..] } else { &[0; 8] };
    let tweakey = [&[domain], &(i as u64).to_be_bytes()[1..], key_tail, wide, &key[..16]].concat();
    skinny::encrypt(rounds, &tweakey.try_into().unwrap(), block.try_into().unwrap()).to_vec()
}

fn pad(size: usize, x: &[u8]) -> Vec<u8> {
    let mut padded = x.to_vec();
    if x.is_empty() || !x.len().is_multiple_of(size) {
        padded.push(0x80);
        padded.resize(padded.len().next_multiple_of(size), 0);
    }
    padded
}

/// Algorithm 1, lines 3 to 16. The paper's `X_1` is `blocks[0]`.
fn xh_part(rounds: usize, selector: u8, k: &[u8], input: &[u8]) -> Vec<u8> {
    let padded = pad(32, input);
    let blocks: Vec<&[u8]> = padded.chunks(16).collect();
    let x = blocks.len();
    let is_padded = input.is_empty() || !input.len().is_multiple_of(32);
    let d_l = if is_padded { 3 + 3 * (selector - 1) } else { 2 + 3 * (selector - 1) };
    let mut x_h = ZERO.to_vec();
    let d = 1 + 3 * (selector - 1);
    for i in 0..x / 2 - 1 {
        x_h = xor(&x_h, &e(rounds, k, (d, i, blocks[2 * i + 1]), blocks[2 * i]));
    }
    xor(&x_h, &e(rounds, k, (d_l, x / 2 - 1, blocks[x - 1]), blocks[x - 2]))
}

/// Algorithm 1, lines 1 and 2.
pub fn xor_hash(rounds: usize, k: &[u8], a: &[u8], m: &[u8]) -> Vec<u8> {
    xor(&xh_part(rounds, 1, k, a), &xh_part(rounds, 2, k, m))
}

fn algorithm_2(rounds: usize, key: &[u8], n: &[u8], a: &[u8], m: &[u8]) -> Vec<u8> {
    let (k, k_h) = key.split_at(16);
    let iv = xor_hash(rounds, k_h, a, m);
    let t = e(rounds, k, (0, 0, n), &iv);
    let mut c = Vec::new();
    for (m_i, i) in m.chunks(16).zip(1..) {
        c.extend(xor(m_i, &e(rounds, k, (0, i, n), &iv)));
    }
    [c, t].concat()
}

/// LLSIV.
pub fn seal(key: &[u8], n: &[u8], a: &[u8], m: &[u8]) -> Vec<u8> {
    algorithm_2(40, key, n, a, m)
}

/// pLLSIV.
pub fn seal_pruned(key: &[u8], n: &[u8], a: &[u8], m: &[u8]) -> Vec<u8> {
    algorithm_2(25, key, n, a, m)
}

/// SCT-2k.
pub fn seal_sct(key: &[u8], n: &[u8], a: &[u8], m: &[u8]) -> Vec<u8> {
    let (k, k_h) = key.split_at(16);
    let t = e(40, k, (7, 0, n), &xor_hash(40, k_h, a, m));
    let mut c = Vec::new();
    for (m_j, j) in m.chunks(16).zip(0u128..) {
        c.extend(xor(m_j, &e(40, k, (8, 0, &xor(&t, &j.to_be_bytes())), n)));
    }
    [c, t].concat()
}

/// ΘCB3, with `n` in every tweak. Gives the ciphertext and the tag.
fn theta_cb3(k: &[u8], n: &[u8], m: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let (mut c, mut checksum) = (Vec::new(), ZERO.to_vec());
    let (whole, rest) = m.as_chunks::<16>();
    for (m_i, i) in whole.iter().zip(1..) {
        c.extend(e(40, k, (10, i, n), m_i));
        checksum = xor(&checksum, m_i);
    }
    if rest.is_empty() {
        return (c, e(40, k, (12, whole.len(), n), &checksum));
    }
    c.extend(xor(rest, &e(40, k, (11, whole.len(), n), ZERO)));
    (c, e(40, k, (13, whole.len(), n), &xor(&checksum, &pad(16, rest))))
}

/// Algorithm 6, lines 2 to 4: `IV_a` and `IV_e`.
fn dfv_hashes(k_h: &[u8], a: &[u8], m: &[u8]) -> (Vec<u8>, Vec<u8>) {
    (xh_part(40, 1, k_h, a), xor_hash(40, k_h, a, m))
}

/// LLDFV, algorithm 6, with ΘCB3 under a key that its 32-byte nonce derives.
pub fn seal_dfv(key: &[u8], _no_nonce: &[u8], a: &[u8], m: &[u8]) -> Vec<u8> {
    let (k_p, k, (iv_a, iv_e)) = (&key[..16], &key[16..32], dfv_hashes(&key[32..], a, m));
    let t = e(40, k, (0, 0, ZERO), &iv_e);
    let (c, v) = theta_cb3(&e(40, k_p, (9, 0, &iv_a), &iv_e), ZERO, m);
    [c, t, v].concat()
}

/// LLDFV with that nonce in ΘCB3's tweakey.
pub fn seal_dfv_direct(key: &[u8], _no_nonce: &[u8], a: &[u8], m: &[u8]) -> Vec<u8> {
    let (k_p, k, (iv_a, iv_e)) = (&key[..16], &key[16..32], dfv_hashes(&key[32..], a, m));
    let t = e(40, k, (0, 0, ZERO), &iv_e);
    let (c, v) = theta_cb3(&xor(k_p, &iv_a), &iv_e, m);
    [c, t, v].concat()
}

/// DFV3.
pub fn seal_dfv3(key: &[u8], _no_nonce: &[u8], a: &[u8], m: &[u8]) -> Vec<u8> {
    let (k_p, k, (iv_a, iv_e)) = (&key[..16], &key[16..32], dfv_hashes(&key[32..], a, m));
    let (u, t) = (e(40, k, (14, 0, ZERO), &iv_a), e(40, k, (15, 0, ZERO), &iv_e));
    let (c, v) = theta_cb3(&xor(k_p, &u), &t, m);
    [c, t, v].concat()
}
