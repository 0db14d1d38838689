//! One, two or four keys to a vector: AES-NI, and VAES on AVX2 and AVX-512.

use core::arch::x86_64::*;

use sivcrypt_core::Simd;

use super::hardware::Lanes;
use super::{Ice2Kernel, Masks};
use crate::Backend;
use crate::block::Block;

/// Rotates the last word of a key by one byte, into all four places.
const ROTATED_LAST_WORD: i32 = 0x0c0f_0e0d;

pub(super) fn detect(backend: Backend) -> Option<&'static dyn Ice2Kernel> {
    cpufeatures::new!(wide_aes, "vaes", "vpclmulqdq");
    backend.has_aes_hardware().then(|| -> &'static dyn Ice2Kernel {
        match backend.simd() {
            Simd::Avx512 if wide_aes::get() => &Avx512(()),
            Simd::Avx2 if wide_aes::get() => &Avx2(()),
            _ => &AesNi(()),
        }
    })
}

#[derive(Clone, Copy)]
struct AesNi(());

ice2_kernel!(AesNi, "ssse3,aes,pclmulqdq");

impl Lanes for AesNi {
    type Vector = __m128i;
    const LANES: usize = 1;

    intrinsics! {
        fn load(self, blocks: &[Block]) -> __m128i { _mm_loadu_si128(blocks[..1].as_ptr().cast()) }
        fn store(self, x: __m128i, blocks: &mut [Block]) {
            _mm_storeu_si128(blocks[..1].as_mut_ptr().cast(), x)
        }
        fn broadcast(self, block: &Block) -> __m128i {
            _mm_loadu_si128(block.as_ptr().cast())
        }
        fn xor(self, a: __m128i, b: __m128i) -> __m128i { _mm_xor_si128(a, b) }
        fn swap_halves(self, x: __m128i) -> __m128i { _mm_shuffle_epi32::<0x4e>(x) }
        fn multiply_high(self, a: __m128i, b: __m128i) -> __m128i {
            _mm_clmulepi64_si128::<0x11>(a, b)
        }
        fn aes_round(self, x: __m128i, key: __m128i) -> __m128i { _mm_aesenc_si128(x, key) }
        fn aes_last(self, x: __m128i, key: __m128i) -> __m128i { _mm_aesenclast_si128(x, key) }
        fn rotated_last_word(self, key: __m128i) -> __m128i {
            _mm_shuffle_epi8(key, _mm_set1_epi32(ROTATED_LAST_WORD))
        }
        fn running_sums(self, key: __m128i) -> __m128i {
            let sums = self.xor(key, _mm_bslli_si128::<4>(key));
            self.xor(sums, _mm_bslli_si128::<8>(sums))
        }
    }
}

#[derive(Clone, Copy)]
struct Avx2(());

ice2_kernel!(Avx2, "avx2,vaes,vpclmulqdq");

impl Lanes for Avx2 {
    type Vector = __m256i;
    const LANES: usize = 2;

    intrinsics! {
        fn load(self, blocks: &[Block]) -> __m256i { _mm256_loadu_si256(blocks[..2].as_ptr().cast()) }
        fn store(self, x: __m256i, blocks: &mut [Block]) {
            _mm256_storeu_si256(blocks[..2].as_mut_ptr().cast(), x)
        }
        fn broadcast(self, block: &Block) -> __m256i {
            _mm256_broadcastsi128_si256(_mm_loadu_si128(block.as_ptr().cast()))
        }
        fn xor(self, a: __m256i, b: __m256i) -> __m256i { _mm256_xor_si256(a, b) }
        fn swap_halves(self, x: __m256i) -> __m256i { _mm256_shuffle_epi32::<0x4e>(x) }
        fn multiply_high(self, a: __m256i, b: __m256i) -> __m256i {
            _mm256_clmulepi64_epi128::<0x11>(a, b)
        }
        fn aes_round(self, x: __m256i, key: __m256i) -> __m256i { _mm256_aesenc_epi128(x, key) }
        fn aes_last(self, x: __m256i, key: __m256i) -> __m256i { _mm256_aesenclast_epi128(x, key) }
        fn rotated_last_word(self, key: __m256i) -> __m256i {
            _mm256_shuffle_epi8(key, _mm256_set1_epi32(ROTATED_LAST_WORD))
        }
        fn running_sums(self, key: __m256i) -> __m256i {
            let sums = self.xor(key, _mm256_bslli_epi128::<4>(key));
            self.xor(sums, _mm256_bslli_epi128::<8>(sums))
        }
    }
}

#[derive(Clone, Copy)]
struct Avx512(());

ice2_kernel!(Avx512, "avx512f,avx512bw,vaes,vpclmulqdq");

impl Lanes for Avx512 {
    type Vector = __m512i;
    const LANES: usize = 4;

    intrinsics! {
        fn load(self, blocks: &[Block]) -> __m512i { _mm512_loadu_si512(blocks[..4].as_ptr().cast()) }
        fn store(self, x: __m512i, blocks: &mut [Block]) {
            _mm512_storeu_si512(blocks[..4].as_mut_ptr().cast(), x)
        }
        fn broadcast(self, block: &Block) -> __m512i {
            _mm512_broadcast_i32x4(_mm_loadu_si128(block.as_ptr().cast()))
        }
        fn xor(self, a: __m512i, b: __m512i) -> __m512i { _mm512_xor_si512(a, b) }
        fn swap_halves(self, x: __m512i) -> __m512i { _mm512_shuffle_epi32::<0x4e>(x) }
        fn multiply_high(self, a: __m512i, b: __m512i) -> __m512i {
            _mm512_clmulepi64_epi128::<0x11>(a, b)
        }
        fn aes_round(self, x: __m512i, key: __m512i) -> __m512i { _mm512_aesenc_epi128(x, key) }
        fn aes_last(self, x: __m512i, key: __m512i) -> __m512i { _mm512_aesenclast_epi128(x, key) }
        fn rotated_last_word(self, key: __m512i) -> __m512i {
            _mm512_shuffle_epi8(key, _mm512_set1_epi32(ROTATED_LAST_WORD))
        }
        fn running_sums(self, key: __m512i) -> __m512i {
            let sums = self.xor(key, _mm512_bslli_epi128::<4>(key));
            self.xor(sums, _mm512_bslli_epi128::<8>(sums))
        }
    }
}
