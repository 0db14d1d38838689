//! SKINNY-128-384, with the whole tweakey in the caller's hands.

use core::fmt;

use sivcrypt_core::Backend;

use crate::kernel::skinny::batch::{BATCH, Batch, Direction, SkinnyKernel};
use crate::kernel::skinny::select;

/// How many rounds [`Skinny`] runs. The shorter versions only stop early.
///
/// ```
/// use sivcrypt_research::{Rounds, Skinny};
///
/// let (mut full, mut pruned) = ([[0; 16]], [[0; 16]]);
/// Skinny::new(Rounds::R56).encrypt_blocks(&[[7; 48]], &mut full);
/// Skinny::new(Rounds::R25).encrypt_blocks(&[[7; 48]], &mut pruned);
/// assert_ne!(full, pruned);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rounds {
    /// The original cipher.
    R56,
    /// SKINNY-128-384+, as in LLSIV, LLDFV and SCT-2k.
    R40,
    /// The pruned cipher of pLLSIV. It is not meant to be secure outside that mode.
    R25,
}

impl Rounds {
    fn count(self) -> usize {
        match self {
            Self::R56 => 56,
            Self::R40 => 40,
            Self::R25 => 25,
        }
    }
}

/// The tweakable block cipher SKINNY-128-384. It holds no key: each block comes with its own
/// tweakey, which is TK1, TK2 and TK3 in that order.
///
/// The kernels are bitsliced and run 8 to 32 blocks at once, so pass many blocks in one call.
///
/// ```
/// use sivcrypt_research::{Rounds, Skinny};
///
/// let skinny = Skinny::new(Rounds::R56);
/// let tweakeys = [[1; 48], [2; 48]];
/// let mut blocks = [*b"sixteen bytes..."; 2];
/// skinny.encrypt_blocks(&tweakeys, &mut blocks);
/// assert_ne!(blocks[0], blocks[1]);
/// skinny.decrypt_blocks(&tweakeys, &mut blocks);
/// assert_eq!(blocks, [*b"sixteen bytes..."; 2]);
/// ```
#[derive(Clone, Copy)]
pub struct Skinny {
    kernel: &'static dyn SkinnyKernel,
    rounds: Rounds,
}

impl Skinny {
    /// The cipher on the fastest kernel that this CPU can run.
    pub fn new(rounds: Rounds) -> Self {
        Self::with_backend(rounds, Backend::detect())
    }

    /// Like `new`, on the vector instructions that [`Backend::simd`] allows.
    pub fn with_backend(rounds: Rounds, backend: Backend) -> Self {
        Self { kernel: select(backend), rounds }
    }

    /// Encrypts each block under the tweakey at the same index.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn encrypt_blocks(&self, tweakeys: &[[u8; 48]], blocks: &mut [[u8; 16]]) {
        self.run_all(Direction::Encrypt, tweakeys, blocks);
    }

    /// The inverse of [`Skinny::encrypt_blocks`].
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn decrypt_blocks(&self, tweakeys: &[[u8; 48]], blocks: &mut [[u8; 16]]) {
        self.run_all(Direction::Decrypt, tweakeys, blocks);
    }

    pub(crate) fn run(&self, direction: Direction, batch: &mut Batch, count: usize) {
        self.kernel.run(direction, self.rounds.count(), batch, count);
    }

    fn run_all(&self, direction: Direction, tweakeys: &[[u8; 48]], blocks: &mut [[u8; 16]]) {
        assert_eq!(tweakeys.len(), blocks.len(), "each block needs one tweakey");
        let mut batch = Batch::default();
        for (tweakeys, blocks) in tweakeys.chunks(BATCH).zip(blocks.chunks_mut(BATCH)) {
            for (slot, tweakey) in tweakeys.iter().enumerate() {
                let (words, _) = tweakey.as_chunks();
                (batch.tk1[slot], batch.tk2[slot], batch.tk3[slot]) =
                    (words[0], words[1], words[2]);
            }
            batch.blocks[..blocks.len()].copy_from_slice(blocks);
            self.run(direction, &mut batch, blocks.len());
            blocks.copy_from_slice(&batch.blocks[..blocks.len()]);
        }
    }
}

impl fmt::Debug for Skinny {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Skinny").field("rounds", &self.rounds).finish_non_exhaustive()
    }
}
