//! GMAC: GCM with nothing to encrypt.

use core::fmt;
use core::marker::PhantomData;

use aead::array::Array;
use aead::{Error, KeyInit, KeySizeUser};

use super::gcm::{Gcm, GcmKeySize, MAX_HASHED};
use super::{Tag, at_most, verify};
use crate::backend::Backend;
use crate::kernel::aes::Order;

/// GMAC with an AES key of `KeySize` bytes. **An IV must never repeat.**
///
/// ```
/// use sivcrypt_core::aead::consts::U32;
/// use sivcrypt_core::{BlockChange, Gmac, KeyInit};
///
/// let gmac = Gmac::<U32>::new(&[7; 32].into());
/// let mut message = [0; 4096];
/// let tag = gmac.tag(b"first IV", &message)?;
///
/// message[32..48].fill(1);
/// let change = BlockChange::new(message.len(), 2, &[0; 16], &[1; 16])?;
/// let tag = gmac.update(b"first IV", &tag, b"second IV", &change)?;
/// gmac.verify(b"second IV", &message, &tag)?;
/// # Ok::<(), sivcrypt_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Gmac<KeySize> {
    gcm: Gcm,
    size: PhantomData<KeySize>,
}

/// The replacement of one 16-byte block of a message, for [`Gmac::update`].
#[derive(Clone)]
pub struct BlockChange {
    difference: [u8; 16],
    /// The blocks that are hashed from this one on, the block of lengths included.
    distance: u64,
}

impl BlockChange {
    /// Block `index`, from 0, of a message of `message_len` bytes goes from `old` to `new`. It fails
    /// unless both have that block's length: 16 bytes, or fewer for a last, partial block.
    pub fn new(message_len: usize, index: usize, old: &[u8], new: &[u8]) -> Result<Self, Error> {
        at_most(message_len, MAX_HASHED)?;
        let rest = message_len.saturating_sub(index.saturating_mul(16));
        if rest == 0 || old.len() != rest.min(16) || new.len() != old.len() {
            return Err(Error);
        }
        let mut difference = [0; 16];
        for (byte, (old, new)) in difference.iter_mut().zip(old.iter().zip(new)) {
            *byte = old ^ new;
        }
        Ok(Self { difference, distance: rest.div_ceil(16) as u64 + 1 })
    }
}

impl<K: GcmKeySize> Gmac<K> {
    /// Like `new`, on the kernels of `backend`.
    pub fn with_backend(key: &Array<u8, K>, backend: Backend) -> Self {
        Self { gcm: Gcm::new(key, backend), size: PhantomData }
    }

    /// The tag of `message`, under an IV of any length but zero.
    pub fn tag(&self, iv: &[u8], message: &[u8]) -> Result<Tag, Error> {
        at_most(message.len(), MAX_HASHED)?;
        let (mask, _) = self.gcm.start(iv)?;
        let hash = self.gcm.absorb_lengths(self.gcm.hasher(message).state, message.len(), 0);
        Ok(Order::Big.write(mask ^ hash).into())
    }

    /// Checks a tag in constant time.
    pub fn verify(&self, iv: &[u8], message: &[u8], tag: &Tag) -> Result<(), Error> {
        verify(self.tag(iv, message)?.0, tag, &mut [])
    }

    /// The tag after a change, without reading the rest of the message.
    ///
    /// The new tag needs a fresh IV, and this fails if the two are equal: two tags under one IV
    /// give away the hash key. The old tag is not checked, so a wrong one gives a wrong one.
    pub fn update(
        &self,
        old_iv: &[u8],
        old_tag: &Tag,
        new_iv: &[u8],
        change: &BlockChange,
    ) -> Result<Tag, Error> {
        if old_iv == new_iv {
            return Err(Error);
        }
        let masks = self.gcm.start(old_iv)?.0 ^ self.gcm.start(new_iv)?.0;
        let weight = self.gcm.kernel.power(&self.gcm.hash, change.distance);
        let difference = self.gcm.kernel.multiply(Order::Big.read(change.difference), weight);
        Ok(Order::Big.write(Order::Big.read(old_tag.0) ^ masks ^ difference).into())
    }
}

impl<K: GcmKeySize> KeySizeUser for Gmac<K> {
    type KeySize = K;
}

impl<K: GcmKeySize> KeyInit for Gmac<K> {
    fn new(key: &Array<u8, K>) -> Self {
        Self::with_backend(key, Backend::detect())
    }
}

impl<K> fmt::Debug for Gmac<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gmac").finish_non_exhaustive()
    }
}

impl fmt::Debug for BlockChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BlockChange").finish_non_exhaustive()
    }
}

impl<K> zeroize::ZeroizeOnDrop for Gmac<K> {}
