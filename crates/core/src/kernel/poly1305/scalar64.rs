//! Two 64-bit limbs and a few top bits: four full multiplications a block.

use super::{Block, Element};

pub(super) fn absorb(r: Element, state: Element, blocks: &[Block]) -> Element {
    if blocks.is_empty() {
        return state;
    }
    let product = |a: u64, b: u64| u128::from(a) * u128::from(b);
    let (r, _) = r.split();
    let (r0, r1) = (r as u64, (r >> 64) as u64);
    // Clamping makes r1 a multiple of 4, so r1 2^128 is exactly 5 r1 / 4.
    let r1_wrapped = r1 + (r1 >> 2);
    let (mut low, high) = state.split();
    let mut high = u64::from(high);
    for block in blocks {
        let (sum, carry) = low.overflowing_add(u128::from_le_bytes(*block));
        let (h0, h1, h2) = (sum as u64, (sum >> 64) as u64, high + 1 + u64::from(carry));
        let d0 = product(h0, r0) + product(h1, r1_wrapped);
        let d1 = product(h0, r1) + product(h1, r0) + u128::from(h2 * r1_wrapped) + (d0 >> 64);
        let d2 = h2 * r0 + (d1 >> 64) as u64;
        let (sum, carry) =
            (u128::from(d0 as u64) | d1 << 64).overflowing_add(u128::from((d2 >> 2) + (d2 & !3)));
        (low, high) = (sum, (d2 & 3) + u64::from(carry));
    }
    Element::new(low, high as u32)
}
