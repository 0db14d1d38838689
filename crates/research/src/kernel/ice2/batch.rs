//! What a kernel is given, and what it does with it.

use crate::block::{Block, wipe};

/// With this many blocks, the next batch's masks are this one's times x^64, which is cheap.
pub(crate) const BATCH: usize = 64;

/// As many blocks as the widest kernel takes at once.
pub(crate) const GROUP: usize = 16;

/// x^128 + x^127 + x^126 + x^121 + 1, without its leading term.
pub(super) const MODULUS: u128 = 0xc2 << 120 | 1;

/// Masks and results for `N` consecutive blocks. `N` is a multiple of [`GROUP`].
#[repr(C, align(64))]
pub(crate) struct Workspace<const N: usize> {
    /// `2^i L`.
    pub keys: [Block; N],
    /// `2^i V`.
    pub whitening: [Block; N],
    pub results: [Block; N],
}

impl<const N: usize> Workspace<N> {
    pub const fn empty() -> Self {
        Self { keys: [[0; 16]; N], whitening: [[0; 16]; N], results: [[0; 16]; N] }
    }

    /// Sets the first `count` masks. Each doubling waits for the last, so the two chains take turns.
    pub fn start(&mut self, l: Block, v: Block, count: usize) {
        let (mut l, mut v) = (u128::from_le_bytes(l), u128::from_le_bytes(v));
        for (key, whitening) in self.keys.iter_mut().zip(&mut self.whitening).take(count) {
            (*key, *whitening) = (l.to_le_bytes(), v.to_le_bytes());
            (l, v) = (double(l), double(v));
        }
    }
}

impl<const N: usize> Drop for Workspace<N> {
    fn drop(&mut self) {
        for part in [&mut self.keys, &mut self.whitening, &mut self.results] {
            wipe(part.as_flattened_mut());
        }
    }
}

/// RFC 8452's `mulX_POLYVAL`.
pub(super) fn double(element: u128) -> u128 {
    // Without the barrier the compiler sees a choice between two values, and may branch on it.
    let carry = core::hint::black_box(((element >> 96) as i32) >> 31);
    element << 1 ^ (i128::from(carry) as u128 & MODULUS)
}

#[derive(Clone, Copy)]
pub(crate) struct Masks<'a> {
    pub keys: &'a [Block],
    pub whitening: &'a [Block],
}

pub(crate) trait Ice2Kernel: Send + Sync + core::panic::RefUnwindSafe {
    /// Writes the first `count` results, and may overwrite the rest of their group.
    fn encrypt(&self, masks: Masks<'_>, input: &Block, results: &mut [Block], count: usize);

    /// Moves consecutive doublings on to the next batch.
    fn advance(&self, masks: &mut [Block; BATCH]);
}
