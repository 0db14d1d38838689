//! One block at a time, on any CPU.

use super::{ChaChaKernel, State, Words, counter, rounds};
use crate::wipe::wipe;

#[derive(Clone, Copy)]
pub(crate) struct Scalar;

pub(crate) fn block(input: &State) -> State {
    rounds::blocks(Scalar, input, counter(input))
}

impl ChaChaKernel for Scalar {
    fn name(&self) -> &'static str {
        "portable"
    }

    #[inline(never)]
    fn apply_keystream(&self, input: &State, data: &mut [u8]) {
        let (mut counter, mut padded) = (counter(input), [0; 64]);
        let (blocks, tail) = data.as_chunks_mut::<64>();
        for block in blocks {
            self.xor_blocks(&rounds::blocks(Self, input, counter), block);
            counter = counter.wrapping_add(1);
        }
        if !tail.is_empty() {
            padded[..tail.len()].copy_from_slice(tail);
            self.xor_blocks(&rounds::blocks(Self, input, counter), &mut padded);
            tail.copy_from_slice(&padded[..tail.len()]);
            wipe(&mut padded);
        }
    }
}

impl Words for Scalar {
    type Vector = u32;
    const LANES: usize = 1;

    fn splat(self, word: u32) -> u32 {
        word
    }

    fn lane_numbers(self) -> u32 {
        0
    }

    fn add(self, a: u32, b: u32) -> u32 {
        a.wrapping_add(b)
    }

    fn xor(self, a: u32, b: u32) -> u32 {
        a ^ b
    }

    fn rotate_left(self, word: u32, bits: u32) -> u32 {
        word.rotate_left(bits)
    }

    fn carries(self, before: u32, after: u32) -> u32 {
        (before & !after) >> 31
    }

    #[inline(always)]
    fn xor_blocks(self, words: &State, data: &mut [u8]) {
        for (bytes, word) in data[..64].as_chunks_mut().0.iter_mut().zip(words) {
            *bytes = (u32::from_le_bytes(*bytes) ^ word).to_le_bytes();
        }
    }
}
