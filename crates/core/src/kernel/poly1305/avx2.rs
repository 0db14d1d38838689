//! Four lanes of five 26-bit limbs.
//!
//! Limbs stay below `2^28` and wrapped factors below `2^29`, so the ten products of a group sum to
//! less than `2^61`.

use core::arch::x86_64::*;

use super::vector::{Field, poly1305_kernel};
use super::{Block, Element};
use crate::backend::feature;

poly1305_kernel!(Avx2, feature::AVX2, "avx2");

type Limbs = [__m256i; 5];

/// As assembly, because the compiler loses track of the intrinsic's 32-bit operands across loop
/// iterations, and then builds a full 64-bit product from three multiplications.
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

impl Avx2 {
    intrinsics! {
        fn low_bits(self, x: __m256i) -> __m256i {
            _mm256_and_si256(x, _mm256_set1_epi64x((1 << 26) - 1))
        }
        fn times_five(self, x: __m256i) -> __m256i { _mm256_add_epi64(x, _mm256_slli_epi64::<2>(x)) }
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
            let first = _mm256_loadu_si256(blocks[..2].as_ptr().cast());
            let second = _mm256_loadu_si256(blocks[2..4].as_ptr().cast());
            let low = _mm256_unpacklo_epi64(first, second);
            let high = _mm256_unpackhi_epi64(first, second);
            [
                self.low_bits(low),
                self.low_bits(_mm256_srli_epi64::<26>(low)),
                self.low_bits(_mm256_or_si256(_mm256_srli_epi64::<52>(low), _mm256_slli_epi64::<12>(high))),
                self.low_bits(_mm256_srli_epi64::<14>(high)),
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
        fn factor(self, limbs: Limbs) -> [Limbs; 2] {
            let mut wrapped = limbs;
            for limb in &mut wrapped {
                *limb = self.times_five(*limb);
            }
            [limbs, wrapped]
        }
        fn start(self, addend: Limbs) -> Limbs { addend }
        fn multiply_add(self, sums: Limbs, limbs: Limbs, factor: &[Limbs; 2]) -> Limbs {
            let mut sums = sums;
            unroll!(i in [0, 1, 2, 3, 4] {
                unroll!(j in [0, 1, 2, 3, 4] {
                    let product = multiply(limbs[i], factor[(i + j) / 5][j]);
                    sums[(i + j) % 5] = _mm256_add_epi64(sums[(i + j) % 5], product);
                });
            });
            sums
        }
        // Two chains of carries run side by side, from limbs 0 and 3.
        fn carry(self, sums: Limbs) -> Limbs {
            let mut limbs = sums;
            unroll!(from in [0, 3, 1, 4, 2, 0, 3] {
                let carry = _mm256_srli_epi64::<26>(limbs[from]);
                let carry = if from == 4 { self.times_five(carry) } else { carry };
                limbs[from] = self.low_bits(limbs[from]);
                limbs[(from + 1) % 5] = _mm256_add_epi64(limbs[(from + 1) % 5], carry);
            });
            limbs
        }
        fn add_lanes(self, limbs: Limbs) -> Element {
            let lanes = core::mem::transmute::<Limbs, [[u64; 4]; 5]>(limbs);
            Element::carried(lanes.map(|limb| limb.iter().sum()))
        }
    }
}
