//! Two 64-bit limbs and a few top bits: four full multiplications a block.

use super::Block;
use super::element::Element;

/// `r`'s low and high limbs, and the high one times `2^128`.
pub(in crate::kernel) type Multiplier = [u64; 3];

/// The third limb is at most 4.
pub(in crate::kernel) type Sum = [u64; 3];

#[inline(always)]
pub(in crate::kernel) fn multiplier(r: &Element) -> Multiplier {
    let [low, high, _] = enter(r);
    // Clamping makes `high` a multiple of 4, so `high 2^128` is exactly `5 high / 4`.
    [low, high, high + (high >> 2)]
}

#[inline(always)]
pub(in crate::kernel) fn enter(element: &Element) -> Sum {
    let (low, high) = element.split();
    [low as u64, (low >> 64) as u64, high.into()]
}

#[inline(always)]
pub(in crate::kernel) fn leave([h0, h1, h2]: Sum) -> Element {
    Element::new(join(h0, h1), h2 as u32)
}

#[inline(always)]
fn join(low: u64, high: u64) -> u128 {
    u128::from(low) | u128::from(high) << 64
}

#[inline(always)]
pub(in crate::kernel) fn absorb_block(
    &[r0, r1, r1_wrapped]: &Multiplier,
    [h0, h1, h2]: Sum,
    block: &Block,
) -> Sum {
    let product = |a: u64, b: u64| u128::from(a) * u128::from(b);
    let (sum, carry) = join(h0, h1).overflowing_add(u128::from_le_bytes(*block));
    let (h0, h1, h2) = (sum as u64, (sum >> 64) as u64, h2 + 1 + u64::from(carry));
    let d0 = product(h0, r0) + product(h1, r1_wrapped);
    let d1 = product(h0, r1) + product(h1, r0) + u128::from(h2 * r1_wrapped) + (d0 >> 64);
    let d2 = h2 * r0 + (d1 >> 64) as u64;
    let (sum, carry) =
        join(d0 as u64, d1 as u64).overflowing_add(u128::from((d2 >> 2) + (d2 & !3)));
    [sum as u64, (sum >> 64) as u64, (d2 & 3) + u64::from(carry)]
}

pub(super) fn absorb(r: Element, state: Element, blocks: &[Block]) -> Element {
    if blocks.is_empty() {
        return state;
    }
    let r = multiplier(&r);
    leave(blocks.iter().fold(enter(&state), |sum, block| absorb_block(&r, sum, block)))
}
