//! One block to a vector: AES-NI and PCLMULQDQ. The wider x86 kernels use it for single blocks.

use core::arch::x86_64::*;

use super::{AesKernel, Lanes, Single};
use crate::cpu::{Features, feature};
use crate::kernel::memory;

type Narrow = __m128i;

/// With `AVX`, the same instructions in their three-operand form, which saves register copies.
#[derive(Clone, Copy)]
pub(super) struct AesNi<const AVX: bool>(());

aes_kernel!(AesNi<false>, "aesni", "ssse3,aes,pclmulqdq");
aes_kernel!(AesNi<true>, "avx", "avx,aes,pclmulqdq");
pinned!(Narrow, xmm_reg, "sse2");
repeating_load!(repeating, "movddup", Narrow, xmm_reg, "sse3");
repeating_load!(repeating_avx, "vmovddup", Narrow, xmm_reg, "avx");

pub(crate) fn detect(features: Features) -> Option<&'static dyn AesKernel> {
    if features.has(feature::AES | feature::AVX) {
        Some(&AesNi::<true>(()))
    } else {
        features.has(feature::AES).then_some(&AesNi::<false>(()))
    }
}

impl AesNi<false> {
    /// Every x86 kernel's features include these.
    #[inline(always)]
    pub fn implied_by(_wider: impl Lanes) -> Self {
        Self(())
    }

    intrinsics! {
        pub fn reversal(self) -> Narrow {
            _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
        }
    }
}

impl Single for AesNi<false> {
    intrinsics! {
        fn enter(self, value: u128) -> Narrow {
            _mm_set_epi64x((value >> 64) as i64, value as i64)
        }
        fn leave(self, block: Narrow) -> u128 {
            memory::cast(block)
        }
        fn or(self, a: Narrow, b: Narrow) -> Narrow {
            _mm_or_si128(a, b)
        }
        fn low_halves(self, first: Narrow, second: Narrow) -> Narrow {
            _mm_unpacklo_epi64(first, second)
        }
        fn last_word(self, key: Narrow) -> Narrow {
            _mm_shuffle_epi32::<0xff>(key)
        }
        fn rotated_last_word(self, key: Narrow) -> Narrow {
            _mm_shuffle_epi8(key, _mm_set1_epi32(0x0c0f_0e0d))
        }
        /// On four equal words ShiftRows does nothing, so a last round is SubWord and an XOR.
        /// That is much quicker than AESKEYGENASSIST.
        fn next_round_key(self, older: Narrow, word: Narrow, constant: u32) -> Narrow {
            let sums = _mm_xor_si128(older, _mm_slli_si128::<4>(older));
            let sums = _mm_xor_si128(sums, _mm_slli_si128::<8>(sums));
            _mm_aesenclast_si128(word, _mm_xor_si128(sums, _mm_set1_epi32(constant as i32)))
        }
    }
}

impl<const AVX: bool> Lanes for AesNi<AVX>
where
    Self: AesKernel,
{
    type Vector = Narrow;
    type Single = AesNi<false>;
    const BLOCKS: usize = 1;
    const STEP: usize = 1;
    const SCALAR_COUNTERS: bool = true;

    #[inline(always)]
    fn load_low_halves<const INDEX: usize>(self, stride: &[u8]) -> Self::Vector {
        // SAFETY: the token proves the load's feature.
        unsafe { if AVX { repeating_avx::<INDEX>(stride) } else { repeating::<INDEX>(stride) } }
    }

    intrinsics! {
        fn single(self) -> Self::Single { AesNi(()) }
        fn zero(self) -> Narrow { _mm_setzero_si128() }
        fn broadcast(self, block: Narrow) -> Narrow { block }
        fn widen(self, block: Narrow) -> Narrow { block }
        fn fold(self, vector: Narrow) -> Narrow { vector }
        fn xor(self, a: Narrow, b: Narrow) -> Narrow { _mm_xor_si128(a, b) }
        fn add_words(self, a: Narrow, b: Narrow) -> Narrow { _mm_add_epi32(a, b) }
        fn reverse_bytes(self, vector: Narrow) -> Narrow {
            _mm_shuffle_epi8(vector, self.single().reversal())
        }
        fn swap_halves(self, vector: Narrow) -> Narrow { _mm_shuffle_epi32::<0x4e>(vector) }
        fn multiply_low(self, a: Narrow, b: Narrow) -> Narrow { _mm_clmulepi64_si128::<0x00>(a, b) }
        fn multiply_high(self, a: Narrow, b: Narrow) -> Narrow { _mm_clmulepi64_si128::<0x11>(a, b) }
        fn pin(self, vector: Narrow) -> Narrow { pinned(vector) }
        fn aes_round(self, state: Narrow, key: Narrow) -> Narrow { _mm_aesenc_si128(state, key) }
        fn aes_last(self, state: Narrow, _late_key: Narrow, key: Narrow) -> Narrow {
            _mm_aesenclast_si128(state, key)
        }
    }
}
