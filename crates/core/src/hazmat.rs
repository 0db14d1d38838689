//! The kernels without a mode around them, for building and checking modes.
//!
//! **Nothing here is authenticated encryption.** Use the ciphers at the crate root.
//!
//! ```
//! use sivcrypt_core::Backend;
//! use sivcrypt_core::hazmat::{Aes, Convention};
//!
//! let aes = Aes::new(&[7; 16], Backend::detect())?;
//! let mut keystream = [0; 16];
//! aes.counter_mode(Convention::Gcm, [0; 16], &mut keystream);
//! assert_eq!(keystream, aes.encrypt_block([0; 16]));
//! # Ok::<(), sivcrypt_core::Error>(())
//! ```

use core::fmt;

use aead::Error;
use zeroize::Zeroizing;

use crate::backend::Backend;
use crate::kernel::aes::{self, AesKernel, AesKey, HashKey, Hasher, Keystream, Order};
use crate::kernel::poly1305::element::Element;
use crate::kernel::poly1305::key::Poly1305Key;
use crate::kernel::{chacha, dispatch};
use crate::mode::chacha20_poly1305;
use crate::mode::psiv::ChaCha20Poly1305Psiv;

/// A hash and a counter that go together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Convention {
    /// POLYVAL. The first four bytes count, little-endian, and wrap.
    GcmSiv,
    /// GHASH. The last four bytes count, big-endian, and wrap.
    Gcm,
}

impl Convention {
    fn order(self) -> Order {
        match self {
            Self::GcmSiv => Order::Little,
            Self::Gcm => Order::Big,
        }
    }
}

/// An expanded AES key, for encryption only.
#[derive(Clone)]
pub struct Aes {
    kernel: &'static dyn AesKernel,
    key: AesKey,
}

impl Aes {
    /// Fails unless the key has 16, 24 or 32 bytes.
    pub fn new(key: &[u8], backend: Backend) -> Result<Self, Error> {
        if !matches!(key.len(), 16 | 24 | 32) {
            return Err(Error);
        }
        let mut aes = Self { kernel: dispatch::aes(backend.features()), key: AesKey::default() };
        aes.kernel.expand_key(key, &mut aes.key);
        Ok(aes)
    }

    /// The block cipher itself.
    pub fn encrypt_block(&self, block: [u8; 16]) -> [u8; 16] {
        self.kernel.encrypt_block(&self.key, block)
    }

    /// XORs the keystream that starts at `counter` into `data`.
    pub fn counter_mode(&self, convention: Convention, counter: [u8; 16], data: &mut [u8]) {
        let order = convention.order();
        self.kernel.counter_mode(
            order,
            Keystream { key: &self.key, counter: order.read(counter) },
            data,
        );
    }

    /// Counter mode in the hash's convention, then [`PolynomialHash::absorb`] of the result, in one loop.
    ///
    /// # Panics
    ///
    /// If the two keys were made for different kernels.
    pub fn counter_mode_then_hash(
        &self,
        counter: [u8; 16],
        hash: &PolynomialHash,
        state: [u8; 16],
        data: &mut [u8],
    ) -> [u8; 16] {
        assert_eq!(self.kernel.name(), hash.kernel.name(), "both keys need the same backend");
        let keystream = Keystream { key: &self.key, counter: hash.order.read(counter) };
        hash.order.write(self.kernel.counter_mode_then_hash(
            hash.order,
            keystream,
            hash.hasher(state),
            data,
        ))
    }
}

/// An expanded POLYVAL or GHASH key.
#[derive(Clone)]
pub struct PolynomialHash {
    kernel: &'static dyn AesKernel,
    key: HashKey,
    order: Order,
}

impl PolynomialHash {
    /// Expands `key` for the convention's hash.
    pub fn new(convention: Convention, key: &[u8; 16], backend: Backend) -> Self {
        let mut hash = Self {
            kernel: dispatch::aes(backend.features()),
            key: HashKey::default(),
            order: convention.order(),
        };
        let h = match convention {
            Convention::GcmSiv => u128::from_le_bytes(*key),
            Convention::Gcm => aes::ghash_key(*key),
        };
        hash.kernel.expand_hash_key(h, usize::MAX, &mut hash.key);
        hash
    }

    /// Continues from `state`, zeros at first, over `data` padded with zeros to whole blocks.
    pub fn absorb(&self, state: [u8; 16], data: &[u8]) -> [u8; 16] {
        self.order.write(self.kernel.hash(self.order, self.hasher(state), data))
    }

    fn hasher(&self, state: [u8; 16]) -> Hasher<'_> {
        Hasher { key: &self.key, state: self.order.read(state) }
    }
}

impl fmt::Debug for Aes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Aes").finish_non_exhaustive()
    }
}

impl fmt::Debug for PolynomialHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PolynomialHash").finish_non_exhaustive()
    }
}

/// XORs the ChaCha20 keystream of RFC 8439 into `data`. Fails if the counter would wrap.
pub fn chacha20(
    backend: Backend,
    key: &[u8; 32],
    nonce: &[u8; 12],
    counter: u32,
    data: &mut [u8],
) -> Result<(), Error> {
    if data.len().div_ceil(64) as u64 > (1 << 32) - u64::from(counter) {
        return Err(Error);
    }
    dispatch::chacha(backend.features())
        .apply_keystream(&chacha20_poly1305::input(key, counter, nonce), data);
    Ok(())
}

/// XORs the keystream that PSIV derives from a nonce and a tag into `data`.
pub fn psiv_keystream(
    cipher: &ChaCha20Poly1305Psiv,
    nonce: &[u8; 12],
    tag: &[u8; 16],
    data: &mut [u8],
) {
    cipher.apply_keystream(nonce, tag, data);
}

/// The Poly1305 tag of `message`, under a key that must serve only once.
pub fn poly1305(backend: Backend, key: &[u8; 32], message: &[u8]) -> [u8; 16] {
    let mut words = Zeroizing::new([0; 8]);
    chacha::read_words(&mut *words, key);
    let key = Poly1305Key::new(&*words, backend.features());
    let (whole, tail) = message.split_at(message.len() / 16 * 16);
    let state = key.absorb_padded(Element::default(), whole);
    key.finish(if tail.is_empty() { state } else { key.absorb_short(state, tail) })
}
