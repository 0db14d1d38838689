//! Single bytes as elements of GF(2^8), modulo x^8 + x^4 + x^3 + x^2 + 1, and the tables that the
//! kernels multiply with.

/// The product of two elements.
pub const fn multiply(mut a: u8, mut b: u8) -> u8 {
    let mut product = 0;
    while b != 0 {
        product ^= a * (b & 1);
        a = (a << 1) ^ ((a >> 7) * 0x1d);
        b >>= 1;
    }
    product
}

/// The element whose product with `a` is 1. Zero has none, and gives zero.
pub fn invert(a: u8) -> u8 {
    INVERSES[usize::from(a)]
}

/// The powers of 2 are all elements but zero, and 2 x 0x8e = 1.
static INVERSES: [u8; 256] = {
    let (mut table, mut power, mut inverse) = ([0; 256], 1, 1);
    while table[power as usize] == 0 {
        table[power as usize] = inverse;
        (power, inverse) = (multiply(power, 2), multiply(inverse, 0x8e));
    }
    table
};

/// For each factor, its products with the 16 low nibbles and with the 16 high ones.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) static NIBBLE_PRODUCTS: [[[u8; 16]; 2]; 256] = {
    let (mut table, mut index) = ([[[0; 16]; 2]; 256], 0);
    while index < 256 * 16 {
        let (factor, nibble) = (index / 16, index % 16);
        table[factor][0][nibble] = multiply(factor as u8, nibble as u8);
        table[factor][1][nibble] = multiply(factor as u8, (nibble as u8) << 4);
        index += 1;
    }
    table
};

/// For each factor, the bit matrix that multiplies by it, as GF2P8AFFINEQB takes one: byte `7 - i`
/// selects the input bits that make output bit `i`. GF2P8MULB is fixed to another modulus.
#[cfg(target_arch = "x86_64")]
pub(super) static BIT_MATRICES: [u64; 256] = {
    let (mut table, mut index) = ([0; 256], 0);
    while index < 256 * 64 {
        let (factor, output, input) = (index / 64, index / 8 % 8, index % 8);
        let bit = (multiply(factor as u8, 1 << input) >> output) & 1;
        table[factor] |= (bit as u64) << (8 * (7 - output) + input);
        index += 1;
    }
    table
};
