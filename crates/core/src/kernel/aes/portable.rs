//! The kernel for every other CPU, on the constant-time `aes` and `polyval` crates.

use aes::cipher::{BlockCipherEncrypt, KeyInit, consts::U16};
use aes::{Aes128Enc, Aes192Enc, Aes256Enc};
use polyval::hazmat::FieldElement;
use polyval::{Polyval, universal_hash::UniversalHash};

use super::{AesKernel, AesKey, Block, HashKey, Hasher, Keystream, MAX_POWERS, Order, advance};
use crate::wipe::wipe;

const BATCH_BLOCKS: usize = 16;

pub(crate) struct Portable;

/// Expands the key anew for each call. Keeping the bitsliced schedule in `AesKey` would make the
/// hardware kernels clear and wipe four times the memory for every message.
macro_rules! with_cipher {
    ($key:expr, $cipher:ident => $body:expr) => {{
        let bytes = &$key.round_keys.as_flattened()[..$key.key_len()];
        match bytes.len() {
            16 => with_cipher!(@ Aes128Enc, bytes, $cipher => $body),
            24 => with_cipher!(@ Aes192Enc, bytes, $cipher => $body),
            _ => with_cipher!(@ Aes256Enc, bytes, $cipher => $body),
        }
    }};
    (@ $type:ty, $bytes:ident, $cipher:ident => $body:expr) => {{
        let $cipher = <$type>::new_from_slice($bytes).expect("the length was matched");
        $body
    }};
}

fn encrypt_blocks(cipher: &impl BlockCipherEncrypt<BlockSize = U16>, blocks: &mut [Block]) {
    cipher.encrypt_blocks(aes::Block::cast_slice_from_core_mut(blocks));
}

fn apply_keystream(
    cipher: &impl BlockCipherEncrypt<BlockSize = U16>,
    order: Order,
    mut counter: u128,
    data: &mut [u8],
) {
    let mut batch = [[0; 16]; BATCH_BLOCKS];
    for chunk in data.chunks_mut(16 * BATCH_BLOCKS) {
        let blocks = &mut batch[..chunk.len().div_ceil(16)];
        for block in blocks.iter_mut() {
            *block = order.write(counter);
            counter = advance(counter, 1);
        }
        encrypt_blocks(cipher, blocks);
        for (byte, mask) in chunk.iter_mut().zip(blocks.as_flattened()) {
            *byte ^= mask;
        }
    }
    wipe(&mut batch);
}

impl AesKernel for Portable {
    fn name(&self) -> &'static str {
        "portable"
    }

    fn expand_key(&self, key: &[u8], expanded: &mut AesKey) {
        expanded.set_key_len(key.len());
        expanded.round_keys.as_flattened_mut()[..key.len()].copy_from_slice(key);
    }

    fn encrypt_block(&self, key: &AesKey, block: Block) -> Block {
        let mut blocks = [block];
        with_cipher!(key, cipher => encrypt_blocks(&cipher, &mut blocks));
        blocks[0]
    }

    fn expand_hash_key(&self, h: u128, _len: usize, expanded: &mut HashKey) {
        expanded.powers[MAX_POWERS - 1] = h.to_le_bytes();
        expanded.count = 1;
    }

    fn derive_message_keys(
        &self,
        master: &AesKey,
        nonce: &[u8; 12],
        len: usize,
        cipher: &mut AesKey,
        hash: &mut HashKey,
    ) {
        let mut blocks = [[0; 16]; 6];
        for (index, block) in (0..).zip(&mut blocks) {
            block[0] = index;
            block[4..].copy_from_slice(nonce);
        }
        with_cipher!(master, master => encrypt_blocks(&master, &mut blocks));
        let mut keys = [[0; 16]; 3];
        for (half, block) in keys.as_flattened_mut().chunks_exact_mut(8).zip(&blocks) {
            half.copy_from_slice(&block[..8]);
        }
        self.expand_hash_key(u128::from_le_bytes(keys[0]), len, hash);
        self.expand_key(&keys[1..].as_flattened()[..master.key_len()], cipher);
        wipe(&mut blocks);
        wipe(&mut keys);
    }

    fn multiply(&self, a: u128, b: u128) -> u128 {
        (FieldElement::from(a) * FieldElement::from(b)).into()
    }

    fn power(&self, key: &HashKey, exponent: u64) -> u128 {
        let h = key.first_power();
        (0..exponent.ilog2()).rev().fold(h, |result, bit| {
            let squared = self.multiply(result, result);
            if exponent >> bit & 1 == 1 { self.multiply(squared, h) } else { squared }
        })
    }

    fn hash(&self, order: Order, hasher: Hasher, data: &[u8]) -> u128 {
        if data.is_empty() {
            return hasher.state;
        }
        let mut polyval = Polyval::new(hasher.key.power(1).into());
        // The crate always starts from zero, so the state rides in on the first block.
        let mut carried = hasher.state;
        let mut batch = [[0; 16]; BATCH_BLOCKS];
        for chunk in data.chunks(16 * BATCH_BLOCKS) {
            let blocks = &mut batch[..chunk.len().div_ceil(16)];
            let (filled, padding) = blocks.as_flattened_mut().split_at_mut(chunk.len());
            filled.copy_from_slice(chunk);
            padding.fill(0);
            for block in blocks.iter_mut() {
                *block = (order.read(*block) ^ core::mem::take(&mut carried)).to_le_bytes();
            }
            polyval.update(polyval::Block::cast_slice_from_core(blocks));
        }
        wipe(&mut batch);
        u128::from_le_bytes(polyval.finalize().into())
    }

    fn counter_mode(&self, order: Order, keystream: Keystream, data: &mut [u8]) {
        with_cipher!(keystream.key, cipher => apply_keystream(&cipher, order, keystream.counter, data));
    }

    fn tag_then_counter_mode(&self, key: &AesKey, input: Block, data: &mut [u8]) -> Block {
        let tag = self.encrypt_block(key, input);
        self.counter_mode(Order::Little, Keystream::from_tag(key, tag), data);
        tag
    }

    fn counter_mode_beside_hash(
        &self,
        keystream: Keystream,
        data: &mut [u8],
        hasher: Hasher,
        other: &[u8],
    ) -> u128 {
        self.counter_mode(Order::Little, keystream, data);
        self.hash(Order::Little, hasher, other)
    }

    fn counter_mode_then_hash(
        &self,
        order: Order,
        keystream: Keystream,
        hasher: Hasher,
        data: &mut [u8],
    ) -> u128 {
        self.counter_mode(order, keystream, data);
        self.hash(order, hasher, data)
    }

    fn hash_then_counter_mode(
        &self,
        keystream: Keystream,
        hasher: Hasher,
        data: &mut [u8],
    ) -> u128 {
        let state = self.hash(Order::Big, hasher, data);
        self.counter_mode(Order::Big, keystream, data);
        state
    }
}
