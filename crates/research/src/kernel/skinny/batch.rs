//! What a kernel is given, and what it does with it.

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
