//! AES-GCM (NIST SP 800-38D), with GHASH computed through POLYVAL.

use core::fmt;
use core::marker::PhantomData;

use aead::array::{Array, ArraySize};
use aead::consts::{U4, U8, U12, U13, U14, U15, U16, U24, U32};
use aead::inout::InOutBuf;
use aead::{AeadCore, AeadInOut, Error, KeyInit, KeySizeUser, TagPosition};

use super::{at_most, verify};
use crate::backend::Backend;
use crate::kernel::aes::{self, AesKernel, AesKey, Block, HashKey, Hasher, Keystream, Order};
use crate::kernel::dispatch;
use crate::segment::sealed::Sealed;

/// Section 5.2.1.1, in bytes.
const MAX_MESSAGE: u64 = (1 << 36) - 32;
pub(super) const MAX_HASHED: u64 = (1 << 61) - 1;

/// An AES key size: 16, 24 or 32 bytes.
pub trait GcmKeySize: ArraySize + Sealed {}

/// A tag size that the standard allows: 12 to 16 bytes, or for special uses 8 or 4.
///
/// With 8 bytes, a message and its associated data together may hold 2^25 bytes; with 4, 2^10.
/// Appendix C of the standard also limits the openings under one key, which the caller must count.
pub trait GcmTagSize: ArraySize + Sealed {}

macro_rules! sizes {
    ($marker:ident: $($size:ty),*) => { $(impl $marker for $size {})* };
}
sizes!(Sealed: U4, U8, U12, U13, U14, U15, U16, U24, U32);
sizes!(GcmKeySize: U16, U24, U32);
sizes!(GcmTagSize: U4, U8, U12, U13, U14, U15, U16);

/// AES-128-GCM with a 12-byte nonce and a 16-byte tag.
pub type Aes128Gcm = AesGcm<U16>;
/// AES-192-GCM with a 12-byte nonce and a 16-byte tag.
pub type Aes192Gcm = AesGcm<U24>;
/// AES-256-GCM with a 12-byte nonce and a 16-byte tag.
pub type Aes256Gcm = AesGcm<U32>;

/// AES-GCM with sizes in bytes for the key, the nonce and the tag. **A nonce must never repeat.**
///
/// ```
/// use sivcrypt_core::aead::consts::{U12, U32};
/// use sivcrypt_core::{AesGcm, KeyInit};
///
/// let cipher = AesGcm::<U32, U12, U12>::new(&[7; 32].into());
/// let mut message = *b"hello";
/// let tag = cipher.encrypt_with_iv(b"an IV of any length", b"", &mut message)?;
/// assert_eq!(tag.len(), 12);
/// cipher.decrypt_with_iv(b"an IV of any length", b"", &mut message, &tag)?;
/// assert_eq!(&message, b"hello");
/// # Ok::<(), sivcrypt_core::Error>(())
/// ```
#[derive(Clone)]
pub struct AesGcm<KeySize, NonceSize = U12, TagSize = U16> {
    gcm: Gcm,
    sizes: PhantomData<(KeySize, NonceSize, TagSize)>,
}

/// The keys, and the steps that GCM and GMAC share.
#[derive(Clone)]
pub(super) struct Gcm {
    pub kernel: &'static dyn AesKernel,
    cipher: AesKey,
    pub hash: HashKey,
}

impl Gcm {
    pub fn new(key: &[u8], backend: Backend) -> Self {
        let kernel = dispatch::aes(backend.features());
        let mut gcm = Self { kernel, cipher: AesKey::default(), hash: HashKey::default() };
        kernel.expand_key(key, &mut gcm.cipher);
        let h = aes::ghash_key(kernel.encrypt_block(&gcm.cipher, [0; 16]));
        kernel.expand_hash_key(h, usize::MAX, &mut gcm.hash);
        gcm
    }

    /// The state after `data`, from zero.
    pub fn hasher(&self, data: &[u8]) -> Hasher<'_> {
        let empty = Hasher { key: &self.hash, state: 0 };
        if data.is_empty() {
            empty
        } else {
            Hasher { state: self.kernel.hash(Order::Big, empty, data), ..empty }
        }
    }

    pub fn absorb_lengths(&self, state: u128, associated: usize, message: usize) -> u128 {
        let lengths = (associated as u128 * 8) << 64 | (message as u128 * 8);
        self.kernel.multiply(state ^ lengths, self.hash.first_power())
    }

    /// The block that masks the tag, and the keystream that follows it (section 7.1, step 2).
    pub fn start(&self, iv: &[u8]) -> Result<(u128, Keystream<'_>), Error> {
        at_most(iv.len(), MAX_HASHED)?;
        let first = match iv.len() {
            0 => return Err(Error),
            12 => {
                let mut block = 1u128.to_be_bytes();
                block[..12].copy_from_slice(iv);
                Order::Big.read(block)
            }
            len => self.absorb_lengths(self.hasher(iv).state, 0, len),
        };
        let mask = self.kernel.encrypt_block(&self.cipher, Order::Big.write(first));
        Ok((
            Order::Big.read(mask),
            Keystream { key: &self.cipher, counter: aes::advance(first, 1) },
        ))
    }

    fn seal(&self, iv: &[u8], associated: &[u8], data: &mut [u8]) -> Result<Block, Error> {
        let (mask, keystream) = self.start(iv)?;
        let state = self.kernel.counter_mode_then_hash(
            Order::Big,
            keystream,
            self.hasher(associated),
            data,
        );
        Ok(Order::Big.write(mask ^ self.absorb_lengths(state, associated.len(), data.len())))
    }

    fn unseal(
        &self,
        iv: &[u8],
        associated: &[u8],
        data: &mut [u8],
        tag: &[u8],
    ) -> Result<(), Error> {
        let (mask, keystream) = self.start(iv)?;
        let state = self.kernel.hash_then_counter_mode(keystream, self.hasher(associated), data);
        verify(
            Order::Big.write(mask ^ self.absorb_lengths(state, associated.len(), data.len())),
            tag,
            data,
        )
    }
}

fn check_lengths(tag: usize, associated: usize, message: usize) -> Result<(), Error> {
    at_most(message, MAX_MESSAGE)?;
    at_most(associated, MAX_HASHED)?;
    match tag {
        4 => at_most(associated.saturating_add(message), 1 << 10),
        8 => at_most(associated.saturating_add(message), 1 << 25),
        _ => Ok(()),
    }
}

impl<K: GcmKeySize, N: ArraySize, T: GcmTagSize> AesGcm<K, N, T> {
    /// Like `new`, on the kernels of `backend`.
    pub fn with_backend(key: &Array<u8, K>, backend: Backend) -> Self {
        Self { gcm: Gcm::new(key, backend), sizes: PhantomData }
    }

    /// Encrypts in place under an IV of any length. It fails if the IV is empty or a length is past
    /// the standard's limits.
    pub fn encrypt_with_iv(
        &self,
        iv: &[u8],
        associated_data: &[u8],
        buffer: &mut [u8],
    ) -> Result<Array<u8, T>, Error> {
        check_lengths(T::USIZE, associated_data.len(), buffer.len())?;
        let tag = self.gcm.seal(iv, associated_data, buffer)?;
        Ok(Array::from_fn(|index| tag[index]))
    }

    /// Reverses [`encrypt_with_iv`](Self::encrypt_with_iv). A wrong tag leaves zeros in the buffer.
    pub fn decrypt_with_iv(
        &self,
        iv: &[u8],
        associated_data: &[u8],
        buffer: &mut [u8],
        tag: &Array<u8, T>,
    ) -> Result<(), Error> {
        check_lengths(T::USIZE, associated_data.len(), buffer.len())?;
        self.gcm.unseal(iv, associated_data, buffer, tag)
    }
}

impl<K: GcmKeySize, N: ArraySize, T: GcmTagSize> KeySizeUser for AesGcm<K, N, T> {
    type KeySize = K;
}

impl<K: GcmKeySize, N: ArraySize, T: GcmTagSize> KeyInit for AesGcm<K, N, T> {
    fn new(key: &Array<u8, K>) -> Self {
        Self::with_backend(key, Backend::detect())
    }
}

impl<K: GcmKeySize, N: ArraySize, T: GcmTagSize> AeadCore for AesGcm<K, N, T> {
    type NonceSize = N;
    type TagSize = T;
    const TAG_POSITION: TagPosition = TagPosition::Postfix;
}

impl<K: GcmKeySize, N: ArraySize, T: GcmTagSize> AeadInOut for AesGcm<K, N, T> {
    fn encrypt_inout_detached(
        &self,
        nonce: &Array<u8, N>,
        associated_data: &[u8],
        buffer: InOutBuf<'_, '_, u8>,
    ) -> Result<Array<u8, T>, Error> {
        self.encrypt_with_iv(nonce, associated_data, buffer.into_out_with_copied_in())
    }

    fn decrypt_inout_detached(
        &self,
        nonce: &Array<u8, N>,
        associated_data: &[u8],
        buffer: InOutBuf<'_, '_, u8>,
        tag: &Array<u8, T>,
    ) -> Result<(), Error> {
        self.decrypt_with_iv(nonce, associated_data, buffer.into_out_with_copied_in(), tag)
    }
}

impl<K, N, T> fmt::Debug for AesGcm<K, N, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AesGcm").finish_non_exhaustive()
    }
}

impl<K, N, T> zeroize::ZeroizeOnDrop for AesGcm<K, N, T> {}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use super::check_lengths;

    #[test]
    fn lengths_stop_at_the_standards_limits() {
        assert!(check_lengths(16, (1 << 61) - 1, (1 << 36) - 32).is_ok());
        assert!(check_lengths(16, 0, (1 << 36) - 31).is_err());
        assert!(check_lengths(16, 1 << 61, 0).is_err());
        assert!(check_lengths(8, 1, (1 << 25) - 1).is_ok());
        assert!(check_lengths(8, 1, 1 << 25).is_err());
    }
}
