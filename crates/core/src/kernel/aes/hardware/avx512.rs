//! Four blocks to a vector: AVX-512 with VAES and VPCLMULQDQ.

use core::arch::x86_64::*;

use super::aesni::AesNi;
use super::{AesKernel, Lanes};
use crate::cpu::{Features, feature};

#[derive(Clone, Copy)]
struct Avx512(());

aes_kernel!(Avx512, "avx512", "avx512f,avx512bw,avx512vl,aes,pclmulqdq,vaes,vpclmulqdq");
pinned!(__m512i, zmm_reg, "avx512f");
repeating_load!(repeating, "vmovddup", __m512i, zmm_reg, "avx512f");

pub(crate) fn detect(features: Features) -> Option<&'static dyn AesKernel> {
    features.has(feature::AES | feature::AVX512 | feature::WIDE_AES).then_some(&Avx512(()))
}

/// Selects the first `len` bytes of a vector. A masked access touches no others.
#[inline(always)]
fn byte_mask(len: usize) -> u64 {
    if len < 64 { (1 << len) - 1 } else { u64::MAX }
}

impl Lanes for Avx512 {
    type Vector = __m512i;
    type Single = AesNi<false>;
    const BLOCKS: usize = 4;

    #[inline(always)]
    fn load_low_halves<const INDEX: usize>(self, stride: &[u8]) -> Self::Vector {
        // SAFETY: the token proves the load's feature.
        unsafe { repeating::<INDEX>(stride) }
    }

    #[inline(always)]
    fn load_partial(self, bytes: &[u8]) -> __m512i {
        // SAFETY: the token proves AVX-512 BW, and the mask selects only bytes of the slice.
        unsafe { _mm512_maskz_loadu_epi8(byte_mask(bytes.len()), bytes.as_ptr().cast()) }
    }

    #[inline(always)]
    fn store_partial(self, vector: __m512i, bytes: &mut [u8]) {
        // SAFETY: the token proves AVX-512 BW, and the mask selects only bytes of the slice.
        unsafe {
            _mm512_mask_storeu_epi8(bytes.as_mut_ptr().cast(), byte_mask(bytes.len()), vector)
        }
    }

    intrinsics! {
        fn single(self) -> Self::Single { AesNi::implied_by(self) }
        fn zero(self) -> __m512i { _mm512_setzero_si512() }
        fn broadcast(self, block: __m128i) -> __m512i { _mm512_broadcast_i32x4(block) }
        fn widen(self, block: __m128i) -> __m512i { _mm512_zextsi128_si512(block) }
        fn fold(self, vector: __m512i) -> __m128i {
            let upper = _mm512_extracti64x4_epi64::<1>(vector);
            let half = _mm256_xor_si256(_mm512_castsi512_si256(vector), upper);
            _mm_xor_si128(_mm256_castsi256_si128(half), _mm256_extracti128_si256::<1>(half))
        }
        fn xor(self, a: __m512i, b: __m512i) -> __m512i { _mm512_xor_si512(a, b) }
        fn add_words(self, a: __m512i, b: __m512i) -> __m512i { _mm512_add_epi32(a, b) }
        fn reverse_bytes(self, vector: __m512i) -> __m512i {
            _mm512_shuffle_epi8(vector, self.broadcast(self.single().reversal()))
        }
        fn swap_halves(self, vector: __m512i) -> __m512i { _mm512_shuffle_epi32::<0x4e>(vector) }
        fn multiply_low(self, a: __m512i, b: __m512i) -> __m512i {
            _mm512_clmulepi64_epi128::<0x00>(a, b)
        }
        fn multiply_high(self, a: __m512i, b: __m512i) -> __m512i {
            _mm512_clmulepi64_epi128::<0x11>(a, b)
        }
        fn pin(self, vector: __m512i) -> __m512i { pinned(vector) }
        fn aes_round(self, state: __m512i, key: __m512i) -> __m512i {
            _mm512_aesenc_epi128(state, key)
        }
        fn aes_last(self, state: __m512i, _late_key: __m512i, key: __m512i) -> __m512i {
            _mm512_aesenclast_epi128(state, key)
        }
    }
}
