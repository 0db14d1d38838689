//! AES-128 with the key schedule run beside the rounds, on several vectors of keys at once.

use super::{BATCH, MODULUS, Masks};
use crate::block::Block;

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

            fn advance(&self, masks: &mut [Block; super::BATCH]) {
                #[target_feature(enable = $features)]
                fn entry(isa: $token, masks: &mut [Block; super::BATCH]) {
                    super::hardware::advance(isa, masks)
                }
                // SAFETY: the token exists only where these features were detected.
                unsafe { entry(*self, masks) }
            }
        }
    };
}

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
    /// RotWord of the last word, in all four places.
    fn rotated_last_word(self, key: Self::Vector) -> Self::Vector;
    /// Each word XORed with all the words before it.
    fn running_sums(self, key: Self::Vector) -> Self::Vector;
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

/// On four equal words ShiftRows does nothing, so a last round is SubWord and adds the constant.
#[inline(always)]
fn next_round_key<L: Lanes>(isa: L, key: L::Vector, constant: &Block) -> L::Vector {
    let word = isa.aes_last(isa.rotated_last_word(key), isa.broadcast(constant));
    isa.xor(isa.running_sums(key), word)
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
    let [inner_constants @ .., last_constant] = &ROUND_CONSTANTS;
    for group in 0..count.div_ceil(IN_FLIGHT * L::LANES) {
        let (mut keys, mut states) = ([input; IN_FLIGHT], [input; IN_FLIGHT]);
        unroll!(index in [0, 1, 2, 3] {
            let at = (group * IN_FLIGHT + index) * L::LANES;
            keys[index] = isa.load(&masks.keys[at..]);
            states[index] = isa.xor(isa.xor(input, isa.load(&masks.whitening[at..])), keys[index]);
        });
        for constant in inner_constants {
            unroll!(index in [0, 1, 2, 3] {
                keys[index] = next_round_key(isa, keys[index], constant);
                states[index] = isa.aes_round(states[index], keys[index]);
            });
        }
        unroll!(index in [0, 1, 2, 3] {
            let at = (group * IN_FLIGHT + index) * L::LANES;
            let state = isa.aes_last(states[index], next_round_key(isa, keys[index], last_constant));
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
