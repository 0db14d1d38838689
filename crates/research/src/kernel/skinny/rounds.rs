//! The cipher, bitsliced.
//!
//! Eight vectors hold eight blocks to a lane: byte c of plane b has bit b of cell c of each block.
//! The S-box is then eight gates, its bit permutations and the tweakey's LFSRs only rename planes,
//! and everything that moves cells is a byte shuffle.
//!
//! The tweakey permutation is the same for all three words and commutes with the LFSRs. So the words
//! stay where they are, and one shuffle of their sum picks a round's cells. The cells that round r
//! uses have been through the LFSRs ceil(r / 2) times, so all cells step before each odd round.

use super::batch::{Batch, Direction};
use super::lanes::Lanes;
use super::tables::{ROUNDS, Round};
use crate::block::Block;
use crate::kernel::macros::unroll;

type Planes<L> = [<L as Lanes>::Vector; 8];

#[inline(always)]
pub(super) fn run<L: Lanes>(
    isa: L,
    direction: Direction,
    rounds: usize,
    batch: &mut Batch,
    count: usize,
) {
    for group in 0..count.div_ceil(8 * L::LANES) {
        let first = group * 8 * L::LANES;
        let tweakey = Tweakey {
            isa,
            tk1: load(isa, &batch.tk1[first..]),
            tk2: load(isa, &batch.tk2[first..]),
            tk3: load(isa, &batch.tk3[first..]),
        };
        let mut state = load(isa, &batch.blocks[first..]);
        match direction {
            Direction::Encrypt => encrypt(isa, &ROUNDS[..rounds], tweakey, &mut state),
            Direction::Decrypt => decrypt(isa, &ROUNDS[..rounds], tweakey, &mut state),
        }
        transpose(isa, &mut state);
        unroll!(index in [0, 1, 2, 3, 4, 5, 6, 7] {
            isa.store(state[index], &mut batch.blocks[first + index * L::LANES..]);
        });
    }
}

#[inline(always)]
fn encrypt<L: Lanes>(isa: L, rounds: &[Round], mut tweakey: Tweakey<L>, state: &mut Planes<L>) {
    let (pairs, last) = rounds.as_chunks();
    for [even, odd] in pairs {
        round(isa, even, &tweakey, state);
        tweakey.step();
        round(isa, odd, &tweakey, state);
    }
    if let [even] = last {
        round(isa, even, &tweakey, state);
    }
}

#[inline(always)]
fn decrypt<L: Lanes>(isa: L, rounds: &[Round], mut tweakey: Tweakey<L>, state: &mut Planes<L>) {
    let (pairs, last) = rounds.as_chunks();
    for _ in pairs {
        tweakey.step();
    }
    if let [even] = last {
        inverse_round(isa, even, &tweakey, state);
    }
    for [even, odd] in pairs.iter().rev() {
        inverse_round(isa, odd, &tweakey, state);
        tweakey.step_back();
        inverse_round(isa, even, &tweakey, state);
    }
}

#[inline(always)]
fn round<L: Lanes>(isa: L, round: &Round, tweakey: &Tweakey<L>, x: &mut Planes<L>) {
    for _ in 0..3 {
        gates(isa, x);
        *x = [x[5], x[3], x[0], x[4], x[6], x[7], x[1], x[2]];
    }
    gates(isa, x);
    x.swap(1, 2);
    unroll!(bit in [0, 1, 2, 3, 4, 5, 6, 7] {
        x[bit] = isa.mix(isa.xor(x[bit], tweakey.round_key(round, bit)));
    });
}

#[inline(always)]
fn inverse_round<L: Lanes>(isa: L, round: &Round, tweakey: &Tweakey<L>, x: &mut Planes<L>) {
    unroll!(bit in [0, 1, 2, 3, 4, 5, 6, 7] {
        x[bit] = isa.xor(isa.unmix(x[bit]), tweakey.round_key(round, bit));
    });
    x.swap(1, 2);
    gates(isa, x);
    for _ in 0..3 {
        *x = [x[2], x[6], x[7], x[1], x[3], x[0], x[4], x[5]];
        gates(isa, x);
    }
}

/// A quarter of the S-box. It is its own inverse.
#[inline(always)]
fn gates<L: Lanes>(isa: L, x: &mut Planes<L>) {
    x[4] = isa.xor(x[4], isa.nor(x[7], x[6]));
    x[0] = isa.xor(x[0], isa.nor(x[3], x[2]));
}

struct Tweakey<L: Lanes> {
    isa: L,
    tk1: Planes<L>,
    tk2: Planes<L>,
    tk3: Planes<L>,
}

impl<L: Lanes> Tweakey<L> {
    /// One plane of what a round adds, constants included.
    #[inline(always)]
    fn round_key(&self, round: &Round, bit: usize) -> L::Vector {
        let isa = self.isa;
        let sum = isa.xor(isa.xor(self.tk1[bit], self.tk2[bit]), self.tk3[bit]);
        let key = isa.pick_top_rows(sum, &round.tweakey_cells);
        if bit < 4 { isa.xor(key, isa.broadcast(&round.constants[bit])) } else { key }
    }

    #[inline(always)]
    fn step(&mut self) {
        lfsr_left(self.isa, &mut self.tk2);
        lfsr_right(self.isa, &mut self.tk3);
    }

    /// Each of the two LFSRs undoes the other.
    #[inline(always)]
    fn step_back(&mut self) {
        lfsr_right(self.isa, &mut self.tk2);
        lfsr_left(self.isa, &mut self.tk3);
    }
}

#[inline(always)]
fn lfsr_left<L: Lanes>(isa: L, x: &mut Planes<L>) {
    *x = [isa.xor(x[7], x[5]), x[0], x[1], x[2], x[3], x[4], x[5], x[6]];
}

#[inline(always)]
fn lfsr_right<L: Lanes>(isa: L, x: &mut Planes<L>) {
    *x = [x[1], x[2], x[3], x[4], x[5], x[6], x[7], isa.xor(x[0], x[6])];
}

#[inline(always)]
fn load<L: Lanes>(isa: L, blocks: &[Block]) -> Planes<L> {
    let mut planes = [isa.load(blocks); 8];
    unroll!(index in [1, 2, 3, 4, 5, 6, 7] {
        planes[index] = isa.load(&blocks[index * L::LANES..]);
    });
    transpose(isa, &mut planes);
    planes
}

/// In every byte position, swaps bit b of vector v with bit v of vector b.
#[inline(always)]
fn transpose<L: Lanes>(isa: L, x: &mut Planes<L>) {
    unroll!(stage in [0, 1, 2] {
        let (distance, mask) = (1 << stage, isa.broadcast(&[[0x55, 0x33, 0x0f][stage]; 16]));
        unroll!(pair in [0, 1, 2, 3] {
            let low = pair / distance * 2 * distance + pair % distance;
            let high = low + distance;
            let change = isa.and(isa.xor(isa.shift_right(x[low], distance as i32), x[high]), mask);
            x[high] = isa.xor(x[high], change);
            x[low] = isa.xor(x[low], isa.shift_left(change, distance as i32));
        });
    });
}
