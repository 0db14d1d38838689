//! SKINNY under a key, with the tweakey laid out as the crate's documentation gives it.

use crate::block::{Block, wipe, xor};
use crate::kernel::skinny::batch::{Batch, Direction};
use crate::skinny::Skinny;

/// Keeps every block's number within the counter's 56 bits.
pub(crate) const MAX_LEN: u64 = 1 << 59;

/// The first byte of the tweakey.
#[derive(Clone, Copy)]
pub(crate) enum Domain {
    /// LLSIV's tag and keystream, and LLDFV's `T`.
    Output = 0,
    AssociatedInner = 1,
    AssociatedFull = 2,
    AssociatedPadded = 3,
    MessageInner = 4,
    MessageFull = 5,
    MessagePadded = 6,
    SctTag = 7,
    SctKeystream = 8,
    OcbKey = 9,
    OcbBlock = 10,
    OcbPad = 11,
    OcbTagFull = 12,
    OcbTagPadded = 13,
    Dfv3Associated = 14,
    Dfv3Tag = 15,
}

#[derive(Clone, Copy)]
pub(crate) struct Tweak {
    pub domain: Domain,
    pub counter: u64,
    /// A nonce or data.
    pub wide: Block,
}

#[derive(Clone)]
pub(crate) struct TweakableCipher {
    pub skinny: Skinny,
    key: Block,
    key_tail: [u8; 8],
}

impl TweakableCipher {
    /// The key has 16 or 24 bytes.
    pub fn new(skinny: Skinny, key: &[u8]) -> Self {
        let mut cipher = Self { skinny, key: [0; 16], key_tail: [0; 8] };
        cipher.key.copy_from_slice(&key[..16]);
        cipher.key_tail[..key.len() - 16].copy_from_slice(&key[16..]);
        cipher
    }

    /// The cipher with `mask` added to the first 16 bytes of its key.
    pub fn related(&self, mask: Block) -> Self {
        Self { skinny: self.skinny, key: xor(self.key, mask), key_tail: self.key_tail }
    }

    /// Prepares one call of a batch.
    #[inline]
    pub fn place(&self, batch: &mut Batch, slot: usize, tweak: Tweak, block: Block) {
        let position = (tweak.domain as u64) << 56 | tweak.counter;
        batch.tk1[slot][..8].copy_from_slice(&position.to_be_bytes());
        batch.tk1[slot][8..].copy_from_slice(&self.key_tail);
        (batch.tk2[slot], batch.tk3[slot], batch.blocks[slot]) = (tweak.wide, self.key, block);
    }

    pub fn run<'a>(&self, direction: Direction, batch: &'a mut Batch, count: usize) -> &'a [Block] {
        self.skinny.run(direction, batch, count);
        &batch.blocks[..count]
    }

    /// A call that can share its batch with no other.
    pub fn run_one(
        &self,
        direction: Direction,
        batch: &mut Batch,
        tweak: Tweak,
        block: Block,
    ) -> Block {
        self.place(batch, 0, tweak, block);
        self.run(direction, batch, 1)[0]
    }
}

impl Drop for TweakableCipher {
    fn drop(&mut self) {
        wipe(&mut self.key);
        wipe(&mut self.key_tail);
    }
}
