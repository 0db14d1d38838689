//! Four ChaCha20 blocks beside sixteen blocks of scalar Poly1305.

use core::arch::x86_64::__m128i;

use super::batches::{Passenger, stitched_kernel};
use crate::cpu::{Features, feature};
use crate::kernel::poly1305::element::Element;
use crate::kernel::poly1305::scalar64::{self, Multiplier, Sum};
use crate::kernel::stitched::StitchedKernel;
use crate::kernel::x86::Ssse3;
use crate::wipe::wipe;

stitched_kernel!(Ssse3, ScalarHash, "ssse3");

/// With AVX2, even two passes are faster.
pub(crate) fn detect(features: Features) -> Option<&'static dyn StitchedKernel> {
    Some(Ssse3::detect(features).filter(|_| !features.has(feature::AVX2))?)
}

/// [`scalar64::absorb_block`] in five parts. `d0` is built in `h0` and `high0`, and `d1` in `low1`
/// and `high1`.
macro_rules! part {
    (add $block:literal) => {
        concat!(
            "add {h0}, [{message} + 16 * ",
            $block,
            "]
        adc {h1}, [{message} + 16 * ",
            $block,
            " + 8]
        adc {h2}, 1
        mov rax, [{r} + 8]
        mul {h0}
        mov {low1}, rax
        mov {high1}, rdx\n"
        )
    };
    (times_r0) => {
        "mov rax, [{r}]
        mul {h0}
        mov {h0}, rax
        mov {high0}, rdx
        mov rax, [{r}]
        mul {h1}
        add {low1}, rax
        adc {high1}, rdx\n"
    };
    (wrapped) => {
        "mov rax, [{r} + 16]
        mul {h1}
        add {h0}, rax
        adc {high0}, rdx
        mov {h1}, [{r} + 16]
        imul {h1}, {h2}\n"
    };
    // With `h2` at most 6, `h1` is below `7.5 2^60` and `high0` below `2.25 2^60`: no carry.
    (sum) => {
        "imul {h2}, [{r}]
        add {h1}, {high0}
        add {h1}, {low1}
        adc {h2}, {high1}\n"
    };
    (reduce) => {
        "mov rax, {h2}
        shr rax, 2
        and {h2}, 3
        lea rax, [rax + 4 * rax]
        add {h0}, rax
        adc {h1}, 0
        adc {h2}, 0\n"
    };
}

#[derive(Default)]
struct ScalarHash {
    r: Multiplier,
    sum: Sum,
}

impl Passenger<Ssse3> for ScalarHash {
    const WORTHWHILE: usize = 512;

    #[inline(always)]
    fn blank(_isa: Ssse3) -> Self {
        Self::default()
    }

    #[inline(always)]
    fn start(&mut self, r: &Element, state: &Element) {
        (self.r, self.sum) = (scalar64::multiplier(r), scalar64::enter(state));
    }

    #[inline(always)]
    fn during_rounds(&mut self, _isa: Ssse3, x: &mut [__m128i; 16], message: &[u8]) {
        // SAFETY: the token proves SSSE3. Each turn reads the three limbs of `r`, and three of the
        // fifteen blocks that `message` is cut to.
        unsafe {
            five_turns!(x in xmm_reg, [
                double_round!(sse:
                    part!(add 0), part!(times_r0), part!(wrapped), part!(sum), part!(reduce),
                    part!(add 1), part!(times_r0), part!(wrapped),
                ),
                double_round!(sse:
                    part!(sum), part!(reduce),
                    part!(add 2), part!(times_r0), part!(wrapped), part!(sum), part!(reduce),
                    "add {message}, 16 * 3",
                ),
            ],
                h0 = inout(reg) self.sum[0],
                h1 = inout(reg) self.sum[1],
                h2 = inout(reg) self.sum[2],
                high0 = out(reg) _,
                low1 = out(reg) _,
                high1 = out(reg) _,
                r = in(reg) self.r.as_ptr(),
                message = inout(reg) message[..16 * 15].as_ptr() => _,
                out("rax") _,
                out("rdx") _,
            )
        }
    }

    #[inline(always)]
    fn after_rounds(&mut self, message: &[u8]) {
        self.sum = scalar64::absorb_block(&self.r, self.sum, &message.as_chunks().0[15]);
    }

    #[inline(always)]
    fn finish(&mut self) -> Element {
        let state = scalar64::leave(self.sum);
        wipe(&mut self.r);
        wipe(&mut self.sum);
        state
    }
}
