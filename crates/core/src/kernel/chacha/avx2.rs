//! Eight blocks at a time.

use core::arch::x86_64::*;

use super::shuffles::{Order, ROTATIONS};
use super::{ChaChaKernel, Lanes, Words};
use crate::cpu::Features;
use crate::kernel::memory;
use crate::kernel::x86::Avx2;

chacha_kernel!(Avx2, "avx2", "avx2");

pub(crate) fn detect(features: Features) -> Option<&'static dyn ChaChaKernel> {
    Some(Avx2::detect(features)?)
}

impl Avx2 {
    intrinsics! {
        /// Transposes four words within each half: result i holds a row of blocks i and i + 4.
        fn rows(self, x: &[__m256i]) -> [__m256i; 4] {
            let low = (_mm256_unpacklo_epi32(x[0], x[1]), _mm256_unpacklo_epi32(x[2], x[3]));
            let high = (_mm256_unpackhi_epi32(x[0], x[1]), _mm256_unpackhi_epi32(x[2], x[3]));
            [
                _mm256_unpacklo_epi64(low.0, low.1),
                _mm256_unpackhi_epi64(low.0, low.1),
                _mm256_unpacklo_epi64(high.0, high.1),
                _mm256_unpackhi_epi64(high.0, high.1),
            ]
        }
        fn xor_into(self, keystream: __m256i, data: &mut [u8]) {
            memory::store(self.xor(memory::load(data), keystream), data)
        }
    }
}

#[target_feature(enable = "avx2")]
#[inline]
fn shuffle_bytes(mut x: __m256i, order: &Order) -> __m256i {
    // SAFETY: one AVX2 instruction, whose read `order` is large and aligned enough for.
    unsafe {
        core::arch::asm!(
            "vpshufb {0}, {0}, [{1}]",
            inout(ymm_reg) x, in(reg) order,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    x
}

impl Words for Avx2 {
    type Vector = __m256i;

    intrinsics! {
        fn splat(self, word: u32) -> __m256i { _mm256_set1_epi32(word as i32) }
        fn lane_numbers(self) -> __m256i { _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7) }
        fn add(self, a: __m256i, b: __m256i) -> __m256i { _mm256_add_epi32(a, b) }
        fn xor(self, a: __m256i, b: __m256i) -> __m256i { _mm256_xor_si256(a, b) }
        fn rotate_left(self, x: __m256i, bits: u32) -> __m256i {
            match bits {
                16 => shuffle_bytes(x, &ROTATIONS[0]),
                8 => shuffle_bytes(x, &ROTATIONS[1]),
                12 => _mm256_or_si256(_mm256_slli_epi32::<12>(x), _mm256_srli_epi32::<20>(x)),
                _ => _mm256_or_si256(_mm256_slli_epi32::<7>(x), _mm256_srli_epi32::<25>(x)),
            }
        }
        fn carries(self, before: __m256i, after: __m256i) -> __m256i {
            _mm256_srli_epi32::<31>(_mm256_andnot_si256(after, before))
        }
    }
}

impl Lanes for Avx2 {
    const LANES: usize = 8;

    intrinsics! {
        fn xor_blocks(self, x: &[__m256i; 16], data: &mut [u8]) {
            unroll!(half in [0, 1] {
                let (first, second) = (self.rows(&x[8 * half..]), self.rows(&x[8 * half + 4..]));
                unroll!(block in [0, 1, 2, 3] {
                    let (a, b, at) = (first[block], second[block], 64 * block + 32 * half);
                    self.xor_into(_mm256_permute2x128_si256::<0x20>(a, b), &mut data[at..]);
                    self.xor_into(_mm256_permute2x128_si256::<0x31>(a, b), &mut data[at + 256..]);
                });
            });
        }
    }
}
