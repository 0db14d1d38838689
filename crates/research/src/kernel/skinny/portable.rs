//! Eight blocks at a time on any CPU, with a 32-bit word for each row of a plane.

use super::batch::{Batch, Direction, SkinnyKernel};
use super::lanes::Lanes;
use super::rounds;
use crate::block::Block;
use crate::kernel::macros::unroll;

#[derive(Clone, Copy)]
pub(super) struct Portable;

type Rows = [u32; 4];

impl SkinnyKernel for Portable {
    fn run(&self, direction: Direction, rounds: usize, batch: &mut Batch, count: usize) {
        rounds::run(*self, direction, rounds, batch, count)
    }
}

#[inline(always)]
fn bytes([a, b, c, d]: Rows) -> Block {
    (u128::from(a) | u128::from(b) << 32 | u128::from(c) << 64 | u128::from(d) << 96).to_le_bytes()
}

#[inline(always)]
fn by_row(a: Rows, b: Rows, operation: impl Fn(u32, u32) -> u32) -> Rows {
    [operation(a[0], b[0]), operation(a[1], b[1]), operation(a[2], b[2]), operation(a[3], b[3])]
}

impl Lanes for Portable {
    type Vector = Rows;
    const LANES: usize = 1;

    #[inline(always)]
    fn load(self, blocks: &[Block]) -> Rows {
        self.broadcast(&blocks[0])
    }

    #[inline(always)]
    fn store(self, rows: Rows, blocks: &mut [Block]) {
        blocks[0] = bytes(rows);
    }

    #[inline(always)]
    fn broadcast(self, block: &Block) -> Rows {
        let whole = u128::from_le_bytes(*block);
        [whole as u32, (whole >> 32) as u32, (whole >> 64) as u32, (whole >> 96) as u32]
    }

    #[inline(always)]
    fn xor(self, a: Rows, b: Rows) -> Rows {
        by_row(a, b, |a, b| a ^ b)
    }

    #[inline(always)]
    fn and(self, a: Rows, b: Rows) -> Rows {
        by_row(a, b, |a, b| a & b)
    }

    #[inline(always)]
    fn nor(self, a: Rows, b: Rows) -> Rows {
        by_row(a, b, |a, b| !(a | b))
    }

    #[inline(always)]
    fn shift_left(self, rows: Rows, bits: i32) -> Rows {
        by_row(rows, [bits as u32; 4], |row, bits| row << bits)
    }

    #[inline(always)]
    fn shift_right(self, rows: Rows, bits: i32) -> Rows {
        by_row(rows, [bits as u32; 4], |row, bits| row >> bits)
    }

    #[inline(always)]
    fn pick_top_rows(self, rows: Rows, cells: &Block) -> Rows {
        let source = bytes(rows);
        let mut picked = [0; 4];
        unroll!(cell in [0, 1, 2, 3, 4, 5, 6, 7] {
            picked[cell / 4] |= u32::from(source[usize::from(cells[cell] % 16)]) << (cell % 4 * 8);
        });
        picked
    }

    #[inline(always)]
    fn mix(self, [a, b, c, d]: Rows) -> Rows {
        let (b, c, d) = (b.rotate_left(8), c.rotate_left(16), d.rotate_left(24));
        [a ^ c ^ d, a, b ^ c, a ^ c]
    }

    #[inline(always)]
    fn unmix(self, [a, b, c, d]: Rows) -> Rows {
        [b, (b ^ c ^ d).rotate_right(8), (b ^ d).rotate_right(16), (a ^ d).rotate_right(24)]
    }
}
