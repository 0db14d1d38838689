//! LLSIV on SKINNY (algorithm 2 of its paper).

use aead::Error;

use super::cipher::cipher;
use super::output::Output;
use super::verify::verify;
use crate::block::Block;
use crate::kernel::skinny::batch::{BATCH, Batch, Direction};
use crate::skinny::{Rounds, Skinny};
use crate::tweakable::{Domain, MAX_LEN, Tweak, TweakableCipher};
use crate::xor_hash::XorHash;

#[derive(Clone)]
struct Mode {
    cipher: TweakableCipher,
    hash: XorHash,
}

fn tweak(counter: u64, nonce: &Block) -> Tweak {
    Tweak { domain: Domain::Output, counter, wide: *nonce }
}

impl Mode {
    fn new(key: &[u8], skinny: Skinny) -> Self {
        let (cipher, hash) = key.split_at(16);
        Self { cipher: TweakableCipher::new(skinny, cipher), hash: XorHash::keyed(skinny, hash) }
    }

    /// The tag shares a batch with the keystream, which is the point of the mode.
    fn expand(&self, batch: &mut Batch, nonce: &Block, iv: Block, output: &mut Output<'_>) {
        while let count @ 1.. = output.calls_left().min(BATCH) {
            for slot in 0..count {
                self.cipher.place(batch, slot, tweak(output.counter + slot as u64, nonce), iv);
            }
            output.take(self.cipher.run(Direction::Encrypt, batch, count));
        }
    }

    fn seal(&self, nonce: &Block, associated: &[u8], data: &mut [u8]) -> Block {
        let batch = &mut Batch::default();
        let iv = self.hash.pair(batch, associated, data);
        let mut output = Output::new(data);
        self.expand(batch, nonce, iv, &mut output);
        output.tag
    }

    fn open(
        &self,
        nonce: &Block,
        associated: &[u8],
        data: &mut [u8],
        tag: &Block,
    ) -> Result<(), Error> {
        let batch = &mut Batch::default();
        let iv = self.cipher.run_one(Direction::Decrypt, batch, tweak(0, nonce), *tag);
        let mut output = Output::new(data);
        // The tag is known already.
        output.take(&[*tag]);
        self.expand(batch, nonce, iv, &mut output);
        verify(self.hash.pair(batch, associated, data), iv, data)
    }
}

cipher! {
    /// LLSIV: SIV whose tag and keystream come from the hash in parallel, on 40 rounds of SKINNY.
    Llsiv(Mode),
    key: U40, nonce: U16, tag: U16, max_len: MAX_LEN,
    new: |key, backend| Mode::new(key, Skinny::with_backend(Rounds::R40, backend)),
}

cipher! {
    /// pLLSIV: [`Llsiv`] pruned to 25 rounds, with lower claims of security.
    ///
    /// It refuses a message or associated data of more than 2^16 blocks, which is 1 MiB. The caller
    /// must keep the total under one key within 2^46 blocks.
    Pllsiv(Mode),
    key: U32, nonce: U16, tag: U16, max_len: 16 << 16,
    new: |key, backend| Mode::new(key, Skinny::with_backend(Rounds::R25, backend)),
}
