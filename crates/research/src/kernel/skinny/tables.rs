//! What each round adds, worked out at compile time. Only the round number indexes the table.

use crate::block::Block;

/// In a shuffle, a byte that becomes zero.
pub(super) const NONE: u8 = 0x80;

const TWEAKEY_PERMUTATION: [usize; 16] = [9, 15, 8, 13, 10, 14, 12, 11, 0, 1, 2, 3, 4, 5, 6, 7];

#[derive(Clone, Copy)]
pub(super) struct Round {
    /// The cells of the original tweakey that have reached the top two rows.
    pub tweakey_cells: Block,
    /// The constants, as the four lowest bit planes.
    pub constants: [Block; 4],
}

pub(super) static ROUNDS: [Round; 56] = {
    let mut rounds = [Round { tweakey_cells: [NONE; 16], constants: [[0; 16]; 4] }; 56];
    let mut constant = 0u8;
    let mut number = 0;
    while number < rounds.len() {
        let round = &mut rounds[number];
        let mut cell = 0;
        while cell < 8 {
            let (mut origin, mut steps) = (cell, 0);
            while steps < number {
                origin = TWEAKEY_PERMUTATION[origin];
                steps += 1;
            }
            round.tweakey_cells[cell] = origin as u8;
            cell += 1;
        }

        constant = (constant << 1 & 0x3f) | ((constant >> 5 ^ constant >> 4 ^ 1) & 1);
        let mut bit = 0;
        while bit < 4 {
            round.constants[bit][0] = 0xff * (constant >> bit & 1);
            round.constants[bit][4] = 0xff * (constant >> (4 + bit) & 1);
            bit += 1;
        }
        round.constants[1][8] = 0xff;
        number += 1;
    }
    rounds
};
