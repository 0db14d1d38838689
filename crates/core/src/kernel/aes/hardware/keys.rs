//! The AES key schedule (FIPS 197, section 5.2), and the keys of one AES-GCM-SIV message.

use super::{Lanes, Single, counter, hash};
use crate::kernel::aes::{AesKey, HashKey};

const ROUND_CONSTANTS: [u32; 10] = [1, 2, 4, 8, 0x10, 0x20, 0x40, 0x80, 0x1b, 0x36];

#[inline(always)]
pub(super) fn expand<S: Single>(isa: S, key: &[u8], expanded: &mut AesKey) {
    expanded.set_key_len(key.len());
    match key.len() {
        16 => expand_128(isa, isa.load(key), expanded),
        24 => expand_192(isa, key, expanded),
        _ => expand_256(isa, isa.load(key), isa.load(&key[16..]), expanded),
    }
}

#[inline(always)]
fn expand_128<S: Single>(isa: S, mut key: S::Vector, expanded: &mut AesKey) {
    isa.store(key, &mut expanded.round_keys[0]);
    for (constant, slot) in ROUND_CONSTANTS.into_iter().zip(&mut expanded.round_keys[1..]) {
        key = isa.next_round_key(key, isa.rotated_last_word(key), constant);
        isa.store(key, slot);
    }
}

#[inline(always)]
fn expand_256<S: Single>(isa: S, mut even: S::Vector, mut odd: S::Vector, expanded: &mut AesKey) {
    isa.store(even, &mut expanded.round_keys[0]);
    unroll!(step in [0, 1, 2, 3, 4, 5, 6] {
        if step > 0 {
            odd = isa.next_round_key(odd, isa.last_word(even), 0);
        }
        even = isa.next_round_key(even, isa.rotated_last_word(odd), ROUND_CONSTANTS[step]);
        isa.store(odd, &mut expanded.round_keys[2 * step + 1]);
        isa.store(even, &mut expanded.round_keys[2 * step + 2]);
    });
}

/// Word by word: six-word steps do not fit vectors, and no mode makes these keys per message.
#[inline(always)]
fn expand_192<S: Single>(isa: S, key: &[u8], expanded: &mut AesKey) {
    let schedule = expanded.round_keys.as_flattened_mut();
    schedule[..24].copy_from_slice(key);
    let (words, _) = schedule.as_chunks_mut::<4>();
    for index in 6..52 {
        let mut word = u32::from_le_bytes(words[index - 1]);
        if index % 6 == 0 {
            let rotated = isa.rotated_last_word(isa.enter(u128::from(word) << 96));
            word =
                isa.leave(isa.next_round_key(isa.zero(), rotated, ROUND_CONSTANTS[index / 6 - 1]))
                    as u32;
        }
        words[index] = (word ^ u32::from_le_bytes(words[index - 6])).to_le_bytes();
    }
}

#[inline(always)]
pub(super) fn derive<L: Lanes>(
    isa: L,
    master: &AesKey,
    nonce: &[u8; 12],
    len: usize,
    cipher: &mut AesKey,
    hash: &mut HashKey,
) {
    let one = isa.single();
    let mut first = [0; 16];
    first[4..].copy_from_slice(nonce);
    let mut blocks = [one.enter(u128::from_le_bytes(first)); 6];
    unroll!(index in [1, 2, 3, 4, 5] {
        blocks[index] = one.xor(blocks[0], one.enter(index as u128));
    });
    counter::encrypt(one, master, &mut blocks);

    hash::expand(isa, one.low_halves(blocks[0], blocks[1]), len, hash);
    cipher.rounds = master.rounds;
    let key = one.low_halves(blocks[2], blocks[3]);
    if master.key_len() == 16 {
        expand_128(one, key, cipher);
    } else {
        expand_256(one, key, one.low_halves(blocks[4], blocks[5]), cipher);
    }
}
