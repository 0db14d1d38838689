//! Four 32-bit limbs and a few top bits: sixteen full multiplications a block, each of which MIPS
//! and Arm add up in the same instruction.

use super::Block;
use super::element::Element;
use crate::kernel::words::Aligned;

/// The top limb is at most `10 * 2^28`.
type Sum = ([u32; 4], u32);

fn limbs(element: Element) -> Sum {
    let (low, high) = element.split();
    (core::array::from_fn(|index| (low >> (32 * index)) as u32), high)
}

/// Adds `words` and `2^128 high`, and wraps the top around: `2^130` is 5.
#[inline(always)]
fn add((mut low, top): Sum, words: [u32; 4], high: u32) -> Sum {
    let mut carry = (top >> 2) + (top & !3);
    unroll!(index in [0, 1, 2, 3] {
        let sum = u64::from(low[index]) + u64::from(words[index]) + u64::from(carry);
        (low[index], carry) = (sum as u32, (sum >> 32) as u32);
    });
    (low, (top & 3) + high + carry)
}

/// `wrapped` is `r 2^128`, limb by limb.
#[cfg(not(mips_assembly))]
#[inline(always)]
fn times((low, top): Sum, r: &[u32; 4], wrapped: &[u32; 4]) -> Sum {
    let (mut product, mut carry) = ([0; 4], 0);
    unroll!(index in [0, 1, 2, 3] {
        // The top is at most 6, so this cannot overflow, with a carry of up to 4.75 * 2^28.
        let mut sum = u64::from(carry + if index == 0 { 0 } else { top * wrapped[index] });
        unroll!(limb in [0, 1, 2, 3] {
            let factor = if limb <= index { r[index - limb] } else { wrapped[4 + index - limb] };
            sum += u64::from(low[limb]) * u64::from(factor);
        });
        (product[index], carry) = (sum as u32, (sum >> 32) as u32);
    });
    (product, top * r[0] + carry)
}

/// The same, since the compiler does not use `maddu`. Rust cannot be told that this overwrites the
/// accumulator, so the caller must multiply nothing else.
#[cfg(mips_assembly)]
#[inline(always)]
fn times(([h0, h1, h2, h3], top): Sum, r: &[u32; 4], wrapped: &[u32; 4]) -> Sum {
    macro_rules! column {
        ($result:ident = $($limb:ident $factor:ident),*) => {concat!(
            $("maddu {", stringify!($limb), "}, {", stringify!($factor), "}\n",)*
            "mflo {", stringify!($result), "}\n mfhi {carry}\n mthi $0\n mtlo {carry}",
        )};
    }
    let (d0, d1, d2, d3, d4);
    // SAFETY: arithmetic on registers alone, with MIPS32's base instructions.
    unsafe {
        core::arch::asm!(
            ".set push",
            ".set noat",
            "multu $0, $0",
            column!(d0 = h0 r0, h1 s3, h2 s2, h3 s1),
            column!(d1 = h0 r1, h1 r0, h2 s3, h3 s2, h4 s1),
            column!(d2 = h0 r2, h1 r1, h2 r0, h3 s3, h4 s2),
            column!(d3 = h0 r3, h1 r2, h2 r1, h3 r0, h4 s3),
            "maddu {h4}, {r0}",
            "mflo {carry}",
            ".set pop",
            h0 = in(reg) h0, h1 = in(reg) h1, h2 = in(reg) h2, h3 = in(reg) h3, h4 = in(reg) top,
            r0 = in(reg) r[0], r1 = in(reg) r[1], r2 = in(reg) r[2], r3 = in(reg) r[3],
            s1 = in(reg) wrapped[1], s2 = in(reg) wrapped[2], s3 = in(reg) wrapped[3],
            d0 = out(reg) d0, d1 = out(reg) d1, d2 = out(reg) d2, d3 = out(reg) d3, carry = out(reg) d4,
            options(pure, nomem, nostack),
        );
    }
    ([d0, d1, d2, d3], d4)
}

#[inline(never)]
fn absorb_aligned(r: &[u32; 4], wrapped: &[u32; 4], mut sum: Sum, blocks: &[[u32; 4]]) -> Sum {
    for &[a, b, c, d] in blocks {
        let words = [u32::from_le(a), u32::from_le(b), u32::from_le(c), u32::from_le(d)];
        sum = times(add(sum, words, 1), r, wrapped);
    }
    sum
}

pub(super) fn absorb(r: Element, state: Element, blocks: &[Block]) -> Element {
    if blocks.is_empty() {
        return state;
    }
    // Clamping makes the upper limbs multiples of 4, so `limb 2^128` is exactly `5 limb / 4`.
    let (r, mut sum) = (limbs(r).0, limbs(state));
    let wrapped = r.map(|limb| limb + (limb >> 2));
    Aligned::read(blocks.as_flattened(), |words| {
        sum = absorb_aligned(&r, &wrapped, sum, words.as_chunks().0);
    });
    let (low, high) = add(sum, [0; 4], 0);
    Element::new(low.iter().rfold(0, |all, &limb| all << 32 | u128::from(limb)), high)
}
