//! Poly1305 across the lanes of a vector.
//!
//! With n lanes, lane j takes every nth block and runs Horner's rule in `r^n`. A group of vectors
//! shares one carry: `h = h r^(gn) + m1 r^((g-1)n) + ... + mg`. At the end, lane j is multiplied by
//! `r^(n-j)` and the lanes are added.

use super::Block;
use super::element::Element;
use crate::kernel::memory;
use crate::wipe::wipe;

const MAX_LANES: usize = 8;
const MAX_GROUP: usize = 4;

pub(super) trait Field: Copy {
    /// One carried value in each lane.
    type Limbs: Copy;
    /// A multiplier, with its limbs also scaled for wrapping around.
    type Factor: Copy;
    /// A sum of products, not yet carried.
    type Sums: Copy;
    const LANES: usize;
    const GROUP: usize;
    /// Below this many blocks, computing the powers costs more than it saves.
    const WORTHWHILE: usize;

    fn load(self, blocks: &[Block]) -> Self::Limbs;
    /// Puts element i in the lane where `load` puts block i.
    fn gather(self, elements: &[Element]) -> Self::Limbs;
    fn splat(self, element: Element) -> Self::Limbs;
    fn factor(self, limbs: Self::Limbs) -> Self::Factor;
    fn start(self, addend: Self::Limbs) -> Self::Sums;
    fn multiply_add(
        self,
        sums: Self::Sums,
        limbs: Self::Limbs,
        factor: &Self::Factor,
    ) -> Self::Sums;
    fn carry(self, sums: Self::Sums) -> Self::Limbs;
    fn add_lanes(self, limbs: Self::Limbs) -> Element;
}

/// Absorbs whole vectors of blocks, and returns the new state with the blocks that are left.
#[inline(always)]
pub(super) fn absorb<F: Field>(
    isa: F,
    r: Element,
    state: Element,
    blocks: &[Block],
) -> (Element, &[Block]) {
    memory::align_frame();
    // r^n down to r.
    let mut powers = [r; MAX_LANES];
    for exponent in 2..=F::LANES {
        powers[F::LANES - exponent] =
            powers[F::LANES - exponent / 2].times(powers[F::LANES - exponent.div_ceil(2)]);
    }
    let mut steps = [isa.factor(isa.splat(powers[0])); MAX_GROUP];
    let mut step = powers[0];
    for factor in &mut steps[1..F::GROUP] {
        step = step.times(powers[0]);
        *factor = isa.factor(isa.splat(step));
    }

    let (first, rest) = blocks.split_at(F::LANES);
    let mut opening = [Element::default(); MAX_LANES];
    for (element, block) in opening.iter_mut().zip(first) {
        *element = Element::from_block(block);
    }
    opening[0] = opening[0].plus(state);
    let mut lanes = isa.gather(&opening);

    let mut groups = rest.chunks_exact(F::GROUP * F::LANES);
    for group in &mut groups {
        let mut sums = isa.start(isa.load(&group[(F::GROUP - 1) * F::LANES..]));
        unroll!(age in [1, 2, 3] {
            if age < F::GROUP {
                sums = isa.multiply_add(sums, isa.load(&group[(F::GROUP - 1 - age) * F::LANES..]), &steps[age - 1]);
            }
        });
        lanes = isa.carry(isa.multiply_add(sums, lanes, &steps[F::GROUP - 1]));
    }
    let mut vectors = groups.remainder().chunks_exact(F::LANES);
    for vector in &mut vectors {
        lanes = isa.carry(isa.multiply_add(isa.start(isa.load(vector)), lanes, &steps[0]));
    }

    let nothing = isa.start(isa.splat(Element::default()));
    lanes = isa.carry(isa.multiply_add(nothing, lanes, &isa.factor(isa.gather(&powers))));
    wipe(&mut powers);
    wipe(&mut opening);
    (isa.add_lanes(lanes), vectors.remainder())
}

/// Gives a token its `absorb`.
macro_rules! poly1305_kernel {
    ($token:ident, $features:literal) => {
        impl $token {
            /// Returns the new state, and the blocks that are left for scalar code.
            pub(super) fn absorb(
                self,
                r: Element,
                state: Element,
                blocks: &[Block],
            ) -> (Element, &[Block]) {
                #[target_feature(enable = $features)]
                fn entry(
                    isa: $token,
                    r: Element,
                    state: Element,
                    blocks: &[Block],
                ) -> (Element, &[Block]) {
                    super::vector::absorb(isa, r, state, blocks)
                }
                if blocks.len() < Self::WORTHWHILE {
                    return (state, blocks);
                }
                // SAFETY: the token exists only where these features were detected.
                unsafe { entry(self, r, state, blocks) }
            }
        }
    };
}
pub(super) use poly1305_kernel;
