//! Recipient slots: HPKE (RFC 9180) in base mode, with randomness that we supply.

use std::convert::Infallible;

use hpke::aead::ChaCha20Poly1305;
use hpke::kdf::HkdfSha256;
use hpke::kem::{X25519HkdfSha256, XWing};
use hpke::rand_core::{TryCryptoRng, TryRng};
use hpke::{Deserializable, OpModeR, OpModeS, Serializable};
use zeroize::Zeroizing;

use super::traits::Randomness;
use crate::base::credential_error::CredentialError;
use crate::base::secret::Secret;
use crate::wire::slot::{self, WRAP};

const INFO: &[u8] = b"sivcrypt/v1 recipient slot";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kem {
    X25519,
    XWing,
}

/// Runs `$body` with `$kem` naming the `hpke` type.
macro_rules! with_kem {
    ($value:expr, $kem:ident => $body:expr) => {
        match $value {
            Kem::X25519 => {
                type $kem = X25519HkdfSha256;
                $body
            }
            Kem::XWing => {
                type $kem = XWing;
                $body
            }
        }
    };
}

type PublicKey<K> = <K as hpke::Kem>::PublicKey;

fn private_key<K: hpke::Kem>(secret: &Secret) -> K::PrivateKey {
    K::PrivateKey::from_bytes(secret.expose()).expect("any 32 bytes are a private key")
}

impl Kem {
    pub fn slot_type(self) -> u8 {
        match self {
            Self::X25519 => slot::X25519,
            Self::XWing => slot::X_WING,
        }
    }

    pub fn public_key(self, secret: &Secret) -> Vec<u8> {
        with_kem!(self, K => <K as hpke::Kem>::sk_to_pk(&private_key::<K>(secret)).to_bytes().to_vec())
    }

    pub fn check_public_key(self, bytes: &[u8]) -> Result<(), CredentialError> {
        with_kem!(self, K => PublicKey::<K>::from_bytes(bytes).map(drop))
            .map_err(|_| CredentialError::InvalidPublicKey)
    }

    /// Returns the slot's body. It fails on a key of low order.
    pub fn seal(
        self,
        public_key: &[u8],
        file_key: &Secret,
        randomness: Randomness,
    ) -> Result<Vec<u8>, CredentialError> {
        // HKDF's output does not depend on its length, so this serves a KEM that draws less too.
        let mut bytes = Zeroizing::new([0; 64]);
        randomness(&mut *bytes);
        let mut generator = FixedBytes(&*bytes);
        with_kem!(self, K => PublicKey::<K>::from_bytes(public_key).and_then(|public_key| {
            let (encapsulated, wrap) = hpke::single_shot_seal_with_rng::<ChaCha20Poly1305, HkdfSha256, K>(
                &OpModeS::Base, &public_key, INFO, file_key.expose(), &[], &mut generator,
            )?;
            Ok([&encapsulated.to_bytes()[..], &wrap].concat())
        }))
        .map_err(|_| CredentialError::InvalidPublicKey)
    }

    pub fn open(self, secret: &Secret, body: &[u8]) -> Option<Secret> {
        let (encapsulated, wrap) = body.split_last_chunk::<WRAP>()?;
        let file_key = with_kem!(self, K => {
            let encapsulated = Deserializable::from_bytes(encapsulated).ok()?;
            hpke::single_shot_open::<ChaCha20Poly1305, HkdfSha256, K>(
                &OpModeR::Base, &private_key::<K>(secret), &encapsulated, INFO, wrap, &[],
            )
        });
        Secret::from_slice(&Zeroizing::new(file_key.ok()?))
    }
}

/// A generator that hands out fixed bytes, once.
struct FixedBytes<'a>(&'a [u8]);

impl TryRng for FixedBytes<'_> {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        hpke::rand_core::utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        hpke::rand_core::utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, output: &mut [u8]) -> Result<(), Infallible> {
        output.copy_from_slice(
            self.0.split_off(..output.len()).expect("a KEM draws at most 64 bytes"),
        );
        Ok(())
    }
}

impl TryCryptoRng for FixedBytes<'_> {}
