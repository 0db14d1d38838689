//! POLYVAL with many blocks to one reduction.
//!
//! After n blocks the state is `(S + X1) H^n + X2 H^(n-1) + ... + Xn H`, so with the powers at hand
//! the products are independent, and can be summed before they are reduced.
//!
//! In a long input the lanes stay apart: with b blocks to a vector, every lane of vector i is
//! multiplied by the same `H^(b (8 - i))`. That leaves lane j too high by a factor of `H^j`, just as
//! the block it joins in the next stride. A closing stride with a power for each block then lines
//! the lanes up, and only there are they folded together.

use super::{Lanes, Narrow, POLYNOMIAL, REGISTERS, Single};
use crate::kernel::aes::{HashKey, Hasher, MAX_POWERS};

/// Up to here, one block at a time is quicker than computing powers first.
const SHORT_INPUT: usize = 64;

/// A sum of unreduced products, in Karatsuba's three parts.
#[derive(Clone, Copy)]
pub(super) struct Product<L: Lanes> {
    low: L::Vector,
    middle: L::Vector,
    high: L::Vector,
}

/// A factor, with the XOR of its halves that Karatsuba needs.
#[derive(Clone, Copy)]
struct Factor<L: Lanes> {
    value: L::Vector,
    halves: L::Vector,
}

impl<L: Lanes> Factor<L> {
    #[inline(always)]
    fn new(isa: L, value: L::Vector) -> Self {
        Self { value, halves: isa.xor(value, isa.swap_halves(value)) }
    }

    #[inline(always)]
    fn times(self, isa: L, other: Self) -> Product<L> {
        Product {
            low: isa.multiply_low(self.value, other.value),
            middle: isa.multiply_low(self.halves, other.halves),
            high: isa.multiply_high(self.value, other.value),
        }
    }
}

impl<L: Lanes> Product<L> {
    #[inline(always)]
    pub fn zero(isa: L) -> Self {
        Self { low: isa.zero(), middle: isa.zero(), high: isa.zero() }
    }

    #[inline(always)]
    pub fn plus(self, isa: L, other: Self) -> Self {
        Self {
            low: isa.xor(self.low, other.low),
            middle: isa.xor(self.middle, other.middle),
            high: isa.xor(self.high, other.high),
        }
    }

    #[inline(always)]
    pub fn pin(self, isa: L) -> Self {
        Self { low: isa.pin(self.low), middle: isa.pin(self.middle), high: isa.pin(self.high) }
    }

    /// Montgomery reduction, 64 bits at a time. It divides by `x^128`, as `dot` requires.
    #[inline(always)]
    pub fn reduce(self, isa: L) -> L::Vector {
        let polynomial = isa.splat(&POLYNOMIAL);
        let middle = isa.xor3(self.middle, self.low, self.high);
        let middle =
            isa.xor3(middle, isa.swap_halves(self.low), isa.multiply_low(self.low, polynomial));
        isa.xor3(self.high, isa.swap_halves(middle), isa.multiply_low(middle, polynomial))
    }
}

#[inline(always)]
pub(super) fn multiply<L: Lanes>(isa: L, a: L::Vector, b: L::Vector) -> L::Vector {
    Factor::new(isa, a).times(isa, Factor::new(isa, b)).reduce(isa)
}

/// The cross terms of a square cancel, which saves the middle product.
#[inline(always)]
fn square(isa: Single, a: Narrow) -> Narrow {
    let (low, high) = (isa.multiply_low(a, a), isa.multiply_high(a, a));
    Product { low, middle: isa.xor(low, high), high }.reduce(isa)
}

#[inline(always)]
pub(super) fn power(isa: Single, key: &HashKey, exponent: u64) -> u128 {
    // The table covers the top bits of the exponent, and as many again at the bottom.
    let table_bits = key.count.ilog2();
    let remaining = (exponent.ilog2() + 1).saturating_sub(table_bits.max(1));
    let low_bits = table_bits.min(remaining);
    let mut result = isa.load(key.power((exponent >> remaining) as usize));
    for bit in (0..remaining).rev() {
        result = square(isa, result);
        if bit >= low_bits && exponent >> bit & 1 == 1 {
            result = multiply(isa, result, isa.load(key.power(1)));
        }
    }
    match exponent as usize & ((1 << low_bits) - 1) {
        0 => isa.leave(result),
        low => isa.leave(multiply(isa, result, isa.load(key.power(low)))),
    }
}

/// Doubles the table until it is large enough: `H^(n + k) = H^n H^k`.
#[inline(always)]
pub(super) fn expand<L: Lanes>(isa: L, h: Narrow, len: usize, key: &mut HashKey) {
    let one = isa.single();
    one.store(h, &mut key.powers[MAX_POWERS - 1]);
    key.count = 1;
    if len <= SHORT_INPUT {
        return;
    }
    let mut highest = h;
    unroll!(count in [1, 2, 4, 8, 16] {
        if count < REGISTERS * L::BLOCKS && 16 * count < len {
            let table = key.powers[MAX_POWERS - 2 * count..MAX_POWERS].as_flattened_mut();
            if count < L::BLOCKS {
                extend(one, highest, table);
            } else {
                extend(isa, highest, table);
            }
            highest = square(one, highest);
            key.count = 2 * count;
        }
    });
    let _ = highest;
}

/// Fills the first half of the table with the second half times `factor`.
#[inline(always)]
fn extend<L: Lanes>(isa: L, factor: Narrow, table: &mut [u8]) {
    let (higher, lower) = table.split_at_mut(table.len() / 2);
    for (higher, lower) in higher.chunks_exact_mut(L::BYTES).zip(lower.chunks_exact(L::BYTES)) {
        isa.store(multiply(isa, isa.load(lower), isa.broadcast(factor)), higher);
    }
}

/// The state of a long hash between strides, with the lanes apart.
pub(super) struct Strides<'a, L: Lanes, const BIG: bool> {
    isa: L,
    key: &'a HashKey,
    powers: [Factor<L>; REGISTERS],
    pub state: L::Vector,
}

impl<'a, L: Lanes, const BIG: bool> Strides<'a, L, BIG> {
    /// How many bytes of an input may go through this type, leaving a closing stride.
    #[inline(always)]
    pub fn capacity(hasher: Hasher, len: usize) -> usize {
        if hasher.key.count == REGISTERS * L::BLOCKS {
            (len / L::STRIDE).saturating_sub(1) * L::STRIDE
        } else {
            0
        }
    }

    #[inline(always)]
    pub fn new(isa: L, hasher: Hasher<'a>) -> Self {
        let mut powers = [Factor::new(isa, isa.zero()); REGISTERS];
        unroll!(index in [0, 1, 2, 3, 4, 5, 6, 7] {
            powers[index] = Factor::new(isa, isa.splat(hasher.key.power(L::BLOCKS * (REGISTERS - index))));
        });
        // Keeps the table in memory of its own, and the frame aligned for it. Left to itself the
        // compiler spills these vectors across cache lines, which can halve the speed.
        core::hint::black_box(&mut powers);
        Self { isa, key: hasher.key, powers, state: isa.widen(isa.single().enter(hasher.state)) }
    }

    /// The share of one vector in a stride's product.
    #[inline(always)]
    pub fn term(&self, stride: &[u8], index: usize) -> Product<L> {
        let isa = self.isa;
        let mut blocks = isa.reorder::<BIG>(isa.load(&stride[index * L::BYTES..]));
        if index == 0 {
            blocks = isa.xor(blocks, self.state);
        }
        Factor::new(isa, blocks).times(isa, self.powers[index])
    }

    #[inline(always)]
    pub fn absorb(&mut self, stride: &[u8]) {
        let mut product = Product::zero(self.isa);
        // The term that waits for the state comes last.
        unroll!(index in [1, 2, 3, 4, 5, 6, 7, 0] {
            product = product.plus(self.isa, self.term(stride, index));
        });
        self.state = product.reduce(self.isa);
    }

    #[inline(always)]
    pub fn close(self, stride: &[u8]) -> Hasher<'a> {
        let state = group::<L, BIG>(self.isa, self.key, self.state, &stride[..L::STRIDE]);
        Hasher { key: self.key, state: self.isa.single().leave(state) }
    }
}

/// Hashes at most `key.count` blocks, each with its own power.
#[inline(always)]
fn group<L: Lanes, const BIG: bool>(
    isa: L,
    key: &HashKey,
    mut state: L::Vector,
    data: &[u8],
) -> Narrow {
    let powers = key.powers[MAX_POWERS - data.len().div_ceil(16)..].as_flattened();
    let mut product = Product::zero(isa);
    for (bytes, powers) in data.chunks(L::BYTES).zip(powers.chunks_exact(L::BYTES)) {
        let blocks = isa.xor(isa.reorder::<BIG>(isa.load_partial(bytes)), state);
        product = product
            .plus(isa, Factor::new(isa, blocks).times(isa, Factor::new(isa, isa.load(powers))));
        state = isa.zero();
    }
    isa.fold(product.reduce(isa))
}

#[inline(always)]
pub(super) fn run<L: Lanes, const BIG: bool>(isa: L, mut hasher: Hasher, mut data: &[u8]) -> u128 {
    let bulk = Strides::<L, BIG>::capacity(hasher, data.len());
    if bulk > 0 {
        let mut strides = Strides::<L, BIG>::new(isa, hasher);
        for stride in data[..bulk].chunks_exact(L::STRIDE) {
            strides.absorb(stride);
        }
        hasher = strides.close(&data[bulk..]);
        data = &data[bulk + L::STRIDE..];
    }
    let one = isa.single();
    let mut state = one.enter(hasher.state);
    if hasher.key.count == 1 || data.len() <= 16 {
        for bytes in data.chunks(16) {
            // The wide kernel may have a masked load.
            let block =
                if bytes.len() == 16 { one.load(bytes) } else { isa.fold(isa.load_partial(bytes)) };
            let block = one.reorder::<BIG>(block);
            state = multiply(one, one.xor(state, block), one.load(hasher.key.power(1)));
        }
    } else {
        for bytes in data.chunks(16 * hasher.key.count) {
            state = group::<L, BIG>(isa, hasher.key, isa.widen(state), bytes);
        }
    }
    one.leave(state)
}
