//! SKINNY-128-384 on many blocks at once, each with its own tweakey.

/// Implements `SkinnyKernel` for a token.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! skinny_kernel {
    ($token:ty, $features:literal) => {
        impl SkinnyKernel for $token {
            fn run(&self, direction: Direction, rounds: usize, batch: &mut Batch, count: usize) {
                #[target_feature(enable = $features)]
                fn entry(isa: $token, to: Direction, rounds: usize, batch: &mut Batch, n: usize) {
                    super::rounds::run(isa, to, rounds, batch, n)
                }
                // SAFETY: the token exists only where these features were detected.
                unsafe { entry(*self, direction, rounds, batch, count) }
            }
        }
    };
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[macro_use]
mod shuffles;

#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod rounds;
mod tables;
#[cfg(target_arch = "x86_64")]
mod x86;

use crate::Backend;
use crate::block::{Block, wipe};

/// As many blocks as the widest kernel takes at once.
pub(crate) const BATCH: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Encrypt,
    Decrypt,
}

/// Blocks, and the three words of each one's tweakey.
#[derive(Default)]
#[repr(C, align(64))]
pub(crate) struct Batch {
    pub blocks: [Block; BATCH],
    pub tk1: [Block; BATCH],
    pub tk2: [Block; BATCH],
    pub tk3: [Block; BATCH],
}

impl Drop for Batch {
    fn drop(&mut self) {
        for part in [&mut self.blocks, &mut self.tk1, &mut self.tk2, &mut self.tk3] {
            wipe(part.as_flattened_mut());
        }
    }
}

pub(crate) trait SkinnyKernel: Send + Sync + core::panic::RefUnwindSafe {
    /// Transforms the first `count` blocks, and may overwrite the others. The tweakeys stay.
    fn run(&self, direction: Direction, rounds: usize, batch: &mut Batch, count: usize);
}

pub(crate) fn select(backend: Backend) -> &'static dyn SkinnyKernel {
    #[cfg(target_arch = "x86_64")]
    if let Some(kernel) = x86::detect(backend) {
        return kernel;
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(kernel) = neon::detect(backend) {
        return kernel;
    }
    let _ = backend;
    &portable::Portable
}

/// Operations on vectors of 16-byte lanes.
trait Lanes: Copy {
    type Vector: Copy;
    const LANES: usize;

    fn load(self, blocks: &[Block]) -> Self::Vector;
    fn store(self, vector: Self::Vector, blocks: &mut [Block]);
    fn broadcast(self, block: &Block) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn nor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Shifts words of any size, so bits may or may not cross between bytes.
    fn shift_left(self, vector: Self::Vector, bits: i32) -> Self::Vector;
    fn shift_right(self, vector: Self::Vector, bits: i32) -> Self::Vector;
    /// In each lane, cell i of the top two rows becomes cell `cells[i]`, and the rest zero.
    fn pick_top_rows(self, plane: Self::Vector, cells: &Block) -> Self::Vector;
    /// ShiftRows, then MixColumns.
    fn mix(self, plane: Self::Vector) -> Self::Vector;
    fn unmix(self, plane: Self::Vector) -> Self::Vector;
}
