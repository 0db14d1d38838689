//! One block to a vector: aarch64 with AES and PMULL.

use core::arch::aarch64::*;

use super::{AesKernel, Lanes, Single};
use crate::cpu::{Features, feature};
use crate::kernel::memory;

type Narrow = uint8x16_t;

#[derive(Clone, Copy)]
struct Armv8(());

aes_kernel!(Armv8, "armv8", "neon,aes");
pinned!(Narrow, vreg, "neon");

pub(crate) fn detect(features: Features) -> Option<&'static dyn AesKernel> {
    features.has(feature::AES).then_some(&Armv8(()))
}

impl Single for Armv8 {
    intrinsics! {
        fn enter(self, value: u128) -> Narrow { memory::cast(value) }
        fn leave(self, block: Narrow) -> u128 { memory::cast(block) }
        fn or(self, a: Narrow, b: Narrow) -> Narrow { vorrq_u8(a, b) }
        fn low_halves(self, first: Narrow, second: Narrow) -> Narrow {
            vcombine_u8(vget_low_u8(first), vget_low_u8(second))
        }
        fn last_word(self, key: Narrow) -> Narrow {
            vreinterpretq_u8_u32(vdupq_laneq_u32::<3>(vreinterpretq_u32_u8(key)))
        }
        fn rotated_last_word(self, key: Narrow) -> Narrow {
            vqtbl1q_u8(key, vreinterpretq_u8_u32(vdupq_n_u32(0x0c0f_0e0d)))
        }
        /// On four equal words ShiftRows does nothing, so AESE with a zero key is SubWord.
        fn next_round_key(self, older: Narrow, word: Narrow, constant: u32) -> Narrow {
            let sums = veorq_u8(older, vextq_u8::<12>(self.zero(), older));
            let sums = veorq_u8(sums, vextq_u8::<8>(self.zero(), sums));
            let constant = vreinterpretq_u8_u32(vdupq_n_u32(constant));
            veorq_u8(substitute(word, self.zero()), veorq_u8(sums, constant))
        }
    }
}

impl Lanes for Armv8 {
    type Vector = Narrow;
    type Single = Self;
    const BLOCKS: usize = 1;
    const KEY_LAG: usize = 1;

    intrinsics! {
        fn single(self) -> Armv8 { self }
        fn zero(self) -> Narrow { vdupq_n_u8(0) }
        fn broadcast(self, block: Narrow) -> Narrow { block }
        fn widen(self, block: Narrow) -> Narrow { block }
        fn fold(self, vector: Narrow) -> Narrow { vector }
        fn xor(self, a: Narrow, b: Narrow) -> Narrow { veorq_u8(a, b) }
        fn add_words(self, a: Narrow, b: Narrow) -> Narrow {
            vreinterpretq_u8_u32(vaddq_u32(vreinterpretq_u32_u8(a), vreinterpretq_u32_u8(b)))
        }
        fn reverse_bytes(self, vector: Narrow) -> Narrow { self.swap_halves(vrev64q_u8(vector)) }
        fn swap_halves(self, vector: Narrow) -> Narrow { vextq_u8::<8>(vector, vector) }
        fn multiply_low(self, a: Narrow, b: Narrow) -> Narrow { multiply_low(a, b) }
        fn multiply_high(self, a: Narrow, b: Narrow) -> Narrow { multiply_high(a, b) }
        fn pin(self, vector: Narrow) -> Narrow { pinned(vector) }
        fn aes_round(self, state: Narrow, key: Narrow) -> Narrow { round(state, key) }
        fn aes_last(self, state: Narrow, late_key: Narrow, key: Narrow) -> Narrow {
            veorq_u8(substitute(state, late_key), key)
        }
    }
}

// These intrinsics inline only into a function that names their feature itself.

#[target_feature(enable = "aes")]
#[inline]
fn substitute(state: Narrow, key: Narrow) -> Narrow {
    vaeseq_u8(state, key)
}

#[target_feature(enable = "aes")]
#[inline]
fn round(state: Narrow, key: Narrow) -> Narrow {
    vaesmcq_u8(vaeseq_u8(state, key))
}

/// As assembly, because the intrinsics take scalars, and the compiler then moves each half about
/// by itself, at a tenth more instructions in the stitched loop.
macro_rules! multiply {
    ($name:ident, $instruction:literal) => {
        #[target_feature(enable = "aes")]
        #[inline]
        fn $name(a: Narrow, b: Narrow) -> Narrow {
            let product;
            // SAFETY: one instruction on registers, which the feature includes.
            unsafe {
                core::arch::asm!(
                    $instruction,
                    lateout(vreg) product, in(vreg) a, in(vreg) b,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            product
        }
    };
}

multiply!(multiply_low, "pmull {:v}.1q, {:v}.1d, {:v}.1d");
multiply!(multiply_high, "pmull2 {:v}.1q, {:v}.2d, {:v}.2d");
