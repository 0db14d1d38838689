//! What the rounds need from an instruction set.

use crate::block::Block;

/// Operations on vectors of 16-byte lanes.
pub(super) trait Lanes: Copy {
    type Vector: Copy;
    const LANES: usize;

    fn load(self, blocks: &[Block]) -> Self::Vector;
    fn store(self, vector: Self::Vector, blocks: &mut [Block]);
    fn broadcast(self, block: &Block) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn nor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Shifts words of any size, so bits may or may not cross between bytes.
    fn shift_left(self, vector: Self::Vector, bits: i32) -> Self::Vector;
    fn shift_right(self, vector: Self::Vector, bits: i32) -> Self::Vector;
    /// In each lane, cell i of the top two rows becomes cell `cells[i]`, and the rest zero.
    fn pick_top_rows(self, plane: Self::Vector, cells: &Block) -> Self::Vector;
    /// ShiftRows, then MixColumns.
    fn mix(self, plane: Self::Vector) -> Self::Vector;
    fn unmix(self, plane: Self::Vector) -> Self::Vector;
}
