//! Eight ChaCha20 blocks beside one group of the table hash.

use core::arch::x86_64::__m256i;

use super::batches::{Passenger, stitched_kernel};
use crate::cpu::{Features, feature};
use crate::kernel::poly1305::element::Element;
use crate::kernel::poly1305::table::TableHash;
use crate::kernel::stitched::StitchedKernel;
use crate::kernel::x86::Avx2;

stitched_kernel!(Avx2, TableHash<Avx2>, "avx2");

/// The two passes of AVX-512 are faster still.
pub(crate) fn detect(features: Features) -> Option<&'static dyn StitchedKernel> {
    Some(Avx2::detect(features).filter(|_| !features.has(feature::AVX512))?)
}

/// Adds the products of one vector of the message with one limb of its weights. The multiplier
/// ignores the odd words, so a second load brings those down.
macro_rules! products {
    ($vector:literal) => {
        concat!(
            "vmovdqu {t}, [{message} + 32 * ",
            $vector,
            "]
        vpmuludq {t}, {t}, [{weights} + 64 * ",
            $vector,
            "]
        vpaddq {sum}, {sum}, {t}
        vmovshdup {t}, [{message} + 32 * ",
            $vector,
            "]
        vpmuludq {t}, {t}, [{weights} + 64 * ",
            $vector,
            " + 32]
        vpaddq {sum}, {sum}, {t}\n"
        )
    };
}

#[target_feature(enable = "avx2")]
#[inline]
fn rounds(hash: &mut TableHash<Avx2>, x: &mut [__m256i; 16], message: &[u8]) {
    // SAFETY: each turn reads the 16 vectors that `message` is cut to and the weights of one of
    // five limbs, and writes that limb of the dot product.
    unsafe {
        five_turns!(x in ymm_reg, [
            "vpxor {sum}, {sum}, {sum}",
            double_round!(avx:
                products!(0), products!(1), products!(2), products!(3),
                products!(4), products!(5), products!(6), products!(7),
            ),
            double_round!(avx:
                products!(8), products!(9), products!(10), products!(11),
                products!(12), products!(13), products!(14), products!(15),
            ),
            "vmovdqa [{limb}], {sum}",
            "add {limb}, 32",
            "add {weights}, 64 * 16",
        ],
            sum = out(ymm_reg) _,
            message = in(reg) message[..32 * 16].as_ptr(),
            weights = inout(reg) hash.weights.as_ptr() => _,
            limb = inout(reg) hash.dot_product.as_mut_ptr() => _,
        )
    }
}

impl Passenger<Avx2> for TableHash<Avx2> {
    const WORTHWHILE: usize = 8192;

    #[inline(always)]
    fn blank(isa: Avx2) -> Self {
        Self::blank(isa)
    }

    #[inline(always)]
    fn start(&mut self, r: &Element, state: &Element) {
        self.start(r, state);
    }

    #[inline(always)]
    fn during_rounds(&mut self, _isa: Avx2, words: &mut [__m256i; 16], message: &[u8]) {
        // SAFETY: the token proves AVX2.
        unsafe { rounds(self, words, message) }
    }

    #[inline(always)]
    fn after_rounds(&mut self, _message: &[u8]) {
        self.advance();
    }

    #[inline(always)]
    fn finish(&mut self) -> Element {
        self.finish()
    }
}
