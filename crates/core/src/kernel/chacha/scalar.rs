//! One block at a time, on any CPU.

use super::{ChaChaKernel, State, Words, rounds};

#[derive(Clone, Copy)]
pub(super) struct Scalar;

pub(crate) fn block(input: &State) -> State {
    rounds::blocks(Scalar, input, rounds::counter(input))
}

impl ChaChaKernel for Scalar {
    fn name(&self) -> &'static str {
        "portable"
    }

    #[inline(never)]
    fn apply_keystream(&self, input: &State, data: &mut [u8]) {
        rounds::apply_keystream(Self, input, data);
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
