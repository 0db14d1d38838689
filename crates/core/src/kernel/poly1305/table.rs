//! Poly1305 for long inputs, as a dot product with a table.
//!
//! A group of n blocks takes `h` to `h r^n + sum of (block i + 2^128) r^(n-i)`. Word j of block i,
//! of 32 bits, thus has the weight `2^(32 j) r^(n-i)`, and the `2^128`s add up to a constant. With
//! the weights in a table, the message is multiplied as it lies in memory, without being cut into
//! limbs: five products for a vector of words, where Horner's rule has 25 for four times as much.
//!
//! A lane sums 32 products of 32 by a little over 26 bits. With the state's share, below `2^57`,
//! that stays under `2^63 + 2^58`. The lanes are independent, and are added up at the end.

use super::Block;
use super::element::Element;
use super::limbs::{self, Factor, Limbs, Quadwords};
use crate::kernel::memory;
use crate::wipe::{wipe, wipe_with};

/// Vectors of message in a group.
const VECTORS: usize = 16;
const MAX_LANES: usize = 4;

/// For each limb and each vector of a group, the weights of the even words and of the odd ones.
type Weights<V> = [[[V; 2]; VECTORS]; 5];

pub(in crate::kernel) struct TableHash<Q: Quadwords> {
    isa: Q,
    pub weights: Weights<Q::Vector>,
    /// Of the group in hand with the weights.
    pub dot_product: Limbs<Q>,
    /// `r^n`.
    stride: Factor<Q>,
    /// What the `2^128`s of a group come to, in the first lane.
    padding: Limbs<Q>,
    state: Limbs<Q>,
}

impl<Q: Quadwords> TableHash<Q> {
    const BYTES: usize = size_of::<Q::Vector>();
    const LANES: usize = Self::BYTES / 8;
    /// The bytes in a group.
    const GROUP: usize = VECTORS * Self::BYTES;

    /// It is filled in place, by [`Self::start`], so that no move leaves a copy of the table.
    #[inline(always)]
    pub fn blank(isa: Q) -> Self {
        let zero = isa.repeat(0);
        Self {
            isa,
            weights: [[[zero; 2]; VECTORS]; 5],
            dot_product: [zero; 5],
            stride: [[zero; 5]; 2],
            padding: [zero; 5],
            state: [zero; 5],
        }
    }

    #[inline(always)]
    pub fn start(&mut self, r: &Element, state: &Element) {
        let isa = self.isa;
        let two_to_the = |exponent: u32| Element::new(1 << exponent, 0);
        // The last vector's even words: two for each of its one or two blocks.
        let mut last = [r.times(*r), Element::default(), *r, r.times(two_to_the(64))];
        last[1] = last[0].times(two_to_the(64));
        let lanes = &last[MAX_LANES - Self::LANES..];

        let (nothing, mut even) = ([isa.repeat(0); 5], Self::gather(isa, lanes));
        let one_word = limbs::factor(isa, Self::splat(isa, &two_to_the(32)));
        let one_vector = limbs::factor(isa, Self::splat(isa, &lanes[0]));
        for vector in (0..VECTORS).rev() {
            let odd = limbs::carry(isa, limbs::multiply_add(isa, nothing, even, &one_word));
            unroll!(limb in [0, 1, 2, 3, 4] {
                self.weights[limb][vector] = [even[limb], odd[limb]];
            });
            even = limbs::carry(isa, limbs::multiply_add(isa, nothing, even, &one_vector));
        }

        // Each doubling takes `r^k` and `2^128 (r + ... + r^k)` from k to 2k.
        let [mut power, mut padding] = [*r, r.times(Element::new(0, 1))];
        for _ in 0..(Self::GROUP / 16).ilog2() {
            padding = padding.times(power.plus(two_to_the(0)));
            power = power.times(power);
        }
        self.stride = limbs::factor(isa, Self::splat(isa, &power));
        self.padding = Self::gather(isa, &[padding]);
        self.state = Self::gather(isa, &[*state]);
        wipe(&mut last);
    }

    /// An element in each of the first lanes, and zeros in the rest.
    #[inline(always)]
    fn gather(isa: Q, elements: &[Element]) -> Limbs<Q> {
        let mut limbs = [isa.repeat(0); 5];
        unroll!(limb in [0, 1, 2, 3, 4] {
            let mut lanes = [[0; 8]; MAX_LANES];
            for (lane, element) in lanes.iter_mut().zip(elements) {
                *lane = u64::from(element.0[limb]).to_le_bytes();
            }
            limbs[limb] = memory::load(lanes.as_flattened());
        });
        limbs
    }

    #[inline(always)]
    fn splat(isa: Q, element: &Element) -> Limbs<Q> {
        let mut limbs = [isa.repeat(0); 5];
        unroll!(limb in [0, 1, 2, 3, 4] { limbs[limb] = isa.repeat(element.0[limb].into()); });
        limbs
    }

    #[inline(always)]
    fn absorb(&mut self, group: &[u8]) {
        let (isa, mut sums) = (self.isa, [self.isa.repeat(0); 5]);
        for (vector, bytes) in group[..Self::GROUP].chunks_exact(Self::BYTES).enumerate() {
            let even = memory::load(bytes);
            let odd = isa.shift_right(even, 32);
            unroll!(limb in [0, 1, 2, 3, 4] {
                let weights = &self.weights[limb][vector];
                let products = isa.add(isa.multiply(even, weights[0]), isa.multiply(odd, weights[1]));
                sums[limb] = isa.add(sums[limb], products);
            });
        }
        self.dot_product = sums;
        self.advance();
    }

    /// Moves the state past the group whose dot product is in place.
    #[inline(always)]
    pub fn advance(&mut self) {
        let (isa, mut sums) = (self.isa, self.padding);
        unroll!(limb in [0, 1, 2, 3, 4] { sums[limb] = isa.add(sums[limb], self.dot_product[limb]); });
        self.state = limbs::carry(isa, limbs::multiply_add(isa, sums, self.state, &self.stride));
    }

    /// Gives the state, and wipes the table.
    #[inline(always)]
    pub fn finish(&mut self) -> Element {
        let mut totals = [0; 5];
        unroll!(limb in [0, 1, 2, 3, 4] {
            let mut lanes = [[0; 8]; MAX_LANES];
            memory::store(self.state[limb], lanes.as_flattened_mut());
            for lane in lanes {
                totals[limb] += u64::from_le_bytes(lane);
            }
        });
        let zero = self.isa.repeat(0);
        wipe_with(self.weights.as_flattened_mut().as_flattened_mut(), zero);
        wipe_with(self.stride.as_flattened_mut(), zero);
        wipe_with(&mut self.dot_product, zero);
        wipe_with(&mut self.padding, zero);
        wipe_with(&mut self.state, zero);
        Element::carried(totals)
    }
}

/// Absorbs whole groups, and returns the new state with the blocks that are left.
#[inline(always)]
pub(super) fn absorb<'a, Q: Quadwords>(
    isa: Q,
    r: &Element,
    state: Element,
    blocks: &'a [Block],
) -> (Element, &'a [Block]) {
    let mut hash = TableHash::blank(isa);
    hash.start(r, &state);
    let mut groups = blocks.chunks_exact(TableHash::<Q>::GROUP / 16);
    for group in &mut groups {
        hash.absorb(group.as_flattened());
    }
    (hash.finish(), groups.remainder())
}

/// Gives a token its `absorb_by_table`.
macro_rules! table_kernel {
    ($token:ident, $features:literal) => {
        impl $token {
            /// Returns the new state, and the blocks that are left.
            pub(super) fn absorb_by_table<'a>(
                self,
                r: &Element,
                state: Element,
                blocks: &'a [Block],
            ) -> (Element, &'a [Block]) {
                #[target_feature(enable = $features)]
                #[inline(never)]
                fn entry<'a>(
                    isa: $token,
                    r: &Element,
                    state: Element,
                    blocks: &'a [Block],
                ) -> (Element, &'a [Block]) {
                    super::table::absorb(isa, r, state, blocks)
                }
                if size_of_val(blocks) < Self::TABLE_WORTHWHILE {
                    return (state, blocks);
                }
                // SAFETY: the token exists only where these features were detected.
                unsafe { entry(self, r, state, blocks) }
            }
        }
    };
}
pub(super) use table_kernel;
