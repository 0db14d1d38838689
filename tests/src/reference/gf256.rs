//! GF(2^8) modulo x^8 + x^4 + x^3 + x^2 + 1, by long multiplication and long division.

/// The product of two elements.
pub fn multiply(a: u8, b: u8) -> u8 {
    let bits = (0..8).filter(|bit| b >> bit & 1 == 1);
    let product = bits.fold(0u16, |sum, bit: u32| sum ^ u16::from(a) << bit);
    let reduce =
        |rest: u16, bit: u32| if rest >> bit & 1 == 1 { rest ^ 0x11d << (bit - 8) } else { rest };
    (8..15).rev().fold(product, reduce) as u8
}

/// Adds `factor` times `source` to `sum`.
pub fn multiply_add(factor: u8, source: &[u8], sum: &mut [u8]) {
    sum.iter_mut().zip(source).for_each(|(sum, &byte)| *sum ^= multiply(factor, byte));
}
