//! POLYVAL with many blocks to one reduction.
//!
//! After n blocks the state is `(S + X1) H^n + X2 H^(n-1) + ... + Xn H`, so with the powers at hand
//! the products are independent, and can be summed before they are reduced.
//!
//! In a long input the lanes stay apart: with b blocks to a vector, every lane of vector i is
//! multiplied by the same `H^(b (8 - i))`. That leaves lane j too high by a factor of `H^j`, just as
//! the block it joins in the next stride. A closing stride with a power for each block then lines
//! the lanes up, and only there are they folded together.

use core::mem::MaybeUninit;

use super::{Lanes, Narrow, POLYNOMIAL, REGISTERS, Single};
use crate::kernel::aes::{HashKey, Hasher, MAX_POWERS};

/// Up to here, one block at a time is quicker than computing powers first.
const SHORT_INPUT: usize = 64;

/// The most strides that share a reduction, a power of two.
const MAX_ROWS: usize = 8;
/// A row of powers pays for itself over about this many strides.
const STRIDES_PER_ROW: usize = 32;

/// A sum of unreduced products, in Karatsuba's three parts.
#[derive(Clone, Copy)]
struct Product<L: Lanes> {
    low: L::Vector,
    middle: L::Vector,
    high: L::Vector,
}

/// A factor, with the XOR of its halves, which Karatsuba needs, in the high half of `halves`.
#[derive(Clone, Copy)]
pub(super) struct Factor<L: Lanes> {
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
            middle: isa.multiply_high(self.halves, other.halves),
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
fn square<S: Single>(isa: S, a: S::Vector) -> S::Vector {
    let (low, high) = (isa.multiply_low(a, a), isa.multiply_high(a, a));
    Product { low, middle: isa.xor(low, high), high }.reduce(isa)
}

#[inline(always)]
pub(super) fn power<S: Single>(isa: S, key: &HashKey, exponent: u64) -> u128 {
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
pub(super) fn expand<L: Lanes>(isa: L, h: Narrow<L>, len: usize, key: &mut HashKey) {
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
fn extend<L: Lanes>(isa: L, factor: Narrow<L>, table: &mut [u8]) {
    let (higher, lower) = table.split_at_mut(table.len() / 2);
    for (higher, lower) in higher.chunks_exact_mut(L::BYTES).zip(lower.chunks_exact(L::BYTES)) {
        isa.store(multiply(isa, isa.load(lower), isa.broadcast(factor)), higher);
    }
}

/// The powers for the vectors of one stride.
type Row<L> = [Factor<L>; REGISTERS];

/// A row for each stride between two reductions, highest first. Zeroing them all beforehand
/// would slow a message of 1 KiB by a tenth.
pub(super) type Powers<L> = [MaybeUninit<Row<L>>; MAX_ROWS];

/// The state of a long hash between strides, with the lanes apart.
pub(super) struct Strides<'a, L: Lanes, const BIG: bool> {
    isa: L,
    key: &'a HashKey,
    rows: &'a [Row<L>],
    /// Those that are left before the next reduction.
    ahead: &'a [Row<L>],
    product: Product<L>,
}

#[inline(always)]
pub(super) fn blank_powers<L: Lanes>() -> Powers<L> {
    [MaybeUninit::uninit(); MAX_ROWS]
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

    /// For exactly `len` bytes, of at least one stride.
    #[inline(always)]
    pub fn new(isa: L, hasher: Hasher<'a>, len: usize, powers: &'a mut Powers<L>) -> Self {
        let (one, strides) = (isa.single(), len / L::STRIDE);
        let rows = &mut powers[..(strides / STRIDES_PER_ROW).next_power_of_two().min(MAX_ROWS)];
        let mut row = [one.zero(); REGISTERS];
        unroll!(index in [0, 1, 2, 3, 4, 5, 6, 7] {
            row[index] = one.load(hasher.key.power(L::BLOCKS * (REGISTERS - index)));
        });
        let one_stride = row[0];
        for (age, place) in rows.iter_mut().rev().enumerate() {
            let mut factors = [Factor::new(isa, isa.zero()); REGISTERS];
            unroll!(index in [0, 1, 2, 3, 4, 5, 6, 7] {
                if age > 0 {
                    row[index] = multiply(one, row[index], one_stride);
                }
                factors[index] = Factor::new(isa, isa.broadcast(row[index]));
            });
            place.write(factors);
        }
        // SAFETY: the loop has written every row, and `MaybeUninit` does not change a layout.
        let rows = unsafe { &*(&raw const *rows as *const [Row<L>]) };
        // The first turn through the rows is the short one, so that the last ends with the input.
        let ahead = &rows[strides.wrapping_neg() & (rows.len() - 1)..];
        let state = Factor::new(isa, isa.widen(one.enter(hasher.state)));
        Self { isa, key: hasher.key, rows, ahead, product: state.times(isa, ahead[0][0]) }
    }

    /// Begins a stride, and gives its powers.
    #[inline(always)]
    pub fn next_row(&mut self) -> &'a Row<L> {
        let isa = self.isa;
        if self.ahead.is_empty() {
            self.ahead = self.rows;
            self.product = Factor::new(isa, self.product.reduce(isa)).times(isa, self.rows[0][0]);
        }
        self.ahead.split_off_first().expect("there is at least one row")
    }

    /// The share of one vector in a stride's product.
    #[inline(always)]
    fn term<const INDEX: usize>(&self, row: &Row<L>, stride: &[u8]) -> Product<L> {
        let isa = self.isa;
        let value = isa.reorder::<BIG>(isa.load(&stride[INDEX * L::BYTES..]));
        let low_halves =
            if BIG { isa.swap_halves(value) } else { isa.load_low_halves::<INDEX>(stride) };
        Factor { value, halves: isa.xor(value, low_halves) }.times(isa, row[INDEX])
    }

    /// Adds vector `index` of a stride.
    #[inline(always)]
    pub fn add_term(&mut self, row: &Row<L>, stride: &[u8], index: usize) {
        let term = match index {
            0 => self.term::<0>(row, stride),
            1 => self.term::<1>(row, stride),
            2 => self.term::<2>(row, stride),
            3 => self.term::<3>(row, stride),
            4 => self.term::<4>(row, stride),
            5 => self.term::<5>(row, stride),
            6 => self.term::<6>(row, stride),
            _ => self.term::<7>(row, stride),
        };
        self.product = self.product.plus(self.isa, term);
        if L::ends_step(index) {
            self.product = self.product.pin(self.isa);
        }
    }

    #[inline(always)]
    pub fn absorb(&mut self, stride: &[u8]) {
        let row = self.next_row();
        unroll!(index in [0, 1, 2, 3, 4, 5, 6, 7] { self.add_term(row, stride, index); });
    }

    #[inline(always)]
    pub fn close(self, stride: &[u8]) -> u128 {
        let state = self.product.reduce(self.isa);
        let state = group::<L, BIG>(self.isa, self.key, state, &stride[..L::STRIDE]);
        self.isa.single().leave(state)
    }
}

/// Hashes at most `key.count` blocks, each with its own power.
#[inline(always)]
fn group<L: Lanes, const BIG: bool>(
    isa: L,
    key: &HashKey,
    mut state: L::Vector,
    data: &[u8],
) -> Narrow<L> {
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
        let mut powers = blank_powers();
        let mut strides = Strides::<L, BIG>::new(isa, hasher, bulk, &mut powers);
        for stride in data[..bulk].chunks_exact(L::STRIDE) {
            strides.absorb(stride);
        }
        hasher.state = strides.close(&data[bulk..]);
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
