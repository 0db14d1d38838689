//! The ChaCha20 block function (RFC 8439, section 2.3), at any width.

use super::scalar::Scalar;
use super::{ChaChaKernel, State, Words};
use crate::wipe::wipe;

const COLUMNS: [[usize; 4]; 4] = [[0, 4, 8, 12], [1, 5, 9, 13], [2, 6, 10, 14], [3, 7, 11, 15]];
const DIAGONALS: [[usize; 4]; 4] = [[0, 5, 10, 15], [1, 6, 11, 12], [2, 7, 8, 13], [3, 4, 9, 14]];

/// Four quarter rounds, a step of each in turn.
#[inline(always)]
fn round<W: Words>(isa: W, x: &mut [W::Vector; 16], quarters: [[usize; 4]; 4]) {
    unroll!(step in [0, 1, 2, 3] {
        unroll!(quarter in [0, 1, 2, 3] {
            let [a, b, c, d] = quarters[quarter];
            let (sum, addend, rotated) = if step.is_multiple_of(2) { (a, b, d) } else { (c, d, b) };
            x[sum] = isa.add(x[sum], x[addend]);
            x[rotated] = isa.rotate_left(isa.xor(x[rotated], x[sum]), [16, 12, 8, 7][step]);
        });
    });
}

/// The output words of `LANES` blocks, numbered from `counter`.
#[inline(always)]
pub(super) fn blocks<W: Words>(isa: W, input: &State, counter: u64) -> [W::Vector; 16] {
    let mut start = [isa.splat(0); 16];
    for (vector, word) in start.iter_mut().zip(input) {
        *vector = isa.splat(*word);
    }
    let low = isa.splat(counter as u32);
    start[12] = isa.add(low, isa.lane_numbers());
    start[13] = isa.add(isa.splat((counter >> 32) as u32), isa.carries(low, start[12]));

    let mut x = start;
    for _ in 0..10 {
        round(isa, &mut x, COLUMNS);
        round(isa, &mut x, DIAGONALS);
    }
    for (word, start) in x.iter_mut().zip(&start) {
        *word = isa.add(*word, *start);
    }
    x
}

pub(super) fn counter(input: &State) -> u64 {
    u64::from(input[12]) | u64::from(input[13]) << 32
}

#[inline(always)]
pub(super) fn apply_keystream<W: Words>(isa: W, input: &State, data: &mut [u8]) {
    let mut counter = counter(input);
    let mut batches = data.chunks_exact_mut(64 * W::LANES);
    for batch in &mut batches {
        isa.xor_blocks(&blocks(isa, input, counter), batch);
        counter = counter.wrapping_add(W::LANES as u64);
    }
    let tail = batches.into_remainder();
    if tail.is_empty() {
        return;
    }
    if W::LANES > 1 && tail.len() <= 64 {
        // One scalar block is quicker than a whole batch.
        let mut last = *input;
        (last[12], last[13]) = (counter as u32, (counter >> 32) as u32);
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
