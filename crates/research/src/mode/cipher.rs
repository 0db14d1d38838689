//! The public face that all the modes share.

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
            pub fn with_backend(key: &aead::Key<Self>, backend: sivcrypt_core::Backend) -> Self {
                let new: fn(&[u8], sivcrypt_core::Backend) -> $mode = $new;
                Self(new(key, backend))
            }
        }

        impl aead::KeySizeUser for $name {
            type KeySize = aead::consts::$key_size;
        }

        impl aead::KeyInit for $name {
            fn new(key: &aead::Key<Self>) -> Self {
                Self::with_backend(key, sivcrypt_core::Backend::detect())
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
                crate::limit::check_lengths(associated_data.len(), buffer.len(), $max_len)?;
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
                crate::limit::check_lengths(associated_data.len(), data.len(), $max_len)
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
pub(super) use cipher;
