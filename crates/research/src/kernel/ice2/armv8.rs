//! One key to a vector: aarch64 with AES and PMULL.

use core::arch::aarch64::*;

use super::hardware::Lanes;
use super::{Ice2Kernel, Masks};
use crate::Backend;
use crate::block::Block;

#[derive(Clone, Copy)]
struct Armv8(());

ice2_kernel!(Armv8, "neon,aes");

pub(super) fn detect(backend: Backend) -> Option<&'static dyn Ice2Kernel> {
    backend.has_aes_hardware().then_some(&Armv8(()))
}

impl Lanes for Armv8 {
    type Vector = uint8x16_t;
    const LANES: usize = 1;

    intrinsics! {
        fn load(self, blocks: &[Block]) -> uint8x16_t { self.broadcast(&blocks[0]) }
        fn store(self, x: uint8x16_t, blocks: &mut [Block]) { vst1q_u8(blocks[0].as_mut_ptr(), x) }
        fn broadcast(self, block: &Block) -> uint8x16_t { vld1q_u8(block.as_ptr()) }
        fn xor(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { veorq_u8(a, b) }
        fn swap_halves(self, x: uint8x16_t) -> uint8x16_t { vextq_u8::<8>(x, x) }
        fn multiply_high(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { multiply_high(a, b) }
        fn aes_round(self, x: uint8x16_t, key: uint8x16_t) -> uint8x16_t {
            veorq_u8(keyless_round(x, true), key)
        }
        fn aes_last(self, x: uint8x16_t, key: uint8x16_t) -> uint8x16_t {
            veorq_u8(keyless_round(x, false), key)
        }
        fn rotated_last_word(self, key: uint8x16_t) -> uint8x16_t {
            vqtbl1q_u8(key, vreinterpretq_u8_u32(vdupq_n_u32(0x0c0f_0e0d)))
        }
        fn running_sums(self, key: uint8x16_t) -> uint8x16_t {
            let sums = veorq_u8(key, vextq_u8::<12>(vdupq_n_u8(0), key));
            veorq_u8(sums, vextq_u8::<8>(vdupq_n_u8(0), sums))
        }
    }
}

// These intrinsics inline only into a function that names their feature itself.

#[target_feature(enable = "aes")]
#[inline]
fn multiply_high(a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
    vreinterpretq_u8_p128(vmull_high_p64(vreinterpretq_p64_u8(a), vreinterpretq_p64_u8(b)))
}

#[target_feature(enable = "aes")]
#[inline]
fn keyless_round(x: uint8x16_t, mixes_columns: bool) -> uint8x16_t {
    let substituted = vaeseq_u8(x, vdupq_n_u8(0));
    if mixes_columns { vaesmcq_u8(substituted) } else { substituted }
}
