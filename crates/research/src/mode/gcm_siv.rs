//! GCM-SIV of 2015 (construction 3 and section 4 of its paper).

use aead::Error;
use sivcrypt_core::Backend;
use sivcrypt_core::hazmat::{Aes, Convention, PolynomialHash};
use zeroize::Zeroizing;

use super::aes_parts::{aes_128, polynomial_hash};
use super::cipher::cipher;
use super::verify::verify;
use crate::block::{Block, xor};

const MAX_LEN: u64 = (1 << 36) - 16;

#[derive(Clone)]
struct GcmSiv {
    hash: PolynomialHash,
    tag_cipher: Aes,
    stream_cipher: Aes,
    /// The top bit where it keeps tags and counters apart under one key, and otherwise zero.
    separator: u8,
}

impl GcmSiv {
    fn three_keys(key: &[u8], backend: Backend) -> Self {
        Self {
            hash: polynomial_hash(Convention::Gcm, &key[..16], backend),
            tag_cipher: aes_128(&key[16..32], backend),
            stream_cipher: aes_128(&key[32..], backend),
            separator: 0,
        }
    }

    fn two_keys(key: &[u8], backend: Backend) -> Self {
        let cipher = aes_128(&key[16..], backend);
        Self {
            hash: polynomial_hash(Convention::Gcm, &key[..16], backend),
            tag_cipher: cipher.clone(),
            stream_cipher: cipher,
            separator: 0x80,
        }
    }

    fn one_key(key: &[u8], backend: Backend) -> Self {
        // The first two counter blocks are the paper's 0 and 1.
        let mut derived = Zeroizing::new([0; 32]);
        aes_128(key, backend).counter_mode(Convention::Gcm, [0; 16], &mut *derived);
        Self::two_keys(&*derived, backend)
    }

    fn tag(&self, nonce: &[u8], state: Block, associated: usize, message: usize) -> Block {
        let lengths = (associated as u128 * 8) << 64 | (message as u128 * 8);
        let mut padded = [0; 16];
        padded[16 - nonce.len()..].copy_from_slice(nonce);
        let mut input = xor(self.hash.absorb(state, &lengths.to_be_bytes()), padded);
        input[0] &= !self.separator;
        self.tag_cipher.encrypt_block(input)
    }

    fn first_counter(&self, mut tag: Block) -> Block {
        tag[0] |= self.separator;
        tag[12..].fill(0);
        tag
    }

    fn seal(&self, nonce: &[u8], associated: &[u8], data: &mut [u8]) -> Block {
        let state = self.hash.absorb(self.hash.absorb([0; 16], associated), data);
        let tag = self.tag(nonce, state, associated.len(), data.len());
        self.stream_cipher.counter_mode(Convention::Gcm, self.first_counter(tag), data);
        tag
    }

    fn open(
        &self,
        nonce: &[u8],
        associated: &[u8],
        data: &mut [u8],
        tag: &Block,
    ) -> Result<(), Error> {
        let (counter, state) = (self.first_counter(*tag), self.hash.absorb([0; 16], associated));
        let state = self.stream_cipher.counter_mode_then_hash(counter, &self.hash, state, data);
        verify(self.tag(nonce, state, associated.len(), data.len()), *tag, data)
    }
}

cipher! {
    /// GCM-SIV of 2015 with a key each for GHASH, the tag and counter mode.
    GcmSiv3Key(GcmSiv),
    key: U48, nonce: U16, tag: U16, max_len: MAX_LEN,
    new: GcmSiv::three_keys,
}

cipher! {
    /// GCM-SIV of 2015 with one key for GHASH and one for AES-128.
    GcmSiv2Key(GcmSiv),
    key: U32, nonce: U15, tag: U16, max_len: MAX_LEN,
    new: GcmSiv::two_keys,
}

cipher! {
    /// GCM-SIV of 2015 with one key, from which it derives those of [`GcmSiv2Key`].
    GcmSiv1Key(GcmSiv),
    key: U16, nonce: U15, tag: U16, max_len: MAX_LEN,
    new: GcmSiv::one_key,
}
