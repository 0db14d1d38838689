//! aarch64: two lookups of nibbles for each product.

use core::arch::aarch64::*;

use super::field::NIBBLE_PRODUCTS;
use super::{Elements, Gf256Kernel};
use crate::cpu::{Features, feature};
use crate::kernel::memory;

#[derive(Clone, Copy)]
struct Neon(());

gf256_kernel!(Neon, "neon", "neon", 2);

pub(crate) fn detect(features: Features) -> Option<&'static dyn Gf256Kernel> {
    features.has(feature::VECTOR_128).then_some(&Neon(()))
}

impl Elements for Neon {
    type Vector = uint8x16_t;
    type Operand = [uint8x16_t; 2];
    type Factor = [[u8; 16]; 2];
    const BYTES: usize = 16;

    intrinsics! {
        fn load(self, bytes: &[u8]) -> uint8x16_t { memory::load(bytes) }
        fn store(self, vector: uint8x16_t, bytes: &mut [u8]) { memory::store(vector, bytes) }
        fn operand(self, x: uint8x16_t) -> [uint8x16_t; 2] {
            [vandq_u8(x, vdupq_n_u8(0x0f)), vshrq_n_u8::<4>(x)]
        }
        fn factor(self, element: u8) -> [[u8; 16]; 2] { NIBBLE_PRODUCTS[usize::from(element)] }
        fn multiply_add(self, sum: uint8x16_t, x: [uint8x16_t; 2], by: &[[u8; 16]; 2]) -> uint8x16_t {
            let low = vqtbl1q_u8(memory::load(&by[0]), x[0]);
            veorq_u8(sum, veorq_u8(low, vqtbl1q_u8(memory::load(&by[1]), x[1])))
        }
    }
}
