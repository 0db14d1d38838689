//! The ChaCha20 block function (RFC 8439, section 2.3), at any width.

use super::{State, Words};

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

/// The input words of a block for each lane, numbered from `counter`.
#[inline(always)]
pub(in crate::kernel) fn start<W: Words>(isa: W, input: &State, counter: u64) -> [W::Vector; 16] {
    let mut start = [isa.splat(0); 16];
    for (vector, word) in start.iter_mut().zip(input) {
        *vector = isa.splat(*word);
    }
    let low = isa.splat(counter as u32);
    start[12] = isa.add(low, isa.lane_numbers());
    start[13] = isa.add(isa.splat((counter >> 32) as u32), isa.carries(low, start[12]));
    start
}

#[inline(always)]
pub(in crate::kernel) fn add_input<W: Words>(
    isa: W,
    x: &mut [W::Vector; 16],
    start: &[W::Vector; 16],
) {
    for (word, start) in x.iter_mut().zip(start) {
        *word = isa.add(*word, *start);
    }
}

/// The output words of a block for each lane, numbered from `counter`.
#[inline(always)]
pub(in crate::kernel) fn blocks<W: Words>(isa: W, input: &State, counter: u64) -> [W::Vector; 16] {
    let start = start(isa, input, counter);
    let mut x = start;
    for _ in 0..10 {
        round(isa, &mut x, COLUMNS);
        round(isa, &mut x, DIAGONALS);
    }
    add_input(isa, &mut x, &start);
    x
}
