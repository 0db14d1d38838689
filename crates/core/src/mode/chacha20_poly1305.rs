//! ChaCha20-Poly1305 (RFC 8439, section 2.8).

use aead::consts::U32;
use aead::{Error, Key};
use zeroize::Zeroizing;

use super::{at_most, verify};
use crate::backend::Backend;
use crate::kernel::chacha::{State, read_words, scalar};
use crate::kernel::dispatch;
use crate::kernel::poly1305::key::Poly1305Key;

/// What the 32-bit counter covers after the block that makes the hash key.
const MAX_MESSAGE: u64 = 64 * u32::MAX as u64;

/// ChaCha20-Poly1305 (RFC 8439). **A nonce must never repeat.**
#[derive(Clone)]
pub struct ChaCha20Poly1305 {
    key: Zeroizing<[u8; 32]>,
    backend: Backend,
}

pub(crate) fn input(key: &[u8; 32], counter: u32, nonce: &[u8; 12]) -> Zeroizing<State> {
    let mut state = Zeroizing::new([0; 16]);
    read_words(&mut state[..4], b"expand 32-byte k");
    read_words(&mut state[4..12], key);
    state[12] = counter;
    read_words(&mut state[13..], nonce);
    state
}

impl ChaCha20Poly1305 {
    /// Like `new`, on the kernels of `backend`.
    pub fn with_backend(key: &Key<Self>, backend: Backend) -> Self {
        Self { key: Zeroizing::new(key.0), backend }
    }

    fn check_lengths(_associated: usize, message: usize) -> Result<(), Error> {
        at_most(message, MAX_MESSAGE)
    }

    fn tag(&self, nonce: &[u8; 12], associated: &[u8], ciphertext: &[u8]) -> [u8; 16] {
        let first_block = Zeroizing::new(scalar::block(&input(&self.key, 0, nonce)));
        Poly1305Key::new(&*first_block, self.backend.features()).aead_hash(associated, ciphertext)
    }

    fn apply_keystream(&self, nonce: &[u8; 12], data: &mut [u8]) {
        dispatch::chacha(self.backend.features())
            .apply_keystream(&input(&self.key, 1, nonce), data);
    }

    fn seal(&self, nonce: &[u8; 12], associated: &[u8], data: &mut [u8]) -> [u8; 16] {
        self.apply_keystream(nonce, data);
        self.tag(nonce, associated, data)
    }

    fn unseal(
        &self,
        nonce: &[u8; 12],
        associated: &[u8],
        data: &mut [u8],
        tag: &[u8; 16],
    ) -> Result<(), Error> {
        let expected = self.tag(nonce, associated, data);
        self.apply_keystream(nonce, data);
        verify(expected, tag, data)
    }
}

impl_aead!(ChaCha20Poly1305, U32);
