//! Slots: each wraps the file key for one credential.

mod kdf;
mod kem;

pub use kdf::KdfCost;
pub(crate) use kdf::Stretching;
pub(crate) use kem::Kem;

use aes_gcm_siv::{AeadInOut, Aes256GcmSiv, KeyInit};

use crate::header::Binding;
use crate::secret::Secret;
use crate::{Error, Identity, Recipient};

const KEY: u8 = 1;
const PASSPHRASE: u8 = 2;
const X25519: u8 = 3;
const X_WING: u8 = 4;

const NONCE: usize = 12;
/// The file key and a tag.
const WRAP: usize = 48;

/// What opens a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlotKind {
    /// A [`Key`](crate::Key).
    Key,
    /// A [`Passphrase`](crate::Passphrase), at this cost.
    Passphrase(KdfCost),
    /// An X25519 [`Identity`].
    X25519,
    /// An X-Wing [`Identity`].
    XWing,
    /// Nothing that this release knows. The number is the slot's type.
    Unknown(u8),
}

/// A slot whose length and parameters are valid.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub type_id: u8,
    pub body: Vec<u8>,
    pub kind: SlotKind,
}

impl Slot {
    pub fn new(type_id: u8, body: Vec<u8>) -> Result<Self, Error> {
        let (kind, len) = match type_id {
            0 => return Err(Error::DamagedHeader),
            KEY => (SlotKind::Key, NONCE + WRAP),
            PASSPHRASE => {
                let stretching = Stretching::parse(&body).ok_or(Error::DamagedHeader)?;
                (SlotKind::Passphrase(stretching.cost), Stretching::LEN + NONCE + WRAP)
            }
            X25519 => (SlotKind::X25519, 32 + WRAP),
            X_WING => (SlotKind::XWing, 1120 + WRAP),
            _ => (SlotKind::Unknown(type_id), body.len()),
        };
        if body.len() == len { Ok(Self { type_id, body, kind }) } else { Err(Error::DamagedHeader) }
    }

    pub fn stretching(&self) -> Option<Stretching> {
        Stretching::parse(&self.body).filter(|_| self.type_id == PASSPHRASE)
    }

    /// For key and passphrase slots, which both end in a nonce and a wrap.
    pub fn open_with_kek(&self, kek: &Secret, binding: &Binding) -> Option<Secret> {
        let (nonce, wrap) =
            self.body.last_chunk::<{ NONCE + WRAP }>()?.split_first_chunk::<NONCE>()?;
        let (wrapped, tag) = wrap.split_last_chunk::<16>()?;
        let mut file_key = Secret::from_slice(wrapped)?;
        Aes256GcmSiv::new(kek.expose().into())
            .decrypt_inout_detached(
                nonce.into(),
                binding.bytes(),
                file_key.expose_mut().as_mut_slice().into(),
                tag.into(),
            )
            .ok()?;
        Some(file_key)
    }

    pub fn open_with_identity(&self, identity: &Identity) -> Option<Secret> {
        if self.type_id == kem_type(identity.kem) {
            identity.kem.open(&identity.private_key, &self.body)
        } else {
            None
        }
    }
}

fn kem_type(kem: Kem) -> u8 {
    match kem {
        Kem::X25519 => X25519,
        Kem::XWing => X_WING,
    }
}

/// All that it takes to make a slot.
pub(crate) enum Lock {
    Key { kek: Secret },
    Passphrase { kek: Secret, stretching: Stretching },
    Recipient(Recipient),
}

impl Lock {
    pub fn type_id(&self) -> u8 {
        match self {
            Self::Key { .. } => KEY,
            Self::Passphrase { .. } => PASSPHRASE,
            Self::Recipient(recipient) => kem_type(recipient.kem),
        }
    }

    /// What goes into a file's seed. Never the passphrase: that would let guesses skip Argon2.
    pub fn material(&self) -> &[u8] {
        match self {
            Self::Key { kek } | Self::Passphrase { kek, .. } => kek.expose(),
            Self::Recipient(recipient) => &recipient.public_key,
        }
    }

    /// `randomness` fills a buffer with this slot's share of the seed.
    pub fn seal(
        &self,
        file_key: &Secret,
        binding: &Binding,
        randomness: impl Fn(&mut [u8]),
    ) -> Result<Slot, Error> {
        let wrap = |kek: &Secret| {
            let (mut nonce, mut wrapped) = ([0; NONCE], file_key.clone());
            randomness(&mut nonce);
            let tag = Aes256GcmSiv::new(kek.expose().into())
                .encrypt_inout_detached(
                    &nonce.into(),
                    binding.bytes(),
                    wrapped.expose_mut().as_mut_slice().into(),
                )
                .expect("these lengths are far below the cipher's limits");
            [&nonce[..], wrapped.expose(), &tag].concat()
        };
        let body = match self {
            Self::Key { kek } => wrap(kek),
            Self::Passphrase { kek, stretching } => [stretching.to_bytes(), wrap(kek)].concat(),
            Self::Recipient(recipient) => {
                recipient.kem.seal(&recipient.public_key, file_key, &randomness)?
            }
        };
        Slot::new(self.type_id(), body)
    }
}
