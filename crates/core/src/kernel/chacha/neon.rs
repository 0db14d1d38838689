//! Four blocks at a time, on aarch64.

use core::arch::aarch64::*;

use super::{ChaChaKernel, Words};
use crate::Backend;
use crate::backend::feature;

#[derive(Clone, Copy)]
struct Neon(());

chacha_kernel!(Neon, "neon", "neon");

pub(super) fn detect(backend: Backend) -> Option<&'static dyn ChaChaKernel> {
    backend.has(feature::VECTOR_128).then_some(&Neon(()))
}

impl Words for Neon {
    type Vector = uint32x4_t;
    const LANES: usize = 4;

    intrinsics! {
        fn splat(self, word: u32) -> uint32x4_t { vdupq_n_u32(word) }
        fn lane_numbers(self) -> uint32x4_t { vld1q_u32([0, 1, 2, 3].as_ptr()) }
        fn add(self, a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vaddq_u32(a, b) }
        fn xor(self, a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { veorq_u32(a, b) }
        fn rotate_left(self, x: uint32x4_t, bits: u32) -> uint32x4_t {
            match bits {
                16 => vreinterpretq_u32_u16(vrev32q_u16(vreinterpretq_u16_u32(x))),
                8 => {
                    let order = vcombine_u8(vcreate_u8(0x0605_0407_0201_0003), vcreate_u8(0x0e0d_0c0f_0a09_080b));
                    vreinterpretq_u32_u8(vqtbl1q_u8(vreinterpretq_u8_u32(x), order))
                }
                12 => vsriq_n_u32::<20>(vshlq_n_u32::<12>(x), x),
                _ => vsriq_n_u32::<25>(vshlq_n_u32::<7>(x), x),
            }
        }
        fn carries(self, before: uint32x4_t, after: uint32x4_t) -> uint32x4_t {
            vshrq_n_u32::<31>(vbicq_u32(before, after))
        }
        fn xor_blocks(self, x: &[uint32x4_t; 16], data: &mut [u8]) {
            unroll!(row in [0, 1, 2, 3] {
                let even = vzipq_u32(x[4 * row], x[4 * row + 2]);
                let odd = vzipq_u32(x[4 * row + 1], x[4 * row + 3]);
                let (low, high) = (vzipq_u32(even.0, odd.0), vzipq_u32(even.1, odd.1));
                let rows = [low.0, low.1, high.0, high.1];
                unroll!(block in [0, 1, 2, 3] {
                    let place = data[64 * block + 16 * row..][..16].as_mut_ptr();
                    vst1q_u8(place, veorq_u8(vld1q_u8(place), vreinterpretq_u8_u32(rows[block])));
                });
            });
        }
    }
}
