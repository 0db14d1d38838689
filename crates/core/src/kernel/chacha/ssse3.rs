//! Four blocks at a time.

use core::arch::x86_64::*;

use super::shuffles::{Order, ROTATIONS};
use super::{ChaChaKernel, Lanes, Words};
use crate::cpu::Features;
use crate::kernel::memory;
use crate::kernel::x86::Ssse3;

chacha_kernel!(Ssse3, "ssse3", "ssse3");

pub(crate) fn detect(features: Features) -> Option<&'static dyn ChaChaKernel> {
    Some(Ssse3::detect(features)?)
}

#[target_feature(enable = "ssse3")]
#[inline]
fn shuffle_bytes(mut x: __m128i, order: &Order) -> __m128i {
    // SAFETY: one SSSE3 instruction, whose read `order` is large and aligned enough for.
    unsafe {
        core::arch::asm!(
            "pshufb {0}, [{1}]",
            inout(xmm_reg) x, in(reg) order,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    x
}

impl Words for Ssse3 {
    type Vector = __m128i;

    intrinsics! {
        fn splat(self, word: u32) -> __m128i { _mm_set1_epi32(word as i32) }
        fn lane_numbers(self) -> __m128i { _mm_setr_epi32(0, 1, 2, 3) }
        fn add(self, a: __m128i, b: __m128i) -> __m128i { _mm_add_epi32(a, b) }
        fn xor(self, a: __m128i, b: __m128i) -> __m128i { _mm_xor_si128(a, b) }
        fn rotate_left(self, x: __m128i, bits: u32) -> __m128i {
            match bits {
                16 => shuffle_bytes(x, &ROTATIONS[0]),
                8 => shuffle_bytes(x, &ROTATIONS[1]),
                12 => _mm_or_si128(_mm_slli_epi32::<12>(x), _mm_srli_epi32::<20>(x)),
                _ => _mm_or_si128(_mm_slli_epi32::<7>(x), _mm_srli_epi32::<25>(x)),
            }
        }
        fn carries(self, before: __m128i, after: __m128i) -> __m128i {
            _mm_srli_epi32::<31>(_mm_andnot_si128(after, before))
        }
    }
}

impl Lanes for Ssse3 {
    const LANES: usize = 4;

    intrinsics! {
        fn xor_blocks(self, x: &[__m128i; 16], data: &mut [u8]) {
            unroll!(row in [0, 1, 2, 3] {
                let (a, b, c, d) = (x[4 * row], x[4 * row + 1], x[4 * row + 2], x[4 * row + 3]);
                let low = (_mm_unpacklo_epi32(a, b), _mm_unpacklo_epi32(c, d));
                let high = (_mm_unpackhi_epi32(a, b), _mm_unpackhi_epi32(c, d));
                let rows = [
                    _mm_unpacklo_epi64(low.0, low.1),
                    _mm_unpackhi_epi64(low.0, low.1),
                    _mm_unpacklo_epi64(high.0, high.1),
                    _mm_unpackhi_epi64(high.0, high.1),
                ];
                unroll!(block in [0, 1, 2, 3] {
                    let place = &mut data[64 * block + 16 * row..];
                    memory::store(self.xor(memory::load(place), rows[block]), place);
                });
            });
        }
    }
}
