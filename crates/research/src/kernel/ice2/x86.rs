//! One, two or four keys to a vector: AES-NI, and VAES on AVX2 and AVX-512.

use core::arch::x86_64::*;

use sivcrypt_core::{Backend, Simd};

use super::batch::{Ice2Kernel, Masks};
use super::hardware::{Lanes, ice2_kernel};
use crate::block::Block;
use crate::kernel::macros::intrinsics;
use crate::kernel::memory;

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
        fn load(self, blocks: &[Block]) -> __m128i { memory::load(blocks) }
        fn store(self, x: __m128i, blocks: &mut [Block]) { memory::store(x, blocks) }
        fn broadcast(self, block: &Block) -> __m128i { memory::load_one(block) }
        fn xor(self, a: __m128i, b: __m128i) -> __m128i { _mm_xor_si128(a, b) }
        fn swap_halves(self, x: __m128i) -> __m128i { _mm_shuffle_epi32::<0x4e>(x) }
        fn multiply_high(self, a: __m128i, b: __m128i) -> __m128i {
            _mm_clmulepi64_si128::<0x11>(a, b)
        }
        fn aes_round(self, x: __m128i, key: __m128i) -> __m128i { _mm_aesenc_si128(x, key) }
        fn aes_last(self, x: __m128i, key: __m128i) -> __m128i { _mm_aesenclast_si128(x, key) }
        fn shuffle(self, x: __m128i, order: &Block) -> __m128i {
            _mm_shuffle_epi8(x, self.broadcast(order))
        }
        fn zip_words(self, a: __m128i, b: __m128i) -> [__m128i; 2] {
            [_mm_unpacklo_epi32(a, b), _mm_unpackhi_epi32(a, b)]
        }
        fn zip_halves(self, a: __m128i, b: __m128i) -> [__m128i; 2] {
            [_mm_unpacklo_epi64(a, b), _mm_unpackhi_epi64(a, b)]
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
        fn load(self, blocks: &[Block]) -> __m256i { memory::load(blocks) }
        fn store(self, x: __m256i, blocks: &mut [Block]) { memory::store(x, blocks) }
        fn broadcast(self, block: &Block) -> __m256i {
            _mm256_broadcastsi128_si256(memory::load_one(block))
        }
        fn xor(self, a: __m256i, b: __m256i) -> __m256i { _mm256_xor_si256(a, b) }
        fn swap_halves(self, x: __m256i) -> __m256i { _mm256_shuffle_epi32::<0x4e>(x) }
        fn multiply_high(self, a: __m256i, b: __m256i) -> __m256i {
            _mm256_clmulepi64_epi128::<0x11>(a, b)
        }
        fn aes_round(self, x: __m256i, key: __m256i) -> __m256i { _mm256_aesenc_epi128(x, key) }
        fn aes_last(self, x: __m256i, key: __m256i) -> __m256i { _mm256_aesenclast_epi128(x, key) }
        fn shuffle(self, x: __m256i, order: &Block) -> __m256i {
            _mm256_shuffle_epi8(x, self.broadcast(order))
        }
        fn zip_words(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
            [_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)]
        }
        fn zip_halves(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
            [_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)]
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
        fn load(self, blocks: &[Block]) -> __m512i { memory::load(blocks) }
        fn store(self, x: __m512i, blocks: &mut [Block]) { memory::store(x, blocks) }
        fn broadcast(self, block: &Block) -> __m512i {
            _mm512_broadcast_i32x4(memory::load_one(block))
        }
        fn xor(self, a: __m512i, b: __m512i) -> __m512i { _mm512_xor_si512(a, b) }
        fn swap_halves(self, x: __m512i) -> __m512i { _mm512_shuffle_epi32::<0x4e>(x) }
        fn multiply_high(self, a: __m512i, b: __m512i) -> __m512i {
            _mm512_clmulepi64_epi128::<0x11>(a, b)
        }
        fn aes_round(self, x: __m512i, key: __m512i) -> __m512i { _mm512_aesenc_epi128(x, key) }
        fn aes_last(self, x: __m512i, key: __m512i) -> __m512i { _mm512_aesenclast_epi128(x, key) }
        fn shuffle(self, x: __m512i, order: &Block) -> __m512i {
            _mm512_shuffle_epi8(x, self.broadcast(order))
        }
        fn zip_words(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
            [_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b)]
        }
        fn zip_halves(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
            [_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b)]
        }
    }
}
