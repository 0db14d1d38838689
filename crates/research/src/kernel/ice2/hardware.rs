//! AES-128 with the key schedule run beside the rounds, on four vectors of keys at once.
//!
//! Only the last word of a round key goes through the S-box, so one vector gathers that word from
//! all the keys and one AES instruction serves them all. Call it `u[r]` in round r. The other words
//! are sums of earlier ones:
//!
//! ```text
//! round key r = (u[r] + u[r-1] + u[r-2] + u[r-3],  u[r] + u[r-2],  u[r] + u[r-1],  u[r])
//! u[r] = u[r-4] + SubWord(RotWord(u[r-1])) + constant
//! ```
//!
//! So the low half of round key r is the sum of the high halves of keys r and r - 2, and only the
//! high halves have to be sorted back into their keys.

use super::batch::{BATCH, MODULUS, Masks};
use crate::block::Block;
use crate::kernel::macros::unroll;

/// Implements `Ice2Kernel` for a token.
macro_rules! ice2_kernel {
    ($token:ty, $features:literal) => {
        impl Ice2Kernel for $token {
            fn encrypt(&self, masks: Masks, input: &Block, output: &mut [Block], count: usize) {
                #[target_feature(enable = $features)]
                fn entry(isa: $token, masks: Masks, input: &Block, out: &mut [Block], n: usize) {
                    super::hardware::encrypt(isa, masks, input, out, n)
                }
                // SAFETY: the token exists only where these features were detected.
                unsafe { entry(*self, masks, input, output, count) }
            }

            fn advance(&self, masks: &mut [Block; super::batch::BATCH]) {
                #[target_feature(enable = $features)]
                fn entry(isa: $token, masks: &mut [Block; super::batch::BATCH]) {
                    super::hardware::advance(isa, masks)
                }
                // SAFETY: the token exists only where these features were detected.
                unsafe { entry(*self, masks) }
            }
        }
    };
}
pub(super) use ice2_kernel;

/// Operations on vectors of blocks.
pub(super) trait Lanes: Copy {
    type Vector: Copy;
    const LANES: usize;

    fn load(self, blocks: &[Block]) -> Self::Vector;
    fn store(self, vector: Self::Vector, blocks: &mut [Block]);
    fn broadcast(self, block: &Block) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn swap_halves(self, vector: Self::Vector) -> Self::Vector;
    /// The carry-less product of the high halves.
    fn multiply_high(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// A round as FIPS 197 has it, with the key added last.
    fn aes_round(self, state: Self::Vector, key: Self::Vector) -> Self::Vector;
    fn aes_last(self, state: Self::Vector, key: Self::Vector) -> Self::Vector;
    /// In each lane, byte i becomes byte `order[i]`.
    fn shuffle(self, vector: Self::Vector, order: &Block) -> Self::Vector;
    /// In each lane, words (a0, b0, a1, b1) and (a2, b2, a3, b3).
    fn zip_words(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];
    /// In each lane, the two low halves and the two high halves.
    fn zip_halves(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];
}

const IN_FLIGHT: usize = 4;

/// Each constant of the key schedule, in all four words.
static ROUND_CONSTANTS: [Block; 10] = {
    let mut blocks = [[0; 16]; 10];
    let (mut round, mut constant) = (0, 1u128);
    while round < 10 {
        blocks[round] = (constant * (1 | 1 << 32 | 1 << 64 | 1 << 96)).to_le_bytes();
        constant = constant << 1 ^ ((constant >> 7) * 0x11b);
        round += 1;
    }
    blocks
};

/// RotWord on each word, then the inverse of ShiftRows. A last round after it leaves SubWord(RotWord).
static ROTATE_AND_UNSHIFT: Block = {
    let (mut order, mut byte) = ([0; 16], 0);
    while byte < 16 {
        let (word, row) = (byte / 4, byte % 4);
        order[byte] = (4 * ((word + 4 - row) % 4) + (row + 1) % 4) as u8;
        byte += 1;
    }
    order
};

struct Schedule<L: Lanes> {
    isa: L,
    /// `u` of the last four rounds, the latest first.
    last_words: [L::Vector; 4],
    /// The high halves of the last two round keys, the latest first.
    high_halves: [[L::Vector; 2]; 2],
}

impl<L: Lanes> Schedule<L> {
    #[inline(always)]
    fn new(isa: L, [a, b, c, d]: [L::Vector; IN_FLIGHT]) -> Self {
        let ([ab_low, ab_high], [cd_low, cd_high]) = (isa.zip_words(a, b), isa.zip_words(c, d));
        let ([w0, w1], [w2, w3]) =
            (isa.zip_halves(ab_low, cd_low), isa.zip_halves(ab_high, cd_high));
        // The schedule's first equation, solved for the three rounds before the key itself.
        let u = [w3, isa.xor(w2, w3), isa.xor(w1, w3), isa.xor(isa.xor(w0, w1), isa.xor(w2, w3))];
        let high_halves = [isa.zip_words(w2, w3), isa.zip_words(isa.xor(w1, w2), u[1])];
        Self { isa, last_words: u, high_halves }
    }

    #[inline(always)]
    fn next_keys(&mut self, constant: &Block) -> [L::Vector; IN_FLIGHT] {
        let (isa, [u1, u2, u3, u4]) = (self.isa, self.last_words);
        let u = isa
            .aes_last(isa.shuffle(u1, &ROTATE_AND_UNSHIFT), isa.xor(u4, isa.broadcast(constant)));
        let (high, [previous, earlier]) = (isa.zip_words(isa.xor(u, u1), u), self.high_halves);
        (self.last_words, self.high_halves) = ([u, u1, u2, u3], [high, previous]);
        let [a, b] = isa.zip_halves(isa.xor(high[0], earlier[0]), high[0]);
        let [c, d] = isa.zip_halves(isa.xor(high[1], earlier[1]), high[1]);
        [a, b, c, d]
    }
}

#[inline(always)]
pub(super) fn encrypt<L: Lanes>(
    isa: L,
    masks: Masks,
    input: &Block,
    output: &mut [Block],
    count: usize,
) {
    let input = isa.broadcast(input);
    for group in 0..count.div_ceil(IN_FLIGHT * L::LANES) {
        let (mut keys, mut states) = ([input; IN_FLIGHT], [input; IN_FLIGHT]);
        unroll!(index in [0, 1, 2, 3] {
            let at = (group * IN_FLIGHT + index) * L::LANES;
            keys[index] = isa.load(&masks.keys[at..]);
            states[index] = isa.xor(isa.xor(input, isa.load(&masks.whitening[at..])), keys[index]);
        });
        let mut schedule = Schedule::new(isa, keys);
        unroll!(round in [0, 1, 2, 3, 4, 5, 6, 7, 8] {
            keys = schedule.next_keys(&ROUND_CONSTANTS[round]);
            unroll!(index in [0, 1, 2, 3] {
                states[index] = isa.aes_round(states[index], keys[index]);
            });
        });
        keys = schedule.next_keys(&ROUND_CONSTANTS[9]);
        unroll!(index in [0, 1, 2, 3] {
            let at = (group * IN_FLIGHT + index) * L::LANES;
            let state = isa.aes_last(states[index], keys[index]);
            isa.store(isa.xor(state, isa.load(&masks.whitening[at..])), &mut output[at..]);
        });
    }
}

/// Barrett's constant: the quotient of x^192 by the modulus, without its x^64, in the high half.
const RECIPROCAL: u128 = {
    let (mut quotient, mut remainder, mut step) = (0, MODULUS, 0);
    while step < 64 {
        let carry = remainder >> 127;
        (quotient, remainder) = (quotient << 1 | carry, remainder << 1 ^ (carry * MODULUS));
        step += 1;
    }
    quotient << 64
};

/// Multiplies every mask by x^64.
///
/// Write the modulus as x^128 + c x^64 + 1, and let q be the quotient of a x^64 by it. The remainder
/// is (a + q c) x^64 + q x^128 + q. It has no x^128 term, so the high half of a + q c is q itself,
/// and the remainder is that sum with its halves swapped.
#[inline(always)]
pub(super) fn advance<L: Lanes>(isa: L, masks: &mut [Block; BATCH]) {
    let reciprocal = isa.broadcast(&RECIPROCAL.to_le_bytes());
    let modulus = isa.broadcast(&MODULUS.to_le_bytes());
    for vector in 0..BATCH / L::LANES {
        let place = &mut masks[vector * L::LANES..];
        let mask = isa.load(place);
        let quotient = isa.xor(mask, isa.multiply_high(mask, reciprocal));
        isa.store(isa.swap_halves(isa.xor(mask, isa.multiply_high(quotient, modulus))), place);
    }
}
