//! The standard modes, above the kernels.

/// Implements the `aead` traits for a type with `with_backend`, `seal` and `unseal`.
macro_rules! impl_aead {
    ($name:ident, $key_size:ty) => {
        impl aead::KeySizeUser for $name {
            type KeySize = $key_size;
        }

        impl aead::KeyInit for $name {
            fn new(key: &aead::Key<Self>) -> Self {
                Self::with_backend(key, crate::backend::Backend::detect())
            }
        }

        impl aead::AeadCore for $name {
            type NonceSize = aead::consts::U12;
            type TagSize = aead::consts::U16;
            const TAG_POSITION: aead::TagPosition = aead::TagPosition::Postfix;
        }

        // Input is copied to the output first, so that it cannot change between the passes.
        impl aead::AeadInOut for $name {
            #[inline]
            fn encrypt_inout_detached(
                &self,
                nonce: &aead::Nonce<Self>,
                associated_data: &[u8],
                buffer: aead::inout::InOutBuf<'_, '_, u8>,
            ) -> aead::Result<aead::Tag<Self>> {
                Self::check_lengths(associated_data.len(), buffer.len())?;
                Ok(self.seal(&nonce.0, associated_data, buffer.into_out_with_copied_in()).into())
            }

            #[inline]
            fn decrypt_inout_detached(
                &self,
                nonce: &aead::Nonce<Self>,
                associated_data: &[u8],
                buffer: aead::inout::InOutBuf<'_, '_, u8>,
                tag: &aead::Tag<Self>,
            ) -> aead::Result<()> {
                Self::check_lengths(associated_data.len(), buffer.len())?;
                self.unseal(&nonce.0, associated_data, buffer.into_out_with_copied_in(), &tag.0)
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

pub(crate) mod chacha20_poly1305;
pub(crate) mod gcm;
pub(crate) mod gcm_siv;
pub(crate) mod gmac;
pub(crate) mod psiv;

use aead::Error;
use subtle::ConstantTimeEq;

use crate::wipe::wipe;

/// The 12-byte nonce that every cipher here takes by default.
pub type Nonce = aead::array::Array<u8, aead::consts::U12>;

/// The 16-byte tag that every cipher here gives by default.
pub type Tag = aead::array::Array<u8, aead::consts::U16>;

fn at_most(len: usize, limit: u64) -> Result<(), Error> {
    if len as u64 <= limit { Ok(()) } else { Err(Error) }
}

/// Compares the leading bytes of a tag in constant time, and wipes the output if they differ.
#[inline]
fn verify(mut expected: [u8; 16], tag: &[u8], output: &mut [u8]) -> Result<(), Error> {
    expected[tag.len()..].fill(0);
    let mut given = [0; 16];
    given[..tag.len()].copy_from_slice(tag);
    let difference = u128::from_le_bytes(expected) ^ u128::from_le_bytes(given);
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
