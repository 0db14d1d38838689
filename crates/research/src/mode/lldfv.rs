//! LLDFV (algorithm 6 of the LLSIV paper), with ΘCB3 as its pNAE.

use super::verify;
use crate::block::{Block, pad, xor, xor_all, xor_into};
use crate::kernel::skinny::Direction::{self, Decrypt, Encrypt};
use crate::kernel::skinny::{BATCH, Batch};
use crate::tweakable::{Domain, MAX_LEN, Tweak, TweakableCipher};
use crate::xor_hash::Part;
use crate::{Backend, Error, Rounds, Skinny, XorHash};

const TAG_TWEAK: Tweak = tweak(Domain::Output, 0);

const fn tweak(domain: Domain, counter: usize) -> Tweak {
    Tweak { domain, counter: counter as u64, wide: [0; 16] }
}

fn key_tweak(associated_hash: Block) -> Tweak {
    Tweak { domain: Domain::OcbKey, counter: 0, wide: associated_hash }
}

#[derive(Clone)]
struct Mode {
    key_cipher: TweakableCipher,
    tag_cipher: TweakableCipher,
    hash: XorHash,
}

impl Mode {
    fn new(key: &[u8], backend: Backend) -> Self {
        let skinny = Skinny::with_backend(Rounds::R40, backend);
        Self {
            key_cipher: TweakableCipher::new(skinny, &key[..16]),
            tag_cipher: TweakableCipher::new(skinny, &key[16..32]),
            hash: XorHash::keyed(skinny, &key[32..]),
        }
    }

    fn seal(&self, _nonce: &[u8; 0], associated: &[u8], data: &mut [u8]) -> [u8; 32] {
        let batch = &mut Batch::default();
        let associated_hash = self.hash.sum(batch, &[(Part::Associated, associated)]);
        let iv = xor(associated_hash, self.hash.sum(batch, &[(Part::Message, data)]));

        // Each call has its own tweakey, so the two keys can share a batch.
        self.tag_cipher.place(batch, 0, TAG_TWEAK, iv);
        self.key_cipher.place(batch, 1, key_tweak(associated_hash), iv);
        let results = self.key_cipher.run(Encrypt, batch, 2);
        let cipher = TweakableCipher::new(self.key_cipher.skinny, &results[1]);

        let mut tag = [0; 32];
        tag[..16].copy_from_slice(&results[0]);
        tag[16..].copy_from_slice(&theta_cb3(&cipher, Encrypt, batch, data));
        tag
    }

    fn open(
        &self,
        _nonce: &[u8; 0],
        associated: &[u8],
        data: &mut [u8],
        tag: &[u8; 32],
    ) -> Result<(), Error> {
        let batch = &mut Batch::default();
        let (halves, _) = tag.as_chunks();
        let iv = self.tag_cipher.run_one(Decrypt, batch, TAG_TWEAK, halves[0]);
        let associated_hash = self.hash.sum(batch, &[(Part::Associated, associated)]);
        let key = self.key_cipher.run_one(Encrypt, batch, key_tweak(associated_hash), iv);
        let cipher = TweakableCipher::new(self.key_cipher.skinny, &key);
        verify(theta_cb3(&cipher, Decrypt, batch, data), halves[1], data)
    }
}

/// Encrypts or decrypts under a key for this message alone, and returns the plaintext's tag.
fn theta_cb3(
    cipher: &TweakableCipher,
    direction: Direction,
    batch: &mut Batch,
    data: &mut [u8],
) -> Block {
    let (blocks, rest) = data.as_chunks_mut::<16>();
    let mut checksum = [0; 16];
    for (number, chunk) in blocks.chunks_mut(BATCH).enumerate() {
        for (slot, block) in chunk.iter().enumerate() {
            cipher.place(batch, slot, tweak(Domain::OcbBlock, number * BATCH + slot + 1), *block);
        }
        let results = cipher.run(direction, batch, chunk.len());
        let plaintext = if direction == Encrypt { &*chunk } else { results };
        checksum = xor(checksum, xor_all(plaintext));
        chunk.copy_from_slice(results);
    }

    let mut tag_domain = Domain::OcbTagFull;
    if !rest.is_empty() {
        let before = pad(rest);
        xor_into(
            rest,
            &[cipher.run_one(Encrypt, batch, tweak(Domain::OcbPad, blocks.len()), [0; 16])],
        );
        checksum = xor(checksum, if direction == Encrypt { before } else { pad(rest) });
        tag_domain = Domain::OcbTagPadded;
    }
    cipher.run_one(Encrypt, batch, tweak(tag_domain, blocks.len()), checksum)
}

cipher! {
    /// LLDFV on 40 rounds of SKINNY: it seals in two passes and opens in one.
    ///
    /// It is deterministic, so its nonce is empty. To hide equal messages, put a nonce in the
    /// associated data.
    Lldfv(Mode),
    key: U56, nonce: U0, tag: U32, max_len: MAX_LEN,
    new: Mode::new,
}
