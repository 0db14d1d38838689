use aes_gcm_siv::{AeadInOut, Aes256GcmSiv, KeyInit};

use super::traits::Randomness;
use crate::base::secret::Secret;
use crate::wire::params::Binding;
use crate::wire::slot::NONCE;

/// A key that encrypts file keys.
#[derive(Clone)]
pub(crate) struct Kek(pub Secret);

impl Kek {
    pub fn expose(&self) -> &[u8; 32] {
        self.0.expose()
    }

    /// Returns a nonce and a wrap.
    pub fn wrap(&self, file_key: &Secret, binding: &Binding, randomness: Randomness) -> Vec<u8> {
        let (mut nonce, mut wrapped) = ([0; NONCE], file_key.clone());
        randomness(&mut nonce);
        let tag = Aes256GcmSiv::new(self.expose().into())
            .encrypt_inout_detached(
                &nonce.into(),
                binding.bytes(),
                wrapped.expose_mut().as_mut_slice().into(),
            )
            .expect("these lengths are far below the cipher's limits");
        [&nonce[..], wrapped.expose(), &tag].concat()
    }

    pub fn unwrap(&self, nonce_and_wrap: &[u8], binding: &Binding) -> Option<Secret> {
        let (nonce, wrap) = nonce_and_wrap.split_first_chunk::<NONCE>()?;
        let (wrapped, tag) = wrap.split_last_chunk::<16>()?;
        let mut file_key = Secret::from_slice(wrapped)?;
        Aes256GcmSiv::new(self.expose().into())
            .decrypt_inout_detached(
                nonce.into(),
                binding.bytes(),
                file_key.expose_mut().as_mut_slice().into(),
                tag.into(),
            )
            .ok()?;
        Some(file_key)
    }
}
