//! Eight lanes of three limbs, of 44, 44 and 42 bits, on AVX-512's 52-bit multiplier.
//!
//! A product that lands on `2^132` wraps around times 20. Each product is kept as its low 52 bits
//! and the rest; twelve of them, a full group, sum to less than `2^56` and `2^46`.

use core::arch::x86_64::*;

use super::Block;
use super::element::Element;
use super::vector::{Field, poly1305_kernel};
use crate::cpu::{Features, feature};
use crate::kernel::memory;

#[derive(Clone, Copy)]
pub(super) struct Ifma(());

poly1305_kernel!(Ifma, "avx512f,avx512ifma");

type Limbs = [__m512i; 3];

const LIMB_MASK: i64 = (1 << 44) - 1;

#[inline(always)]
fn limbs_of(element: Element) -> [i64; 3] {
    let (low, high) = element.split();
    [
        low as i64 & LIMB_MASK,
        (low >> 44) as i64 & LIMB_MASK,
        (low >> 88) as i64 | i64::from(high) << 40,
    ]
}

impl Ifma {
    pub fn detect(features: Features) -> Option<Self> {
        features.has(feature::AVX512 | feature::IFMA).then_some(Self(()))
    }

    intrinsics! {
        fn low_bits(self, x: __m512i) -> __m512i { _mm512_and_si512(x, _mm512_set1_epi64(LIMB_MASK)) }
        fn times_five(self, x: __m512i) -> __m512i { _mm512_add_epi64(x, _mm512_slli_epi64::<2>(x)) }
    }
}

impl Field for Ifma {
    type Limbs = Limbs;
    type Factor = [Limbs; 2];
    type Sums = [Limbs; 2];
    const LANES: usize = 8;
    const GROUP: usize = 4;
    const WORTHWHILE: usize = 40;

    intrinsics! {
        // Unpacking puts the blocks in the order 0, 4, 1, 5, 2, 6, 3, 7.
        fn load(self, blocks: &[Block]) -> Limbs {
            let first = memory::load(blocks.as_flattened());
            let second = memory::load(blocks[4..].as_flattened());
            let low = _mm512_unpacklo_epi64(first, second);
            let high = _mm512_unpackhi_epi64(first, second);
            [
                self.low_bits(low),
                self.low_bits(_mm512_or_si512(_mm512_srli_epi64::<44>(low), _mm512_slli_epi64::<20>(high))),
                _mm512_or_si512(_mm512_srli_epi64::<24>(high), _mm512_set1_epi64(1 << 40)),
            ]
        }
        fn gather(self, elements: &[Element]) -> Limbs {
            let mut lanes = [[0; 8]; 3];
            for (lane, block) in [0, 4, 1, 5, 2, 6, 3, 7].into_iter().enumerate() {
                [lanes[0][lane], lanes[1][lane], lanes[2][lane]] = limbs_of(elements[block]);
            }
            memory::cast(lanes)
        }
        fn splat(self, element: Element) -> Limbs {
            let [a, b, c] = limbs_of(element);
            [_mm512_set1_epi64(a), _mm512_set1_epi64(b), _mm512_set1_epi64(c)]
        }
        fn factor(self, limbs: Limbs) -> [Limbs; 2] {
            let mut wrapped = limbs;
            for limb in &mut wrapped {
                *limb = _mm512_slli_epi64::<2>(self.times_five(*limb));
            }
            [limbs, wrapped]
        }
        fn start(self, addend: Limbs) -> [Limbs; 2] { [addend, [_mm512_setzero_si512(); 3]] }
        fn multiply_add(self, sums: [Limbs; 2], limbs: Limbs, factor: &[Limbs; 2]) -> [Limbs; 2] {
            let [mut low, mut high] = sums;
            unroll!(i in [0, 1, 2] {
                unroll!(j in [0, 1, 2] {
                    let (place, factor) = ((i + j) % 3, factor[(i + j) / 3][j]);
                    low[place] = _mm512_madd52lo_epu64(low[place], limbs[i], factor);
                    high[place] = _mm512_madd52hi_epu64(high[place], limbs[i], factor);
                });
            });
            [low, high]
        }
        // A high part lies 52 bits above its limb: 8 into the next one, or 10 past 2^130.
        fn carry(self, sums: [Limbs; 2]) -> Limbs {
            let [low, high] = sums;
            let middle = _mm512_add_epi64(low[1], _mm512_slli_epi64::<8>(high[0]));
            let top = _mm512_add_epi64(low[2], _mm512_slli_epi64::<8>(high[1]));
            let past = _mm512_add_epi64(_mm512_srli_epi64::<42>(top), _mm512_slli_epi64::<10>(high[2]));
            let bottom = _mm512_add_epi64(low[0], self.times_five(past));
            let top = _mm512_and_si512(top, _mm512_set1_epi64(LIMB_MASK >> 2));
            [
                self.low_bits(bottom),
                _mm512_add_epi64(self.low_bits(middle), _mm512_srli_epi64::<44>(bottom)),
                _mm512_add_epi64(top, _mm512_srli_epi64::<44>(middle)),
            ]
        }
        // The sums have at most 48 bits, and lie at 2^0, 2^(26 + 18) and 2^(78 + 10).
        fn add_lanes(self, limbs: Limbs) -> Element {
            let lanes: [[u64; 8]; 3] = memory::cast(limbs);
            let [bottom, middle, top] = lanes.map(|limb| limb.iter().sum::<u64>());
            Element::carried([bottom, (middle & 0xff) << 18, middle >> 8, top << 10, 0])
        }
    }
}
