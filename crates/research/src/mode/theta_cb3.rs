//! ΘCB3 without associated data: the pNAE of LLDFV and DFV3.

use aead::Error;

use super::verify::verify;
use crate::block::{Block, pad, xor, xor_all, xor_into};
use crate::kernel::skinny::batch::Direction::{self, Decrypt, Encrypt};
use crate::kernel::skinny::batch::{BATCH, Batch};
use crate::tweakable::{Domain, Tweak, TweakableCipher};

/// A call that needs no result of ΘCB3's, and so can share its last batch.
pub(super) type Passenger<'a> = (&'a TweakableCipher, Tweak, Block);

/// The mode for one message.
pub(super) struct ThetaCb3 {
    cipher: TweakableCipher,
    nonce: Block,
}

impl ThetaCb3 {
    /// Under a key that no other message has.
    pub fn with_own_key(cipher: TweakableCipher) -> Self {
        Self { cipher, nonce: [0; 16] }
    }

    /// The tweak has room for half of the nonce. The other half is added to the key.
    pub fn with_long_nonce(cipher: &TweakableCipher, [first, second]: [Block; 2]) -> Self {
        Self { cipher: cipher.related(first), nonce: second }
    }

    /// Returns the tag, and the passenger's result.
    pub fn seal(
        &self,
        batch: &mut Batch,
        data: &mut [u8],
        passenger: Option<Passenger>,
    ) -> (Block, Option<Block>) {
        let (blocks, rest) = data.as_chunks_mut::<16>();
        let (count, checksum) = (blocks.len(), checksum(blocks, rest));

        // The checksum is known already, so the tag and the mask share a batch with the last blocks.
        let extra_calls = 1 + usize::from(!rest.is_empty()) + usize::from(passenger.is_some());
        let shared = if count % BATCH + extra_calls <= BATCH { count % BATCH } else { 0 };
        let (early, late) = blocks.split_at_mut(count - shared);
        self.transform(Encrypt, batch, early);
        self.place(batch, early.len(), late);
        self.cipher.place(batch, shared, self.tag_tweak(count, rest), checksum);
        if !rest.is_empty() {
            self.cipher.place(batch, shared + 1, self.tweak(Domain::OcbPad, count), [0; 16]);
        }
        if let Some((cipher, tweak, block)) = passenger {
            cipher.place(batch, shared + extra_calls - 1, tweak, block);
        }

        let (results, extra) =
            self.cipher.run(Encrypt, batch, shared + extra_calls).split_at(shared);
        late.copy_from_slice(results);
        xor_into(rest, &extra[1..]);
        (extra[0], passenger.map(|_| extra[extra_calls - 1]))
    }

    pub fn open(&self, batch: &mut Batch, data: &mut [u8], tag: Block) -> Result<(), Error> {
        let (blocks, rest) = data.as_chunks_mut::<16>();
        self.transform(Decrypt, batch, blocks);
        if !rest.is_empty() {
            let tweak = self.tweak(Domain::OcbPad, blocks.len());
            xor_into(rest, &[self.cipher.run_one(Encrypt, batch, tweak, [0; 16])]);
        }
        let tweak = self.tag_tweak(blocks.len(), rest);
        verify(self.cipher.run_one(Encrypt, batch, tweak, checksum(blocks, rest)), tag, data)
    }

    fn tweak(&self, domain: Domain, counter: usize) -> Tweak {
        Tweak { domain, counter: counter as u64, wide: self.nonce }
    }

    fn tag_tweak(&self, count: usize, rest: &[u8]) -> Tweak {
        self.tweak(if rest.is_empty() { Domain::OcbTagFull } else { Domain::OcbTagPadded }, count)
    }

    /// Fills the first slots with blocks that have `before` others in front of them.
    fn place(&self, batch: &mut Batch, before: usize, blocks: &[Block]) {
        for (slot, block) in blocks.iter().enumerate() {
            self.cipher.place(batch, slot, self.tweak(Domain::OcbBlock, before + slot + 1), *block);
        }
    }

    fn transform(&self, direction: Direction, batch: &mut Batch, blocks: &mut [Block]) {
        for (number, chunk) in blocks.chunks_mut(BATCH).enumerate() {
            self.place(batch, number * BATCH, chunk);
            chunk.copy_from_slice(self.cipher.run(direction, batch, chunk.len()));
        }
    }
}

fn checksum(blocks: &[Block], rest: &[u8]) -> Block {
    xor(xor_all(blocks), if rest.is_empty() { [0; 16] } else { pad(rest) })
}
