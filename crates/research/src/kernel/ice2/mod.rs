//! The bulk step of ICE2: block i is `2^i V + AES-128(2^i L, 2^i V + input)`, so every block has its
//! own AES key. The field is POLYVAL's.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[macro_use]
mod hardware;

#[cfg(target_arch = "aarch64")]
mod armv8;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

use crate::Backend;
use crate::block::{Block, wipe};

/// With this many blocks, the next batch's masks are this one's times x^64, which is cheap.
pub(crate) const BATCH: usize = 64;

/// As many blocks as the widest kernel takes at once.
pub(crate) const GROUP: usize = 16;

/// x^128 + x^127 + x^126 + x^121 + 1, without its leading term.
const MODULUS: u128 = 0xc2 << 120 | 1;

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
}

impl<const N: usize> Drop for Workspace<N> {
    fn drop(&mut self) {
        for part in [&mut self.keys, &mut self.whitening, &mut self.results] {
            wipe(part.as_flattened_mut());
        }
    }
}

/// Fills `masks` with `first`, then its double, and so on.
pub(crate) fn fill_doubling(masks: &mut [Block], first: Block) {
    let mut element = u128::from_le_bytes(first);
    for mask in masks {
        *mask = element.to_le_bytes();
        element = double(element);
    }
}

/// RFC 8452's `mulX_POLYVAL`.
fn double(element: u128) -> u128 {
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

pub(crate) fn select(backend: Backend) -> &'static dyn Ice2Kernel {
    #[cfg(target_arch = "x86_64")]
    if let Some(kernel) = x86::detect(backend) {
        return kernel;
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(kernel) = armv8::detect(backend) {
        return kernel;
    }
    let _ = backend;
    &portable::Portable
}
