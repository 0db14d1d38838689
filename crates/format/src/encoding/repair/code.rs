//! The Cauchy code of one column.
//!
//! Sums are taken over whole blocks, which keeps the kernels on aligned vectors. Only the bodies
//! of the results mean anything.

use sivcrypt_core::gf256::{Multiplier, invert, multiply};

/// Rows of parity and data blocks are named by two sets of field elements that share none.
fn row_element(row: usize) -> u8 {
    128 + row as u8
}

/// Adds to each numbered row of parity its share of each numbered data block.
pub fn add_to_parity<'a>(
    multiplier: Multiplier,
    data: impl Iterator<Item = (usize, &'a [u8])>,
    parity: impl Iterator<Item = (usize, &'a mut [u8])>,
) {
    let (numbers, sources): (Vec<_>, Vec<_>) = data.unzip();
    let (rows, mut sums): (Vec<_>, Vec<_>) = parity.unzip();
    let mut matrix = Vec::with_capacity(rows.len() * numbers.len());
    for row in rows {
        matrix.extend(numbers.iter().map(|&number| invert(row_element(row) ^ number as u8)));
    }
    multiplier.multiply_add(&matrix, &sources, &mut sums);
}

/// The matrix that gives the `lost` data blocks from their shares of as many `rows` of parity.
///
/// With `x` for the rows and `y` for the blocks, the inverse of `1 / (x_i + y_j)` has in row `j`
/// and column `i` the entry `weight(x_i) weight(y_j) / (x_i + y_j)`. An element's weight is the
/// product of its sums with the other set, over the product of its sums with the rest of its own.
pub fn solution(rows: &[usize], lost: &[usize]) -> Vec<u8> {
    let xs: Vec<u8> = rows.iter().map(|&row| row_element(row)).collect();
    let ys: Vec<u8> = lost.iter().map(|&number| number as u8).collect();
    let product =
        |a: u8, set: &[u8]| set.iter().filter(|&&b| b != a).fold(1, |p, b| multiply(p, a ^ b));
    let weighted = |own: &[u8], other: &[u8]| -> Vec<(u8, u8)> {
        own.iter().map(|&a| (a, multiply(product(a, other), invert(product(a, own))))).collect()
    };
    let (xs, ys) = (weighted(&xs, &ys), weighted(&ys, &xs));
    let entry = |(x, v): (u8, u8), (y, w): (u8, u8)| multiply(multiply(v, w), invert(x ^ y));
    ys.iter().flat_map(|&y| xs.iter().map(move |&x| entry(x, y))).collect()
}
