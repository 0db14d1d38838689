//! A keystream of any length from a vector kernel.

use super::rounds::blocks;
use super::scalar::Scalar;
use super::{ChaChaKernel, Lanes, State, advance, counter};
use crate::kernel::memory;
use crate::wipe::wipe;

#[inline(always)]
pub(super) fn apply_keystream<W: Lanes>(isa: W, input: &State, data: &mut [u8]) {
    memory::align_frame();
    let (len, mut counter) = (data.len(), counter(input));
    let mut batches = data.chunks_exact_mut(64 * W::LANES);
    for batch in &mut batches {
        isa.xor_blocks(&blocks(isa, input, counter), batch);
        counter = counter.wrapping_add(W::LANES as u64);
    }
    let tail = batches.into_remainder();
    if tail.is_empty() {
        return;
    }
    if tail.len() <= 64 {
        // One scalar block is quicker than a whole batch.
        let mut last = *input;
        advance(&mut last, (len - tail.len()) / 64);
        Scalar.apply_keystream(&last, tail);
        return wipe(&mut last);
    }
    let mut buffer = [[0; 64]; 16];
    let padded = buffer[..W::LANES].as_flattened_mut();
    padded[..tail.len()].copy_from_slice(tail);
    isa.xor_blocks(&blocks(isa, input, counter), padded);
    tail.copy_from_slice(&padded[..tail.len()]);
    wipe(padded);
}
