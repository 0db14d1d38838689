//! ChaCha20-Poly1305-PSIV, with Poly1305 on big integers.

use num_bigint::BigUint;

/// Poly1305 as RFC 8439 defines it.
pub fn poly1305(key: &[u8; 32], message: &[u8]) -> [u8; 16] {
    let prime = (BigUint::from(1u8) << 130) - 5u8;
    let r = BigUint::from_bytes_le(&key[..16])
        & BigUint::from(0x0fff_fffc_0fff_fffc_0fff_fffc_0fff_ffff_u128);
    let mut sum = BigUint::ZERO;
    for block in message.chunks(16) {
        sum = (sum + BigUint::from_bytes_le(&[block, &[1]].concat())) * &r % &prime;
    }
    let mut tag = (sum + BigUint::from_bytes_le(&key[16..])).to_bytes_le();
    tag.resize(16, 0);
    tag.try_into().unwrap()
}

fn quarter_round(x: &mut [u32], [a, b, c, d]: [usize; 4]) {
    for (first, second) in [(16, 12), (8, 7)] {
        x[a] = x[a].wrapping_add(x[b]);
        x[d] = (x[d] ^ x[a]).rotate_left(first);
        x[c] = x[c].wrapping_add(x[d]);
        x[b] = (x[b] ^ x[c]).rotate_left(second);
    }
}

/// The permutation with its input added, on the expanded key, the nonce and a 16-byte tail.
fn core(k: &[u8; 32], [a, b, c, d]: [u8; 4], nonce: &[u8; 12], tail: &[u8]) -> Vec<u8> {
    let expanded =
        [k[0], k[1], k[2], a, k[4], k[5], k[6], b, k[8], k[9], k[10], c, k[3], k[7], k[11], d];
    let bytes = [&expanded, &k[12..], nonce, tail].concat();
    let input: Vec<u32> =
        bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect();
    let mut x = input.clone();
    for round in 0..20 {
        for column in 0..4 {
            quarter_round(
                &mut x,
                [0, 1, 2, 3].map(|row| 4 * row + (column + row * (round % 2)) % 4),
            );
        }
    }
    x.iter().zip(input).flat_map(|(word, input)| word.wrapping_add(input).to_le_bytes()).collect()
}

/// The first `len` bytes of keystream under a tag.
pub fn keystream(key: &[u8; 32], nonce: &[u8; 12], tag: &[u8; 16], len: usize) -> Vec<u8> {
    let start = u64::from_le_bytes(tag[..8].try_into().unwrap());
    let block = |index| {
        let tail = [&start.wrapping_add(index).to_le_bytes(), &tag[8..]].concat();
        core(key, [0x06, 0x09, 0x60, 0x90], nonce, &tail)
    };
    (0..).flat_map(block).take(len).collect()
}

/// Poly1305's key, not yet clamped.
pub fn hash_key(key: &[u8; 32]) -> [u8; 32] {
    core(key, [0x03, 0x0c, 0x30, 0xc0], &[0; 12], &[0; 16])[..32].try_into().unwrap()
}

/// The ciphertext, then the tag.
pub fn seal(key: &[u8; 32], nonce: &[u8; 12], associated: &[u8], message: &[u8]) -> Vec<u8> {
    let mut encoded = Vec::new();
    for part in [associated, message] {
        encoded.extend(part);
        encoded.resize(encoded.len().next_multiple_of(16), 0);
    }
    for part in [associated, message] {
        encoded.extend((part.len() as u64).to_le_bytes());
    }
    let hash = poly1305(&hash_key(key), &encoded);
    let tag: [u8; 16] = core(key, [0x05, 0x0a, 0x50, 0xa0], nonce, &hash)[..16].try_into().unwrap();
    let masks = keystream(key, nonce, &tag, message.len());
    message.iter().zip(masks).map(|(byte, mask)| byte ^ mask).chain(tag).collect()
}
