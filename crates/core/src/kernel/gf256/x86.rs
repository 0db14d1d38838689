//! x86: one GFNI instruction for each product, or else two lookups of nibbles.

use core::arch::x86_64::*;

use super::field::{BIT_MATRICES, NIBBLE_PRODUCTS};
use super::{Elements, Gf256Kernel};
use crate::cpu::{Features, feature};
use crate::kernel::memory;

/// The kernels that these features allow, fastest first.
pub(crate) fn detect(features: Features) -> impl Iterator<Item = &'static dyn Gf256Kernel> {
    let kernels: [(_, &'static dyn Gf256Kernel); 5] = [
        (feature::AVX512 | feature::GFNI, &GfniAvx512(())),
        (feature::AVX2 | feature::GFNI, &GfniAvx2(())),
        (feature::AVX512, &Avx512(())),
        (feature::AVX2, &Avx2(())),
        (feature::VECTOR_128, &Ssse3(())),
    ];
    kernels.into_iter().filter_map(move |(needs, kernel)| features.has(needs).then_some(kernel))
}

#[derive(Clone, Copy)]
struct GfniAvx512(());

gf256_kernel!(GfniAvx512, "gfni-avx512", "gfni,avx512f,avx512bw", 2);

impl Elements for GfniAvx512 {
    type Vector = __m512i;
    type Operand = __m512i;
    type Factor = u64;
    const BYTES: usize = 64;

    intrinsics! {
        fn load(self, bytes: &[u8]) -> __m512i { memory::load(bytes) }
        fn store(self, vector: __m512i, bytes: &mut [u8]) { memory::store(vector, bytes) }
        fn operand(self, x: __m512i) -> __m512i { x }
        fn factor(self, element: u8) -> u64 { BIT_MATRICES[usize::from(element)] }
        fn multiply_add(self, sum: __m512i, x: __m512i, by: &u64) -> __m512i {
            _mm512_xor_si512(sum, _mm512_gf2p8affine_epi64_epi8::<0>(x, _mm512_set1_epi64(*by as i64)))
        }
    }
}

#[derive(Clone, Copy)]
struct GfniAvx2(());

gf256_kernel!(GfniAvx2, "gfni-avx2", "gfni,avx2", 1);

impl Elements for GfniAvx2 {
    type Vector = __m256i;
    type Operand = __m256i;
    type Factor = u64;
    const BYTES: usize = 32;

    intrinsics! {
        fn load(self, bytes: &[u8]) -> __m256i { memory::load(bytes) }
        fn store(self, vector: __m256i, bytes: &mut [u8]) { memory::store(vector, bytes) }
        fn operand(self, x: __m256i) -> __m256i { x }
        fn factor(self, element: u8) -> u64 { BIT_MATRICES[usize::from(element)] }
        fn multiply_add(self, sum: __m256i, x: __m256i, by: &u64) -> __m256i {
            _mm256_xor_si256(sum, _mm256_gf2p8affine_epi64_epi8::<0>(x, _mm256_set1_epi64x(*by as i64)))
        }
    }
}

#[derive(Clone, Copy)]
struct Avx512(());

gf256_kernel!(Avx512, "avx512", "avx512f,avx512bw", 2);

impl Elements for Avx512 {
    type Vector = __m512i;
    type Operand = [__m512i; 2];
    type Factor = [[u8; 16]; 2];
    const BYTES: usize = 64;

    intrinsics! {
        fn load(self, bytes: &[u8]) -> __m512i { memory::load(bytes) }
        fn store(self, vector: __m512i, bytes: &mut [u8]) { memory::store(vector, bytes) }
        fn operand(self, x: __m512i) -> [__m512i; 2] {
            let nibble = _mm512_set1_epi8(0x0f);
            [_mm512_and_si512(x, nibble), _mm512_and_si512(_mm512_srli_epi16::<4>(x), nibble)]
        }
        fn factor(self, element: u8) -> [[u8; 16]; 2] { NIBBLE_PRODUCTS[usize::from(element)] }
        fn multiply_add(self, sum: __m512i, x: [__m512i; 2], by: &[[u8; 16]; 2]) -> __m512i {
            let low = _mm512_shuffle_epi8(_mm512_broadcast_i32x4(memory::load(&by[0])), x[0]);
            let high = _mm512_shuffle_epi8(_mm512_broadcast_i32x4(memory::load(&by[1])), x[1]);
            _mm512_xor_si512(sum, _mm512_xor_si512(low, high))
        }
    }
}

#[derive(Clone, Copy)]
struct Avx2(());

gf256_kernel!(Avx2, "avx2", "avx2", 1);

impl Elements for Avx2 {
    type Vector = __m256i;
    type Operand = [__m256i; 2];
    type Factor = [[u8; 16]; 2];
    const BYTES: usize = 32;

    intrinsics! {
        fn load(self, bytes: &[u8]) -> __m256i { memory::load(bytes) }
        fn store(self, vector: __m256i, bytes: &mut [u8]) { memory::store(vector, bytes) }
        fn operand(self, x: __m256i) -> [__m256i; 2] {
            let nibble = _mm256_set1_epi8(0x0f);
            [_mm256_and_si256(x, nibble), _mm256_and_si256(_mm256_srli_epi16::<4>(x), nibble)]
        }
        fn factor(self, element: u8) -> [[u8; 16]; 2] { NIBBLE_PRODUCTS[usize::from(element)] }
        fn multiply_add(self, sum: __m256i, x: [__m256i; 2], by: &[[u8; 16]; 2]) -> __m256i {
            let low = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(memory::load(&by[0])), x[0]);
            let high = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(memory::load(&by[1])), x[1]);
            _mm256_xor_si256(sum, _mm256_xor_si256(low, high))
        }
    }
}

#[derive(Clone, Copy)]
struct Ssse3(());

gf256_kernel!(Ssse3, "ssse3", "ssse3", 1);

impl Elements for Ssse3 {
    type Vector = __m128i;
    type Operand = [__m128i; 2];
    type Factor = [[u8; 16]; 2];
    const BYTES: usize = 16;

    intrinsics! {
        fn load(self, bytes: &[u8]) -> __m128i { memory::load(bytes) }
        fn store(self, vector: __m128i, bytes: &mut [u8]) { memory::store(vector, bytes) }
        fn operand(self, x: __m128i) -> [__m128i; 2] {
            let nibble = _mm_set1_epi8(0x0f);
            [_mm_and_si128(x, nibble), _mm_and_si128(_mm_srli_epi16::<4>(x), nibble)]
        }
        fn factor(self, element: u8) -> [[u8; 16]; 2] { NIBBLE_PRODUCTS[usize::from(element)] }
        fn multiply_add(self, sum: __m128i, x: [__m128i; 2], by: &[[u8; 16]; 2]) -> __m128i {
            let low = _mm_shuffle_epi8(memory::load(&by[0]), x[0]);
            let high = _mm_shuffle_epi8(memory::load(&by[1]), x[1]);
            _mm_xor_si128(sum, _mm_xor_si128(low, high))
        }
    }
}
