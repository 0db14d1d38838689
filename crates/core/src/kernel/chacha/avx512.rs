//! Sixteen blocks at a time.

use core::arch::x86_64::*;

use super::{ChaChaKernel, Lanes, Words};
use crate::cpu::{Features, feature};
use crate::kernel::memory;

#[derive(Clone, Copy)]
struct Avx512(());

chacha_kernel!(Avx512, "avx512", "avx512f");

pub(crate) fn detect(features: Features) -> Option<&'static dyn ChaChaKernel> {
    features.has(feature::AVX512).then_some(&Avx512(()))
}

impl Avx512 {
    intrinsics! {
        /// Transposes four words within each quarter: result i holds a row of blocks i, i + 4,
        /// i + 8 and i + 12.
        fn rows(self, x: &[__m512i]) -> [__m512i; 4] {
            let low = (_mm512_unpacklo_epi32(x[0], x[1]), _mm512_unpacklo_epi32(x[2], x[3]));
            let high = (_mm512_unpackhi_epi32(x[0], x[1]), _mm512_unpackhi_epi32(x[2], x[3]));
            [
                _mm512_unpacklo_epi64(low.0, low.1),
                _mm512_unpackhi_epi64(low.0, low.1),
                _mm512_unpacklo_epi64(high.0, high.1),
                _mm512_unpackhi_epi64(high.0, high.1),
            ]
        }
        /// The even quarters of both vectors, and the odd ones.
        fn deal(self, a: __m512i, b: __m512i) -> (__m512i, __m512i) {
            (_mm512_shuffle_i32x4::<0x88>(a, b), _mm512_shuffle_i32x4::<0xdd>(a, b))
        }
        fn xor_into(self, keystream: __m512i, data: &mut [u8]) {
            memory::store(self.xor(memory::load(data), keystream), data)
        }
    }
}

impl Words for Avx512 {
    type Vector = __m512i;

    intrinsics! {
        fn splat(self, word: u32) -> __m512i { _mm512_set1_epi32(word as i32) }
        fn lane_numbers(self) -> __m512i {
            _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
        }
        fn add(self, a: __m512i, b: __m512i) -> __m512i { _mm512_add_epi32(a, b) }
        fn xor(self, a: __m512i, b: __m512i) -> __m512i { _mm512_xor_si512(a, b) }
        fn rotate_left(self, x: __m512i, bits: u32) -> __m512i {
            _mm512_rolv_epi32(x, self.splat(bits))
        }
        fn carries(self, before: __m512i, after: __m512i) -> __m512i {
            _mm512_srli_epi32::<31>(_mm512_andnot_si512(after, before))
        }
    }
}

impl Lanes for Avx512 {
    const LANES: usize = 16;

    intrinsics! {
        fn xor_blocks(self, x: &[__m512i; 16], data: &mut [u8]) {
            let rows = [self.rows(x), self.rows(&x[4..]), self.rows(&x[8..]), self.rows(&x[12..])];
            unroll!(block in [0, 1, 2, 3] {
                let front = self.deal(rows[0][block], rows[1][block]);
                let back = self.deal(rows[2][block], rows[3][block]);
                let (even, odd) = (self.deal(front.0, back.0), self.deal(front.1, back.1));
                self.xor_into(even.0, &mut data[64 * block..]);
                self.xor_into(odd.0, &mut data[64 * (block + 4)..]);
                self.xor_into(even.1, &mut data[64 * (block + 8)..]);
                self.xor_into(odd.1, &mut data[64 * (block + 12)..]);
            });
        }
    }
}
