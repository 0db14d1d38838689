//! One block to a vector: aarch64 with AES and PMULL.

use core::arch::aarch64::*;

use super::{AesKernel, Lanes};
use crate::Backend;
use crate::backend::feature;

pub(super) type Narrow = uint8x16_t;

#[derive(Clone, Copy)]
pub(super) struct Single(());

aes_kernel!(Single, "armv8", "neon,aes");
pinned!(Narrow, vreg, "neon");

pub(super) fn detect(backend: Backend) -> Option<&'static dyn AesKernel> {
    backend.has(feature::AES).then_some(&Single(()))
}

impl Single {
    intrinsics! {
        pub fn enter(self, value: u128) -> Narrow { core::mem::transmute::<u128, Narrow>(value) }
        pub fn leave(self, block: Narrow) -> u128 { core::mem::transmute::<Narrow, u128>(block) }
        pub fn or(self, a: Narrow, b: Narrow) -> Narrow { vorrq_u8(a, b) }
        pub fn low_halves(self, first: Narrow, second: Narrow) -> Narrow {
            vcombine_u8(vget_low_u8(first), vget_low_u8(second))
        }
        /// The last word, in all four places.
        pub fn last_word(self, key: Narrow) -> Narrow {
            vreinterpretq_u8_u32(vdupq_laneq_u32::<3>(vreinterpretq_u32_u8(key)))
        }
        pub fn rotated_last_word(self, key: Narrow) -> Narrow {
            vqtbl1q_u8(key, vreinterpretq_u8_u32(vdupq_n_u32(0x0c0f_0e0d)))
        }
        /// On four equal words ShiftRows does nothing, so AESE with a zero key is SubWord.
        pub fn next_round_key(self, older: Narrow, word: Narrow, constant: u32) -> Narrow {
            let sums = veorq_u8(older, vextq_u8::<12>(self.zero(), older));
            let sums = veorq_u8(sums, vextq_u8::<8>(self.zero(), sums));
            let constant = vreinterpretq_u8_u32(vdupq_n_u32(constant));
            veorq_u8(substitute(word, self.zero()), veorq_u8(sums, constant))
        }
    }
}

impl Lanes for Single {
    type Vector = Narrow;
    const BLOCKS: usize = 1;
    const KEY_LAG: usize = 1;

    intrinsics! {
        fn single(self) -> Single { self }
        fn zero(self) -> Narrow { vdupq_n_u8(0) }
        fn broadcast(self, block: Narrow) -> Narrow { block }
        fn widen(self, block: Narrow) -> Narrow { block }
        fn fold(self, vector: Narrow) -> Narrow { vector }
        fn load(self, bytes: &[u8]) -> Narrow { vld1q_u8(bytes[..16].as_ptr()) }
        fn store(self, vector: Narrow, bytes: &mut [u8]) { vst1q_u8(bytes[..16].as_mut_ptr(), vector) }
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

#[target_feature(enable = "aes")]
#[inline]
fn multiply_low(a: Narrow, b: Narrow) -> Narrow {
    let (a, b) = (vreinterpretq_p64_u8(a), vreinterpretq_p64_u8(b));
    vreinterpretq_u8_p128(vmull_p64(vgetq_lane_p64::<0>(a), vgetq_lane_p64::<0>(b)))
}

#[target_feature(enable = "aes")]
#[inline]
fn multiply_high(a: Narrow, b: Narrow) -> Narrow {
    vreinterpretq_u8_p128(vmull_high_p64(vreinterpretq_p64_u8(a), vreinterpretq_p64_u8(b)))
}
