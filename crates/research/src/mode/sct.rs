//! SCT-2k on SKINNY, the baseline of the LLSIV paper.

use aead::Error;
use sivcrypt_core::Backend;

use super::cipher::cipher;
use super::verify::verify;
use crate::block::{Block, xor, xor_into};
use crate::kernel::skinny::batch::{BATCH, Batch, Direction};
use crate::skinny::{Rounds, Skinny};
use crate::tweakable::{Domain, MAX_LEN, Tweak, TweakableCipher};
use crate::xor_hash::XorHash;

#[derive(Clone)]
struct Mode {
    cipher: TweakableCipher,
    hash: XorHash,
}

impl Mode {
    fn new(key: &[u8], backend: Backend) -> Self {
        let skinny = Skinny::with_backend(Rounds::R40, backend);
        let (cipher, hash) = key.split_at(16);
        Self { cipher: TweakableCipher::new(skinny, cipher), hash: XorHash::keyed(skinny, hash) }
    }

    fn tag(&self, batch: &mut Batch, nonce: &Block, associated: &[u8], message: &[u8]) -> Block {
        let hash = self.hash.pair(batch, associated, message);
        let tweak = Tweak { domain: Domain::SctTag, counter: 0, wide: *nonce };
        self.cipher.run_one(Direction::Encrypt, batch, tweak, hash)
    }

    fn apply_keystream(&self, batch: &mut Batch, nonce: &Block, tag: &Block, data: &mut [u8]) {
        for (number, chunk) in data.chunks_mut(16 * BATCH).enumerate() {
            let count = chunk.len().div_ceil(16);
            for slot in 0..count {
                let wide = xor(*tag, ((number * BATCH + slot) as u128).to_be_bytes());
                let tweak = Tweak { domain: Domain::SctKeystream, counter: 0, wide };
                self.cipher.place(batch, slot, tweak, *nonce);
            }
            xor_into(chunk, self.cipher.run(Direction::Encrypt, batch, count));
        }
    }

    fn seal(&self, nonce: &Block, associated: &[u8], data: &mut [u8]) -> Block {
        let batch = &mut Batch::default();
        let tag = self.tag(batch, nonce, associated, data);
        self.apply_keystream(batch, nonce, &tag, data);
        tag
    }

    fn open(
        &self,
        nonce: &Block,
        associated: &[u8],
        data: &mut [u8],
        tag: &Block,
    ) -> Result<(), Error> {
        let batch = &mut Batch::default();
        self.apply_keystream(batch, nonce, tag, data);
        verify(self.tag(batch, nonce, associated, data), *tag, data)
    }
}

cipher! {
    /// SCT-2k on 40 rounds of SKINNY: the baseline for [`Llsiv`](crate::Llsiv). Its keystream has to
    /// wait for its tag.
    Sct2k(Mode),
    key: U40, nonce: U16, tag: U16, max_len: MAX_LEN,
    new: Mode::new,
}
