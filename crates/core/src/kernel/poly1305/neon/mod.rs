//! Two lanes of five 26-bit limbs, for the even blocks and the odd.
//!
//! A group of four blocks shares one carry: `lanes = (lanes + first two) r^4 + (last two) r^2`.
//! Limbs stay near `2^27` and `2^26`, and factors near `2^26` or five times that. So the ten
//! products of a limb sum to less than `2^59`, and those of limbs 2 and 4, which have fewer
//! factors of 5, to less than `2^58`: their carries fit 32 bits.

#[cfg(target_arch = "aarch64")]
#[path = "aarch64.rs"]
mod groups;
#[cfg(target_arch = "arm")]
#[path = "armv7.rs"]
mod groups;

use super::Block;
use super::element::Element;
use crate::cpu::{Features, feature};
use crate::wipe::wipe;

/// Below this many blocks, computing the powers costs more than it saves.
const WORTHWHILE: usize = if cfg!(target_arch = "aarch64") { 32 } else { 10 };

/// Limbs 0 to 4 of a power of `r`, then limbs 1 to 4 times 5, for the terms that wrap around.
fn factor(Element(limbs): Element) -> [u32; 9] {
    core::array::from_fn(|index| if index < 5 { limbs[index] } else { 5 * limbs[index - 4] })
}

/// Returns the new state, and the blocks that are left for scalar code.
pub(super) fn absorb(
    features: Features,
    r: Element,
    state: Element,
    blocks: &[Block],
) -> (Element, &[Block]) {
    if !features.has(feature::VECTOR_128) || blocks.len() < WORTHWHILE {
        return (state, blocks);
    }
    let (whole, rest) = blocks.split_at((blocks.len() - 1) / 4 * 4);
    let squared = r.times(r);
    let mut factors = [factor(squared), factor(squared.times(squared))];
    let mut lanes = Element::carried(state.0.map(u64::from)).0.map(|limb| [limb, 0]);
    // SAFETY: NEON was detected.
    unsafe { groups::absorb(&mut lanes, &factors, whole.as_chunks().0) };

    // The odd lane is too high by a factor of r, so it joins after one more block.
    let [even, odd] = [0, 1].map(|lane| Element(lanes.map(|limb| limb[lane])));
    wipe(&mut factors);
    wipe(&mut lanes);
    let joined = even.plus(Element::from_block(&rest[0])).times(r).plus(odd);
    (Element::carried(joined.0.map(u64::from)), &rest[1..])
}
