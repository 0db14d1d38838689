//! What the instruction sets with a byte shuffle share: their entry, and the steps that move cells.
//! Every order is public.

use super::tables::NONE;
use crate::block::Block;

/// Implements `SkinnyKernel` for a token.
macro_rules! skinny_kernel {
    ($token:ty, $features:literal) => {
        impl SkinnyKernel for $token {
            fn run(&self, direction: Direction, rounds: usize, batch: &mut Batch, count: usize) {
                #[target_feature(enable = $features)]
                fn entry(isa: $token, to: Direction, rounds: usize, batch: &mut Batch, n: usize) {
                    super::rounds::run(isa, to, rounds, batch, n)
                }
                // SAFETY: the token exists only where these features were detected.
                unsafe { entry(*self, direction, rounds, batch, count) }
            }
        }
    };
}
pub(super) use skinny_kernel;

/// Defines those methods of `Lanes` from the token's `shuffle(vector, order)`, which in each lane
/// gives byte i the value of byte `order[i]`, or zero for [`NONE`].
macro_rules! moves_by_shuffling {
    () => {
        #[inline(always)]
        fn pick_top_rows(self, plane: Self::Vector, cells: &Block) -> Self::Vector {
            self.shuffle(plane, cells)
        }

        moves_by_shuffling!(mix, MIX);
        moves_by_shuffling!(unmix, UNMIX);
    };
    ($name:ident, $orders:ident) => {
        #[inline(always)]
        fn $name(self, plane: Self::Vector) -> Self::Vector {
            let [a, b, c] = &super::shuffles::$orders;
            let sum = self.xor(self.shuffle(plane, a), self.shuffle(plane, b));
            self.xor(sum, self.shuffle(plane, c))
        }
    };
}
pub(super) use moves_by_shuffling;

/// Rows (a, b, c, d) are rotated, and then become (a^c^d, a, b^c, a^c).
pub(super) const MIX: [Block; 3] = [
    shift_then_pick([0, 0, 1, 0]),
    shift_then_pick([2, NONE, 2, 2]),
    shift_then_pick([3, NONE, NONE, NONE]),
];

/// Rows (a, b, c, d) become (b, b^c^d, b^d, a^d), and are then rotated back.
pub(super) const UNMIX: [Block; 3] = [
    pick_then_unshift([1, 1, 1, 0]),
    pick_then_unshift([NONE, 3, 3, 3]),
    pick_then_unshift([NONE, 2, NONE, NONE]),
];

const fn shift_then_pick(rows: [u8; 4]) -> Block {
    let mut order = [NONE; 16];
    let mut cell = 0;
    while cell < 16 {
        let source = rows[cell / 4];
        if source != NONE {
            order[cell] = 4 * source + (cell as u8 + 4 - source) % 4;
        }
        cell += 1;
    }
    order
}

const fn pick_then_unshift(rows: [u8; 4]) -> Block {
    let mut order = [NONE; 16];
    let mut cell = 0;
    while cell < 16 {
        let source = rows[cell / 4];
        if source != NONE {
            order[cell] = 4 * source + (cell + cell / 4) as u8 % 4;
        }
        cell += 1;
    }
    order
}
