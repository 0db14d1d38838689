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

/// x^128 + x^127 + x^126 + x^121 + 1, without its leading term.
const MODULUS: u128 = 0xc2 << 120 | 1;

/// `2^i L` and `2^i V` for consecutive i.
#[repr(C, align(64))]
pub(crate) struct Masks {
    keys: [Block; BATCH],
    whitening: [Block; BATCH],
}

impl Masks {
    pub const fn empty() -> Self {
        Self { keys: [[0; 16]; BATCH], whitening: [[0; 16]; BATCH] }
    }

    /// Fills the first `count` places, from `l` and `v` themselves.
    pub fn start(&mut self, l: Block, v: Block, count: usize) {
        let (mut l, mut v) = (u128::from_le_bytes(l), u128::from_le_bytes(v));
        for (key, whitening) in self.keys.iter_mut().zip(&mut self.whitening).take(count) {
            (*key, *whitening) = (l.to_le_bytes(), v.to_le_bytes());
            (l, v) = (double(l), double(v));
        }
    }
}

impl Drop for Masks {
    fn drop(&mut self) {
        wipe(self.keys.as_flattened_mut());
        wipe(self.whitening.as_flattened_mut());
    }
}

/// RFC 8452's `mulX_POLYVAL`.
fn double(element: u128) -> u128 {
    // Without the barrier the compiler sees a choice between two values, and may branch on it.
    let carry = core::hint::black_box(((element >> 96) as i32) >> 31);
    element << 1 ^ (i128::from(carry) as u128 & MODULUS)
}

pub(crate) trait Ice2Kernel: Send + Sync + core::panic::RefUnwindSafe {
    /// Writes the first `count` blocks of `output`, and may overwrite the others.
    fn encrypt(&self, masks: &Masks, input: &Block, output: &mut [Block; BATCH], count: usize);

    /// Moves a full set of masks on to the next batch.
    fn advance(&self, masks: &mut Masks);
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
