//! A matrix times a list of byte strings, for any width of vector.

use super::Elements;
use super::field::multiply;

/// The sums that stay in registers while the sources pass by. 5% of repair data has seven.
const MOST_ROWS: usize = 8;

/// The sources that are read side by side, which a prefetcher can still follow.
const MOST_SOURCES: usize = 16;

/// Works on `WIDTH` vectors of each string at a time. All strings have one length.
#[inline(always)]
pub(super) fn multiply_add<E: Elements, const WIDTH: usize>(
    isa: E,
    matrix: &[u8],
    sources: &[&[u8]],
    sums: &mut [&mut [u8]],
) {
    let stride = sources.len();
    for (down, sums) in sums.chunks_mut(MOST_ROWS).enumerate() {
        for (across, sources) in sources.chunks(MOST_SOURCES).enumerate() {
            let corner = &matrix[down * MOST_ROWS * stride + across * MOST_SOURCES..];
            match sums.len() {
                1 => tile::<E, WIDTH, 1>(isa, corner, stride, sources, sums),
                2 => tile::<E, WIDTH, 2>(isa, corner, stride, sources, sums),
                3 => tile::<E, WIDTH, 3>(isa, corner, stride, sources, sums),
                4 => tile::<E, WIDTH, 4>(isa, corner, stride, sources, sums),
                5 => tile::<E, WIDTH, 5>(isa, corner, stride, sources, sums),
                6 => tile::<E, WIDTH, 6>(isa, corner, stride, sources, sums),
                7 => tile::<E, WIDTH, 7>(isa, corner, stride, sources, sums),
                _ => tile::<E, WIDTH, MOST_ROWS>(isa, corner, stride, sources, sums),
            }
        }
    }
}

#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "constant indices keep the arrays in registers")]
fn tile<E: Elements, const WIDTH: usize, const ROWS: usize>(
    isa: E,
    corner: &[u8],
    stride: usize,
    sources: &[&[u8]],
    sums: &mut [&mut [u8]],
) {
    let mut factors = [[isa.factor(0); ROWS]; MOST_SOURCES];
    for column in 0..sources.len() {
        for row in 0..ROWS {
            factors[column][row] = isa.factor(corner[row * stride + column]);
        }
    }
    let (len, step) = (sums[0].len(), WIDTH * E::BYTES);
    let zero = isa.load(&[0; 64]);
    for start in (0..len / step).map(|index| index * step) {
        let mut totals = [[zero; WIDTH]; ROWS];
        for row in 0..ROWS {
            let bytes = &sums[row][start..start + step];
            for lane in 0..WIDTH {
                totals[row][lane] = isa.load(&bytes[lane * E::BYTES..]);
            }
        }
        for (source, factors) in sources.iter().zip(&factors) {
            let bytes = &source[start..start + step];
            for lane in 0..WIDTH {
                let x = isa.operand(isa.load(&bytes[lane * E::BYTES..]));
                for row in 0..ROWS {
                    totals[row][lane] = isa.multiply_add(totals[row][lane], x, &factors[row]);
                }
            }
        }
        for row in 0..ROWS {
            let bytes = &mut sums[row][start..start + step];
            for lane in 0..WIDTH {
                isa.store(totals[row][lane], &mut bytes[lane * E::BYTES..]);
            }
        }
    }
    if len % step != 0 {
        bytewise(corner, stride, sources, sums, len - len % step);
    }
}

#[inline(never)]
fn bytewise(corner: &[u8], stride: usize, sources: &[&[u8]], sums: &mut [&mut [u8]], from: usize) {
    for (sum, factors) in sums.iter_mut().zip(corner.chunks(stride)) {
        for (source, &factor) in sources.iter().zip(factors) {
            for (sum, &byte) in sum[from..].iter_mut().zip(&source[from..]) {
                *sum ^= multiply(byte, factor);
            }
        }
    }
}
