//! Four lanes of five 26-bit limbs.
//!
//! Limbs stay below `2^28` and wrapped factors below `2^29`, so the ten products of a group sum to
//! less than `2^61`.

use core::arch::x86_64::*;

use super::Block;
use super::element::Element;
use super::limbs::{self, Quadwords, low_bits};
use super::table::table_kernel;
use super::vector::{Field, poly1305_kernel};
use crate::kernel::memory;
use crate::kernel::x86::Avx2;

poly1305_kernel!(Avx2, "avx2");
table_kernel!(Avx2, "avx2");

type Limbs = [__m256i; 5];

#[target_feature(enable = "avx2")]
#[inline]
fn multiply(a: __m256i, b: __m256i) -> __m256i {
    let product;
    // SAFETY: one AVX2 instruction on registers.
    unsafe {
        core::arch::asm!(
            "vpmuludq {}, {}, {}",
            lateout(ymm_reg) product, in(ymm_reg) a, in(ymm_reg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    product
}

impl Quadwords for Avx2 {
    type Vector = __m256i;
    const TABLE_WORTHWHILE: usize = 16384;

    intrinsics! {
        fn repeat(self, value: u64) -> __m256i { _mm256_set1_epi64x(value as i64) }
        fn add(self, a: __m256i, b: __m256i) -> __m256i { _mm256_add_epi64(a, b) }
        fn and(self, a: __m256i, b: __m256i) -> __m256i { _mm256_and_si256(a, b) }
        fn shift_left(self, x: __m256i, bits: i32) -> __m256i { _mm256_sll_epi64(x, _mm_cvtsi32_si128(bits)) }
        fn shift_right(self, x: __m256i, bits: i32) -> __m256i { _mm256_srl_epi64(x, _mm_cvtsi32_si128(bits)) }
        fn multiply(self, a: __m256i, b: __m256i) -> __m256i { _mm256_mul_epu32(a, b) }
        fn multiply_limbs(self, a: __m256i, b: __m256i) -> __m256i { multiply(a, b) }
    }
}

impl Field for Avx2 {
    type Limbs = Limbs;
    type Factor = [Limbs; 2];
    type Sums = Limbs;
    const LANES: usize = 4;
    const GROUP: usize = 2;
    const WORTHWHILE: usize = 24;

    intrinsics! {
        // Unpacking puts the blocks in the order 0, 2, 1, 3.
        fn load(self, blocks: &[Block]) -> Limbs {
            let first = memory::load(blocks.as_flattened());
            let second = memory::load(blocks[2..].as_flattened());
            let low = _mm256_unpacklo_epi64(first, second);
            let high = _mm256_unpackhi_epi64(first, second);
            [
                low_bits(self, low),
                low_bits(self, _mm256_srli_epi64::<26>(low)),
                low_bits(self, _mm256_or_si256(_mm256_srli_epi64::<52>(low), _mm256_slli_epi64::<12>(high))),
                low_bits(self, _mm256_srli_epi64::<14>(high)),
                _mm256_or_si256(_mm256_srli_epi64::<40>(high), _mm256_set1_epi64x(1 << 24)),
            ]
        }
        fn gather(self, elements: &[Element]) -> Limbs {
            let mut limbs = [_mm256_setzero_si256(); 5];
            for (index, vector) in limbs.iter_mut().enumerate() {
                let limb = |lane: usize| i64::from(elements[lane].0[index]);
                *vector = _mm256_setr_epi64x(limb(0), limb(2), limb(1), limb(3));
            }
            limbs
        }
        fn splat(self, element: Element) -> Limbs { self.gather(&[element; 4]) }
        fn factor(self, limbs: Limbs) -> [Limbs; 2] { limbs::factor(self, limbs) }
        fn start(self, addend: Limbs) -> Limbs { addend }
        fn multiply_add(self, sums: Limbs, limbs: Limbs, factor: &[Limbs; 2]) -> Limbs {
            limbs::multiply_add(self, sums, limbs, factor)
        }
        fn carry(self, sums: Limbs) -> Limbs { limbs::carry(self, sums) }
        fn add_lanes(self, limbs: Limbs) -> Element {
            let lanes: [[u64; 4]; 5] = memory::cast(limbs);
            Element::carried(lanes.map(|limb| limb.iter().sum()))
        }
    }
}
