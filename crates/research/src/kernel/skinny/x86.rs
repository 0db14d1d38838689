//! 8, 16 or 32 blocks at a time: SSSE3, AVX2 and AVX-512.

use core::arch::x86_64::*;

use sivcrypt_core::{Backend, Simd};

use super::batch::{Batch, Direction, SkinnyKernel};
use super::lanes::Lanes;
use super::shuffles::{moves_by_shuffling, skinny_kernel};
use crate::block::Block;
use crate::kernel::macros::intrinsics;
use crate::kernel::memory;

pub(super) fn detect(backend: Backend) -> Option<&'static dyn SkinnyKernel> {
    match backend.simd() {
        Simd::Avx512 => Some(&Avx512(())),
        Simd::Avx2 => Some(&Avx2(())),
        Simd::Ssse3 => Some(&Ssse3(())),
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Ssse3(());

skinny_kernel!(Ssse3, "ssse3");

impl Ssse3 {
    intrinsics! {
        fn shuffle(self, x: __m128i, order: &Block) -> __m128i {
            _mm_shuffle_epi8(x, self.broadcast(order))
        }
    }
}

impl Lanes for Ssse3 {
    type Vector = __m128i;
    const LANES: usize = 1;

    moves_by_shuffling!();

    intrinsics! {
        fn load(self, blocks: &[Block]) -> __m128i { memory::load(blocks) }
        fn store(self, x: __m128i, blocks: &mut [Block]) { memory::store(x, blocks) }
        fn broadcast(self, block: &Block) -> __m128i { memory::load_one(block) }
        fn xor(self, a: __m128i, b: __m128i) -> __m128i { _mm_xor_si128(a, b) }
        fn and(self, a: __m128i, b: __m128i) -> __m128i { _mm_and_si128(a, b) }
        fn nor(self, a: __m128i, b: __m128i) -> __m128i {
            self.xor(_mm_or_si128(a, b), _mm_set1_epi32(-1))
        }
        fn shift_left(self, x: __m128i, bits: i32) -> __m128i {
            _mm_sll_epi64(x, _mm_cvtsi32_si128(bits))
        }
        fn shift_right(self, x: __m128i, bits: i32) -> __m128i {
            _mm_srl_epi64(x, _mm_cvtsi32_si128(bits))
        }
    }
}

#[derive(Clone, Copy)]
struct Avx2(());

skinny_kernel!(Avx2, "avx2");

impl Avx2 {
    intrinsics! {
        fn shuffle(self, x: __m256i, order: &Block) -> __m256i {
            _mm256_shuffle_epi8(x, self.broadcast(order))
        }
    }
}

impl Lanes for Avx2 {
    type Vector = __m256i;
    const LANES: usize = 2;

    moves_by_shuffling!();

    intrinsics! {
        fn load(self, blocks: &[Block]) -> __m256i { memory::load(blocks) }
        fn store(self, x: __m256i, blocks: &mut [Block]) { memory::store(x, blocks) }
        fn broadcast(self, block: &Block) -> __m256i {
            _mm256_broadcastsi128_si256(memory::load_one(block))
        }
        fn xor(self, a: __m256i, b: __m256i) -> __m256i { _mm256_xor_si256(a, b) }
        fn and(self, a: __m256i, b: __m256i) -> __m256i { _mm256_and_si256(a, b) }
        fn nor(self, a: __m256i, b: __m256i) -> __m256i {
            self.xor(_mm256_or_si256(a, b), _mm256_set1_epi32(-1))
        }
        fn shift_left(self, x: __m256i, bits: i32) -> __m256i {
            _mm256_sll_epi64(x, _mm_cvtsi32_si128(bits))
        }
        fn shift_right(self, x: __m256i, bits: i32) -> __m256i {
            _mm256_srl_epi64(x, _mm_cvtsi32_si128(bits))
        }
    }
}

#[derive(Clone, Copy)]
struct Avx512(());

skinny_kernel!(Avx512, "avx512f,avx512bw");

impl Avx512 {
    intrinsics! {
        fn shuffle(self, x: __m512i, order: &Block) -> __m512i {
            _mm512_shuffle_epi8(x, self.broadcast(order))
        }
    }
}

impl Lanes for Avx512 {
    type Vector = __m512i;
    const LANES: usize = 4;

    moves_by_shuffling!();

    intrinsics! {
        fn load(self, blocks: &[Block]) -> __m512i { memory::load(blocks) }
        fn store(self, x: __m512i, blocks: &mut [Block]) { memory::store(x, blocks) }
        fn broadcast(self, block: &Block) -> __m512i {
            _mm512_broadcast_i32x4(memory::load_one(block))
        }
        fn xor(self, a: __m512i, b: __m512i) -> __m512i { _mm512_xor_si512(a, b) }
        fn and(self, a: __m512i, b: __m512i) -> __m512i { _mm512_and_si512(a, b) }
        fn nor(self, a: __m512i, b: __m512i) -> __m512i {
            self.xor(_mm512_or_si512(a, b), _mm512_set1_epi32(-1))
        }
        fn shift_left(self, x: __m512i, bits: i32) -> __m512i {
            _mm512_sll_epi64(x, _mm_cvtsi32_si128(bits))
        }
        fn shift_right(self, x: __m512i, bits: i32) -> __m512i {
            _mm512_srl_epi64(x, _mm_cvtsi32_si128(bits))
        }
    }
}
