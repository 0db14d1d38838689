//! SKINNY-128-384, a cell at a time.
//!
//! It is also the scalar baseline for speed, so it looks the S-box up in a table and allocates nothing.

use std::array::from_fn;
use std::sync::LazyLock;

type Cells = [u8; 16];

const TWEAKEY_PERMUTATION: [usize; 16] = [9, 15, 8, 13, 10, 14, 12, 11, 0, 1, 2, 3, 4, 5, 6, 7];

static S_BOX: LazyLock<[u8; 256]> = LazyLock::new(|| from_fn(|input| s_box(input as u8)));

fn s_box(input: u8) -> u8 {
    let mut x: [u8; 8] = from_fn(|bit| input >> bit & 1);
    for step in 0..4 {
        x[4] ^= 1 ^ (x[7] | x[6]);
        x[0] ^= 1 ^ (x[3] | x[2]);
        let from_the_top =
            if step < 3 { [2, 1, 7, 6, 4, 0, 3, 5] } else { [7, 6, 5, 4, 3, 1, 2, 0] };
        x = from_fn(|bit| x[from_the_top[7 - bit]]);
    }
    (0..8).map(|bit| x[bit] << bit).sum()
}

/// Encrypts one block.
pub fn encrypt(rounds: usize, tweakey: &[u8; 48], mut state: Cells) -> Cells {
    let s_box = &*S_BOX;
    let mut tk: [Cells; 3] = from_fn(|word| from_fn(|cell| tweakey[16 * word + cell]));
    let mut rc = 0u8;
    for _ in 0..rounds {
        // SubCells
        for cell in &mut state {
            *cell = s_box[usize::from(*cell)];
        }

        // AddConstants
        rc = (rc << 1 & 0x3f) | ((rc >> 5 ^ rc >> 4 ^ 1) & 1);
        state[0] ^= rc & 0xf;
        state[4] ^= rc >> 4;
        state[8] ^= 2;

        // AddRoundTweakey
        for word in &mut tk {
            for cell in 0..8 {
                state[cell] ^= word[cell];
            }
            *word = from_fn(|cell| word[TWEAKEY_PERMUTATION[cell]]);
        }
        for x in &mut tk[1][..8] {
            *x = *x << 1 | ((*x >> 7 ^ *x >> 5) & 1);
        }
        for x in &mut tk[2][..8] {
            *x = *x >> 1 | (*x ^ *x >> 6) << 7;
        }

        // ShiftRows
        state = from_fn(|cell| state[cell / 4 * 4 + (cell + 4 - cell / 4) % 4]);

        // MixColumns
        for column in 0..4 {
            let [a, b, c, d] = from_fn(|row| state[4 * row + column]);
            for (row, cell) in [a ^ c ^ d, a, b ^ c, a ^ c].into_iter().enumerate() {
                state[4 * row + column] = cell;
            }
        }
    }
    state
}
