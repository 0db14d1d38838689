//! Two blocks to a vector: AVX2 with VAES and VPCLMULQDQ.

use core::arch::x86_64::*;

use super::{AesKernel, Lanes, Narrow, Single};
use crate::Backend;
use crate::backend::feature;

#[derive(Clone, Copy)]
struct Avx2(());

aes_kernel!(Avx2, "avx2", "avx2,aes,pclmulqdq,vaes,vpclmulqdq");
pinned!(__m256i, ymm_reg, "avx");

pub(super) fn detect(backend: Backend) -> Option<&'static dyn AesKernel> {
    backend.has(feature::AES | feature::AVX2 | feature::WIDE_AES).then_some(&Avx2(()))
}

impl Lanes for Avx2 {
    type Vector = __m256i;
    const BLOCKS: usize = 2;

    intrinsics! {
        fn single(self) -> Single { Single::implied_by(self) }
        fn zero(self) -> __m256i { _mm256_setzero_si256() }
        fn broadcast(self, block: Narrow) -> __m256i { _mm256_broadcastsi128_si256(block) }
        fn widen(self, block: Narrow) -> __m256i { _mm256_zextsi128_si256(block) }
        fn fold(self, vector: __m256i) -> Narrow {
            _mm_xor_si128(_mm256_castsi256_si128(vector), _mm256_extracti128_si256::<1>(vector))
        }
        fn load(self, bytes: &[u8]) -> __m256i { _mm256_loadu_si256(bytes[..32].as_ptr().cast()) }
        fn store(self, vector: __m256i, bytes: &mut [u8]) {
            _mm256_storeu_si256(bytes[..32].as_mut_ptr().cast(), vector)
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
