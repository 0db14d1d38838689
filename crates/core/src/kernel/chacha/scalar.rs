//! One block at a time, on any CPU.

use super::{ChaChaKernel, State, Words, counter, rounds};
use crate::kernel::words::Aligned;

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
        let mut counter = counter(input);
        Aligned::change(data, |blocks| mask(input, &mut counter, blocks));
    }
}

#[inline(never)]
fn mask(input: &State, counter: &mut u64, blocks: &mut [[u32; 16]]) {
    for block in blocks {
        let stream = rounds::blocks(Scalar, input, *counter);
        block.iter_mut().zip(stream).for_each(|(word, mask)| *word ^= mask.to_le());
        *counter = counter.wrapping_add(1);
    }
}

impl Words for Scalar {
    type Vector = u32;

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
}
