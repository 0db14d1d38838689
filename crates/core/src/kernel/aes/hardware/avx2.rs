//! Two blocks to a vector: AVX2 with VAES and VPCLMULQDQ.

use core::arch::x86_64::*;

use super::aesni::AesNi;
use super::{AesKernel, Lanes};
use crate::cpu::{Features, feature};

#[derive(Clone, Copy)]
struct Avx2(());

aes_kernel!(Avx2, "avx2", "avx2,aes,pclmulqdq,vaes,vpclmulqdq");
pinned!(__m256i, ymm_reg, "avx");
repeating_load!(repeating, "vmovddup", __m256i, ymm_reg, "avx");

pub(crate) fn detect(features: Features) -> Option<&'static dyn AesKernel> {
    features.has(feature::AES | feature::AVX2 | feature::WIDE_AES).then_some(&Avx2(()))
}

impl Lanes for Avx2 {
    type Vector = __m256i;
    type Single = AesNi<false>;
    const BLOCKS: usize = 2;
    const STEP: usize = 1;

    #[inline(always)]
    fn load_low_halves<const INDEX: usize>(self, stride: &[u8]) -> Self::Vector {
        // SAFETY: the token proves the load's feature.
        unsafe { repeating::<INDEX>(stride) }
    }

    intrinsics! {
        fn single(self) -> Self::Single { AesNi::implied_by(self) }
        fn zero(self) -> __m256i { _mm256_setzero_si256() }
        fn broadcast(self, block: __m128i) -> __m256i { _mm256_broadcastsi128_si256(block) }
        fn widen(self, block: __m128i) -> __m256i { _mm256_zextsi128_si256(block) }
        fn fold(self, vector: __m256i) -> __m128i {
            _mm_xor_si128(_mm256_castsi256_si128(vector), _mm256_extracti128_si256::<1>(vector))
        }
        fn xor(self, a: __m256i, b: __m256i) -> __m256i { _mm256_xor_si256(a, b) }
        fn add_words(self, a: __m256i, b: __m256i) -> __m256i { _mm256_add_epi32(a, b) }
        fn reverse_bytes(self, vector: __m256i) -> __m256i {
            _mm256_shuffle_epi8(vector, self.broadcast(self.single().reversal()))
        }
        fn swap_halves(self, vector: __m256i) -> __m256i { _mm256_shuffle_epi32::<0x4e>(vector) }
        fn multiply_low(self, a: __m256i, b: __m256i) -> __m256i {
            _mm256_clmulepi64_epi128::<0x00>(a, b)
        }
        fn multiply_high(self, a: __m256i, b: __m256i) -> __m256i {
            _mm256_clmulepi64_epi128::<0x11>(a, b)
        }
        fn pin(self, vector: __m256i) -> __m256i { pinned(vector) }
        fn aes_round(self, state: __m256i, key: __m256i) -> __m256i {
            _mm256_aesenc_epi128(state, key)
        }
        fn aes_last(self, state: __m256i, _late_key: __m256i, key: __m256i) -> __m256i {
            _mm256_aesenclast_epi128(state, key)
        }
    }
}
