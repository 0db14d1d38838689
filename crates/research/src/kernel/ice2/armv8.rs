//! One key to a vector: aarch64 with AES and PMULL.

use core::arch::aarch64::*;

use sivcrypt_core::Backend;

use super::batch::{Ice2Kernel, Masks};
use super::hardware::{Lanes, ice2_kernel};
use crate::block::Block;
use crate::kernel::macros::intrinsics;
use crate::kernel::memory;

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
        fn load(self, blocks: &[Block]) -> uint8x16_t { memory::load(blocks) }
        fn store(self, x: uint8x16_t, blocks: &mut [Block]) { memory::store(x, blocks) }
        fn broadcast(self, block: &Block) -> uint8x16_t { memory::load_one(block) }
        fn xor(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { veorq_u8(a, b) }
        fn swap_halves(self, x: uint8x16_t) -> uint8x16_t { vextq_u8::<8>(x, x) }
        fn multiply_high(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { multiply_high(a, b) }
        fn aes_round(self, x: uint8x16_t, key: uint8x16_t) -> uint8x16_t {
            veorq_u8(keyless_round(x, true), key)
        }
        fn aes_last(self, x: uint8x16_t, key: uint8x16_t) -> uint8x16_t {
            veorq_u8(keyless_round(x, false), key)
        }
        fn shuffle(self, x: uint8x16_t, order: &Block) -> uint8x16_t {
            vqtbl1q_u8(x, self.broadcast(order))
        }
        fn zip_words(self, a: uint8x16_t, b: uint8x16_t) -> [uint8x16_t; 2] {
            let (a, b) = (vreinterpretq_u32_u8(a), vreinterpretq_u32_u8(b));
            [vreinterpretq_u8_u32(vzip1q_u32(a, b)), vreinterpretq_u8_u32(vzip2q_u32(a, b))]
        }
        fn zip_halves(self, a: uint8x16_t, b: uint8x16_t) -> [uint8x16_t; 2] {
            let (a, b) = (vreinterpretq_u64_u8(a), vreinterpretq_u64_u8(b));
            [vreinterpretq_u8_u64(vzip1q_u64(a, b)), vreinterpretq_u8_u64(vzip2q_u64(a, b))]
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
