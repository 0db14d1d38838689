//! Eight blocks at a time.

use core::arch::x86_64::*;

use super::{ChaChaKernel, Words};
use crate::Backend;
use crate::backend::feature;

#[derive(Clone, Copy)]
struct Avx2(());

chacha_kernel!(Avx2, "avx2", "avx2");

pub(super) fn detect(backend: Backend) -> Option<&'static dyn ChaChaKernel> {
    backend.has(feature::AVX2).then_some(&Avx2(()))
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
            let place = data[..32].as_mut_ptr().cast();
            _mm256_storeu_si256(place, _mm256_xor_si256(_mm256_loadu_si256(place), keystream))
        }
        fn shuffle_bytes(self, x: __m256i, high: i64, low: i64) -> __m256i {
            _mm256_shuffle_epi8(x, _mm256_set_epi64x(high, low, high, low))
        }
    }
}

impl Words for Avx2 {
    type Vector = __m256i;
    const LANES: usize = 8;

    intrinsics! {
        fn splat(self, word: u32) -> __m256i { _mm256_set1_epi32(word as i32) }
        fn lane_numbers(self) -> __m256i { _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7) }
        fn add(self, a: __m256i, b: __m256i) -> __m256i { _mm256_add_epi32(a, b) }
        fn xor(self, a: __m256i, b: __m256i) -> __m256i { _mm256_xor_si256(a, b) }
        fn rotate_left(self, x: __m256i, bits: u32) -> __m256i {
            match bits {
                16 => self.shuffle_bytes(x, 0x0d0c_0f0e_0908_0b0a, 0x0504_0706_0100_0302),
                8 => self.shuffle_bytes(x, 0x0e0d_0c0f_0a09_080b, 0x0605_0407_0201_0003),
                12 => _mm256_or_si256(_mm256_slli_epi32::<12>(x), _mm256_srli_epi32::<20>(x)),
                _ => _mm256_or_si256(_mm256_slli_epi32::<7>(x), _mm256_srli_epi32::<25>(x)),
            }
        }
        fn carries(self, before: __m256i, after: __m256i) -> __m256i {
            _mm256_srli_epi32::<31>(_mm256_andnot_si256(after, before))
        }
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
