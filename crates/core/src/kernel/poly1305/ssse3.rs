//! Two lanes of five 26-bit limbs. They beat scalar code only with a table.

use core::arch::x86_64::*;

use super::Block;
use super::element::Element;
use super::limbs::Quadwords;
use super::table::table_kernel;
use crate::kernel::x86::Ssse3;

table_kernel!(Ssse3, "ssse3");

#[target_feature(enable = "sse2")]
#[inline]
fn multiply(mut a: __m128i, b: __m128i) -> __m128i {
    // SAFETY: one SSE2 instruction on registers.
    unsafe {
        core::arch::asm!(
            "pmuludq {}, {}",
            inout(xmm_reg) a, in(xmm_reg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    a
}

impl Quadwords for Ssse3 {
    type Vector = __m128i;
    const TABLE_WORTHWHILE: usize = 3072;

    intrinsics! {
        fn repeat(self, value: u64) -> __m128i { _mm_set1_epi64x(value as i64) }
        fn add(self, a: __m128i, b: __m128i) -> __m128i { _mm_add_epi64(a, b) }
        fn and(self, a: __m128i, b: __m128i) -> __m128i { _mm_and_si128(a, b) }
        fn shift_left(self, x: __m128i, bits: i32) -> __m128i { _mm_sll_epi64(x, _mm_cvtsi32_si128(bits)) }
        fn shift_right(self, x: __m128i, bits: i32) -> __m128i { _mm_srl_epi64(x, _mm_cvtsi32_si128(bits)) }
        fn multiply(self, a: __m128i, b: __m128i) -> __m128i { _mm_mul_epu32(a, b) }
        fn multiply_limbs(self, a: __m128i, b: __m128i) -> __m128i { multiply(a, b) }
    }
}
