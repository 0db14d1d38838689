//! Five 26-bit limbs in each 64-bit lane, for vector units that multiply 32 bits by 32.

use crate::kernel::memory::Plain;

/// Operations on vectors of 64-bit lanes.
pub(in crate::kernel) trait Quadwords: Copy {
    type Vector: Plain;
    /// Below this many bytes, a table of weights costs more than it saves.
    const TABLE_WORTHWHILE: usize;

    fn repeat(self, value: u64) -> Self::Vector;
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `bits` is constant after inlining.
    fn shift_left(self, vector: Self::Vector, bits: i32) -> Self::Vector;
    fn shift_right(self, vector: Self::Vector, bits: i32) -> Self::Vector;
    /// The product of the low 32 bits of each.
    fn multiply(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The same as assembly, for operands that live across the iterations of a loop. There the
    /// compiler loses track of their width, and builds a full product from three multiplications.
    fn multiply_limbs(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
}

pub(super) type Limbs<Q> = [<Q as Quadwords>::Vector; 5];

/// A multiplier, and five times it for the products that wrap around.
pub(super) type Factor<Q> = [Limbs<Q>; 2];

#[inline(always)]
pub(super) fn low_bits<Q: Quadwords>(isa: Q, x: Q::Vector) -> Q::Vector {
    isa.and(x, isa.repeat((1 << 26) - 1))
}

#[inline(always)]
fn times_five<Q: Quadwords>(isa: Q, x: Q::Vector) -> Q::Vector {
    isa.add(x, isa.shift_left(x, 2))
}

#[inline(always)]
pub(super) fn factor<Q: Quadwords>(isa: Q, limbs: Limbs<Q>) -> Factor<Q> {
    let mut wrapped = limbs;
    for limb in &mut wrapped {
        *limb = times_five(isa, *limb);
    }
    [limbs, wrapped]
}

#[inline(always)]
pub(super) fn multiply_add<Q: Quadwords>(
    isa: Q,
    mut sums: Limbs<Q>,
    limbs: Limbs<Q>,
    factor: &Factor<Q>,
) -> Limbs<Q> {
    unroll!(i in [0, 1, 2, 3, 4] {
        unroll!(j in [0, 1, 2, 3, 4] {
            let product = isa.multiply_limbs(limbs[i], factor[(i + j) / 5][j]);
            sums[(i + j) % 5] = isa.add(sums[(i + j) % 5], product);
        });
    });
    sums
}

/// Takes sums below `2^64 - 2^41`, and gives limbs below `2^26 + 2^15`. Two chains of carries run
/// side by side, from limbs 0 and 3.
#[inline(always)]
pub(super) fn carry<Q: Quadwords>(isa: Q, mut limbs: Limbs<Q>) -> Limbs<Q> {
    unroll!(from in [0, 3, 1, 4, 2, 0, 3] {
        let carry = isa.shift_right(limbs[from], 26);
        let carry = if from == 4 { times_five(isa, carry) } else { carry };
        limbs[from] = low_bits(isa, limbs[from]);
        limbs[(from + 1) % 5] = isa.add(limbs[(from + 1) % 5], carry);
    });
    limbs
}
