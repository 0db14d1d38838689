//! Eight blocks at a time, on aarch64.

use core::arch::aarch64::*;

use sivcrypt_core::{Backend, Simd};

use super::batch::{Batch, Direction, SkinnyKernel};
use super::lanes::Lanes;
use super::shuffles::{moves_by_shuffling, skinny_kernel};
use crate::block::Block;
use crate::kernel::macros::intrinsics;
use crate::kernel::memory;

#[derive(Clone, Copy)]
struct Neon(());

skinny_kernel!(Neon, "neon");

pub(super) fn detect(backend: Backend) -> Option<&'static dyn SkinnyKernel> {
    (backend.simd() == Simd::Neon).then_some(&Neon(()))
}

impl Neon {
    intrinsics! {
        fn shuffle(self, x: uint8x16_t, order: &Block) -> uint8x16_t {
            vqtbl1q_u8(x, self.broadcast(order))
        }
    }
}

impl Lanes for Neon {
    type Vector = uint8x16_t;
    const LANES: usize = 1;

    moves_by_shuffling!();

    intrinsics! {
        fn load(self, blocks: &[Block]) -> uint8x16_t { memory::load(blocks) }
        fn store(self, x: uint8x16_t, blocks: &mut [Block]) { memory::store(x, blocks) }
        fn broadcast(self, block: &Block) -> uint8x16_t { memory::load_one(block) }
        fn xor(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { veorq_u8(a, b) }
        fn and(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { vandq_u8(a, b) }
        fn nor(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { vmvnq_u8(vorrq_u8(a, b)) }
        fn shift_left(self, x: uint8x16_t, bits: i32) -> uint8x16_t {
            vshlq_u8(x, vdupq_n_s8(bits as i8))
        }
        fn shift_right(self, x: uint8x16_t, bits: i32) -> uint8x16_t { self.shift_left(x, -bits) }
    }
}
