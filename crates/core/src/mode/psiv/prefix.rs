//! PSIV's hash key does not depend on the nonce, so constant associated data can be hashed once.

use aead::consts::{U12, U16};
use aead::inout::InOutBuf;
use aead::{AeadCore, AeadInOut, Error, TagPosition};

use super::ChaCha20Poly1305Psiv;
use crate::kernel::poly1305::element::Element;
use crate::mode::{Nonce, Tag};
use crate::wipe::wipe;

/// [`ChaCha20Poly1305Psiv`] for messages whose associated data all start with the same bytes.
///
/// That prefix is hashed once. Each call takes only the rest of the associated data, which may be
/// empty, and gives what the plain cipher gives for the two joined.
///
/// ```
/// use sivcrypt_core::{AeadInOut, ChaCha20Poly1305Psiv, KeyInit, PsivWithPrefix};
///
/// let cipher = ChaCha20Poly1305Psiv::new(&[7; 32].into());
/// let session = PsivWithPrefix::new(&cipher, b"a long, fixed header; ")?;
/// let (nonce, mut data) = ([1; 12].into(), *b"attack at dawn");
/// let tag = session.encrypt_inout_detached(&nonce, b"packet 1", data.as_mut_slice().into())?;
///
/// let whole = b"a long, fixed header; packet 1";
/// cipher.decrypt_inout_detached(&nonce, whole, data.as_mut_slice().into(), &tag)?;
/// assert_eq!(&data, b"attack at dawn");
/// # Ok::<(), sivcrypt_core::Error>(())
/// ```
#[derive(Clone)]
pub struct PsivWithPrefix {
    cipher: ChaCha20Poly1305Psiv,
    /// The hash of the prefix's whole blocks. It would give the hash key away.
    state: Element,
    /// The bytes after those blocks, then zeros.
    tail: [u8; 16],
    len: usize,
}

impl PsivWithPrefix {
    /// Hashes `prefix` under the cipher's key. Fails if it exceeds the limit on associated data.
    pub fn new(cipher: &ChaCha20Poly1305Psiv, prefix: &[u8]) -> Result<Self, Error> {
        ChaCha20Poly1305Psiv::check_lengths(prefix.len(), 0)?;
        let (blocks, rest) = prefix.as_chunks::<16>();
        let mut tail = [0; 16];
        tail[..rest.len()].copy_from_slice(rest);
        let state = cipher.hash.absorb_padded(Element::default(), blocks.as_flattened());
        Ok(Self { cipher: cipher.clone(), state, tail, len: prefix.len() })
    }

    /// The hash's state after all the associated data, and its length.
    fn absorb(&self, mut rest: &[u8], message_len: usize) -> Result<(Element, usize), Error> {
        let len = self.len.checked_add(rest.len()).ok_or(Error)?;
        ChaCha20Poly1305Psiv::check_lengths(len, message_len)?;
        let mut state = self.state;
        if let filled @ 1.. = self.len % 16 {
            let (head, after) = rest.split_at(rest.len().min(16 - filled));
            let mut block = self.tail;
            block[filled..][..head.len()].copy_from_slice(head);
            state = self.cipher.hash.absorb_padded(state, &block);
            rest = after;
        }
        if !rest.is_empty() {
            state = self.cipher.hash.absorb_padded(state, rest);
        }
        Ok((state, len))
    }
}

impl AeadCore for PsivWithPrefix {
    type NonceSize = U12;
    type TagSize = U16;
    const TAG_POSITION: TagPosition = TagPosition::Postfix;
}

// Input is copied to the output first, so that it cannot change between the passes.
impl AeadInOut for PsivWithPrefix {
    fn encrypt_inout_detached(
        &self,
        nonce: &Nonce,
        associated_data: &[u8],
        buffer: InOutBuf<'_, '_, u8>,
    ) -> Result<Tag, Error> {
        let (state, len) = self.absorb(associated_data, buffer.len())?;
        let (data, hash) = (buffer.into_out_with_copied_in(), &self.cipher.hash);
        let state = hash.absorb_lengths(hash.absorb_padded(state, data), len, data.len());
        let tag = self.cipher.tag(&nonce.0, hash.finish(state));
        self.cipher.apply_keystream(&nonce.0, &tag, data);
        Ok(tag.into())
    }

    fn decrypt_inout_detached(
        &self,
        nonce: &Nonce,
        associated_data: &[u8],
        buffer: InOutBuf<'_, '_, u8>,
        tag: &Tag,
    ) -> Result<(), Error> {
        let (state, len) = self.absorb(associated_data, buffer.len())?;
        self.cipher.unseal_after(&nonce.0, state, len, buffer.into_out_with_copied_in(), &tag.0)
    }
}

impl core::fmt::Debug for PsivWithPrefix {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("PsivWithPrefix").finish_non_exhaustive()
    }
}

impl Drop for PsivWithPrefix {
    fn drop(&mut self) {
        wipe(core::slice::from_mut(&mut self.state));
    }
}

impl zeroize::ZeroizeOnDrop for PsivWithPrefix {}
