//! The papers' modes, above the kernels.

/// Defines a public cipher around a private mode that has `seal` and `open`.
macro_rules! cipher {
    (
        $(#[$doc:meta])*
        $name:ident($mode:ty),
        key: $key_size:ident, nonce: $nonce_size:ident, tag: $tag_size:ident, max_len: $max_len:expr,
        new: $new:expr $(,)?
    ) => {
        $(#[$doc])*
        ///
        /// ```
        #[doc = concat!("use sivcrypt_research::{AeadInOut, Backend, Key, ", stringify!($name), "};")]
        ///
        #[doc = concat!("let key = Key::<", stringify!($name), ">::from_fn(|i| i as u8);")]
        #[doc = concat!("let cipher = ", stringify!($name), "::with_backend(&key, Backend::detect());")]
        /// let (nonce, mut data) = (Default::default(), *b"attack at dawn");
        /// let tag = cipher.encrypt_inout_detached(&nonce, b"label", data.as_mut_slice().into())?;
        /// cipher.decrypt_inout_detached(&nonce, b"label", data.as_mut_slice().into(), &tag)?;
        /// assert_eq!(&data, b"attack at dawn");
        /// # Ok::<(), sivcrypt_research::Error>(())
        /// ```
        #[derive(Clone)]
        pub struct $name($mode);

        impl $name {
            /// Like `new`, on the kernels of `backend`.
            pub fn with_backend(key: &aead::Key<Self>, backend: crate::Backend) -> Self {
                let new: fn(&[u8], crate::Backend) -> $mode = $new;
                Self(new(key, backend))
            }
        }

        impl aead::KeySizeUser for $name {
            type KeySize = aead::consts::$key_size;
        }

        impl aead::KeyInit for $name {
            fn new(key: &aead::Key<Self>) -> Self {
                Self::with_backend(key, crate::Backend::detect())
            }
        }

        impl aead::AeadCore for $name {
            type NonceSize = aead::consts::$nonce_size;
            type TagSize = aead::consts::$tag_size;
            const TAG_POSITION: aead::TagPosition = aead::TagPosition::Postfix;
        }

        // Input is copied to the output first, so that it cannot change between the passes.
        impl aead::AeadInOut for $name {
            fn encrypt_inout_detached(
                &self,
                nonce: &aead::Nonce<Self>,
                associated_data: &[u8],
                buffer: aead::inout::InOutBuf<'_, '_, u8>,
            ) -> aead::Result<aead::Tag<Self>> {
                super::check_lengths(associated_data.len(), buffer.len(), $max_len)?;
                Ok(self.0.seal(&nonce.0, associated_data, buffer.into_out_with_copied_in()).into())
            }

            fn decrypt_inout_detached(
                &self,
                nonce: &aead::Nonce<Self>,
                associated_data: &[u8],
                buffer: aead::inout::InOutBuf<'_, '_, u8>,
                tag: &aead::Tag<Self>,
            ) -> aead::Result<()> {
                let data = buffer.into_out_with_copied_in();
                super::check_lengths(associated_data.len(), data.len(), $max_len)
                    .inspect_err(|_| data.fill(0))?;
                self.0.open(&nonce.0, associated_data, data, &tag.0)
            }
        }

        impl core::fmt::Debug for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }

        impl zeroize::ZeroizeOnDrop for $name {}
    };
}

pub(crate) mod gcm_siv;
pub(crate) mod lldfv;
pub(crate) mod llsiv;
pub(crate) mod llsiv_ice2;
mod output;
pub(crate) mod sct;

use sivcrypt_core::hazmat::{Aes, Convention, PolynomialHash};
use subtle::ConstantTimeEq;

use crate::block::{Block, wipe, xor};
use crate::{Backend, Error};

pub(crate) fn check_lengths(associated: usize, message: usize, limit: u64) -> Result<(), Error> {
    if associated.max(message) as u64 <= limit { Ok(()) } else { Err(Error) }
}

fn aes_128(key: &[u8], backend: Backend) -> Aes {
    Aes::new(key, backend).expect("the key's type fixes its length")
}

fn polynomial_hash(convention: Convention, key: &[u8], backend: Backend) -> PolynomialHash {
    let key = key.try_into().expect("the key's type fixes its length");
    PolynomialHash::new(convention, key, backend)
}

/// Compares in constant time, and wipes the output if the blocks differ.
fn verify(expected: Block, given: Block, output: &mut [u8]) -> Result<(), Error> {
    let difference = u128::from_ne_bytes(xor(expected, given));
    release((difference as u64 | (difference >> 64) as u64).ct_eq(&0).into(), output)
}

/// The one branch on a secret: whether a tag was right, which the caller learns anyway. It has a
/// function to itself so that the constant-time check can exempt it and nothing else.
#[inline(never)]
fn release(authentic: bool, output: &mut [u8]) -> Result<(), Error> {
    if authentic {
        return Ok(());
    }
    wipe(output);
    Err(Error)
}
