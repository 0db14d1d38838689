//! LLSIV on POLYVAL and ICE2 over AES-128 (section 4.2 of its paper).

use aead::Error;
use aes::Aes128Dec;
use aes::cipher::{BlockCipherDecrypt, KeyInit};
use sivcrypt_core::Backend;
use sivcrypt_core::hazmat::{Aes, Convention, PolynomialHash};
use zeroize::Zeroizing;

use super::aes_parts::{aes_128, polynomial_hash};
use super::cipher::cipher;
use super::output::Output;
use super::verify::verify;
use crate::block::{Block, xor};
use crate::kernel::ice2;
use crate::kernel::ice2::batch::{BATCH, GROUP, Ice2Kernel, Masks, Workspace};

#[derive(Clone)]
struct Mode {
    kernel: &'static dyn Ice2Kernel,
    /// Under `K`.
    l_cipher: Aes,
    /// Under `K + 1`.
    v_cipher: Aes,
    hash: PolynomialHash,
}

impl Mode {
    fn new(key: &[u8], backend: Backend) -> Self {
        let mut flipped = Zeroizing::new([0; 16]);
        flipped.copy_from_slice(&key[..16]);
        flipped[0] ^= 1;
        Self {
            kernel: ice2::select(backend),
            l_cipher: aes_128(&key[..16], backend),
            v_cipher: aes_128(&*flipped, backend),
            hash: polynomial_hash(Convention::GcmSiv, &key[16..], backend),
        }
    }

    /// `L` and `V`.
    fn derive(&self, nonce: &Block) -> (Block, Block) {
        let l = self.l_cipher.encrypt_block(*nonce);
        (l, self.v_cipher.encrypt_block(l))
    }

    fn hash(&self, associated: &[u8], message: &[u8]) -> Block {
        let lengths = (associated.len() as u128 * 8) | (message.len() as u128 * 8) << 64;
        let state = self.hash.absorb(self.hash.absorb([0; 16], associated), message);
        self.hash.absorb(state, &lengths.to_le_bytes())
    }

    /// Applies the keystream, and returns the tag.
    fn expand(&self, secrets: (Block, Block), iv: &Block, data: &mut [u8]) -> Block {
        let mut output = Output::new(data);
        if output.calls_left() <= GROUP {
            // Clearing a whole batch would take a good part of a short message's time.
            self.first_batch(&mut Workspace::<GROUP>::empty(), secrets, iv, &mut output);
        } else {
            let space = &mut Workspace::<BATCH>::empty();
            self.first_batch(space, secrets, iv, &mut output);
            while output.calls_left() > 0 {
                self.kernel.advance(&mut space.keys);
                self.kernel.advance(&mut space.whitening);
                self.batch(space, iv, &mut output);
            }
        }
        output.tag
    }

    fn first_batch<const N: usize>(
        &self,
        space: &mut Workspace<N>,
        (l, v): (Block, Block),
        iv: &Block,
        output: &mut Output<'_>,
    ) {
        space.start(l, v, output.calls_left());
        self.batch(space, iv, output);
    }

    fn batch<const N: usize>(&self, space: &mut Workspace<N>, iv: &Block, output: &mut Output<'_>) {
        let count = output.calls_left().min(N);
        let masks = Masks { keys: &space.keys, whitening: &space.whitening };
        self.kernel.encrypt(masks, iv, &mut space.results, count);
        output.take(&space.results[..count]);
    }

    fn seal(&self, nonce: &Block, associated: &[u8], data: &mut [u8]) -> Block {
        self.expand(self.derive(nonce), &self.hash(associated, data), data)
    }

    fn open(
        &self,
        nonce: &Block,
        associated: &[u8],
        data: &mut [u8],
        tag: &Block,
    ) -> Result<(), Error> {
        let (l, v) = self.derive(nonce);
        // The kernels only encrypt, and this is the one inverse call of a message.
        let mut block = xor(*tag, v);
        Aes128Dec::new((&l).into()).decrypt_block((&mut block).into());
        let iv = xor(block, v);
        self.expand((l, v), &iv, data);
        verify(self.hash(associated, data), iv, data)
    }
}

cipher! {
    /// LLSIV-PolyVal-ICE2: LLSIV on the primitives of AES-GCM-SIV. Each block has its own AES-128
    /// key, so it relies on AES resisting related keys.
    LlsivPolyvalIce2(Mode),
    key: U32, nonce: U16, tag: U16, max_len: (1 << 38) - 1,
    new: Mode::new,
}
