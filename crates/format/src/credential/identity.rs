//! Key pairs, in age's encodings.

use std::fmt;
use std::str::FromStr;

use zeroize::Zeroizing;

use super::file::{
    IDENTITY, PQ_IDENTITY, PQ_RECIPIENT, RECIPIENT, decode_entry, only, parse_line, parse_lines,
    secret_from,
};
use super::kem::Kem;
use super::lines::CredentialLine;
use super::ssh;
use super::traits::{Allowance, Claims, Effort, Randomness, Unwrap, Wrap, claims};
use crate::base::credential_error::{CredentialError, CredentialKind};
use crate::base::entropy::NewSecret;
use crate::base::error::Error;
use crate::base::secret::Secret;
use crate::encoding::bech32;
use crate::wire::params::Binding;
use crate::wire::slot::Slot;

/// A private key, which opens files that were encrypted to its [`Recipient`].
///
/// ```
/// use sivcrypt_format::{Identity, Recipient};
///
/// let identity = Identity::generate()?;
/// let published = identity.recipient().to_string();
/// assert!(published.starts_with("age1"));
/// assert_eq!(published.parse::<Recipient>()?, identity.recipient());
/// # Ok::<(), sivcrypt_format::Error>(())
/// ```
#[derive(Clone)]
pub struct Identity {
    kem: Kem,
    private_key: Secret,
}

/// A public key: X25519, or the post-quantum X-Wing.
#[derive(Clone, PartialEq, Eq)]
pub struct Recipient {
    kem: Kem,
    public_key: Vec<u8>,
}

impl Identity {
    /// Makes an X25519 identity from a [`NewSecret`].
    pub fn generate() -> Result<Self, Error> {
        NewSecret::draw(false).map(Self::from)
    }

    /// Like [`generate`](Self::generate), for X-Wing (ML-KEM-768 with X25519).
    pub fn generate_post_quantum() -> Result<Self, Error> {
        NewSecret::draw(false).map(Self::post_quantum)
    }

    /// An X-Wing identity. `From` gives an X25519 one.
    pub fn post_quantum(secret: NewSecret) -> Self {
        Self { kem: Kem::XWing, private_key: secret.0 }
    }

    /// Reads a file of one or more identities, such as `age-keygen` writes.
    pub fn parse_all(file: &[u8]) -> Result<Vec<Self>, CredentialError> {
        parse_lines(file, |entry| {
            let (prefix, bytes) = decode_entry(entry, CredentialKind::Identity)?;
            Ok(Self {
                kem: if prefix == IDENTITY { Kem::X25519 } else { Kem::XWing },
                private_key: secret_from(&bytes)?,
            })
        })
    }

    /// Reads an OpenSSH Ed25519 private key as an X25519 identity, as [`SigningKey::parse`] does.
    ///
    /// [`SigningKey::parse`]: crate::SigningKey::parse
    pub fn parse_openssh(file: &[u8], passphrase: Option<&[u8]>) -> Result<Self, CredentialError> {
        let private_key = ssh::private_key(file, passphrase)?;
        Ok(Self { kem: Kem::X25519, private_key })
    }

    /// The identity as `AGE-SECRET-KEY-...`.
    pub fn expose_text(&self) -> Zeroizing<String> {
        bech32::encode(
            if self.kem == Kem::X25519 { IDENTITY } else { PQ_IDENTITY },
            self.private_key.expose(),
        )
    }

    /// The public key.
    pub fn recipient(&self) -> Recipient {
        Recipient { kem: self.kem, public_key: self.kem.public_key(&self.private_key) }
    }
}

impl From<NewSecret> for Identity {
    fn from(secret: NewSecret) -> Self {
        Self { kem: Kem::X25519, private_key: secret.0 }
    }
}

impl Recipient {
    /// Reads a file of one or more recipients. An `ssh-ed25519` line becomes an X25519 one.
    pub fn parse_all(file: &[u8]) -> Result<Vec<Self>, CredentialError> {
        let parse = |text: &str| {
            parse_line(text, Self::decode).or_else(|fault| {
                let public_key = ssh::public_key(text)?.ok_or(fault)?.to_vec();
                Ok(Self { kem: Kem::X25519, public_key })
            })
        };
        CredentialLine::split(file)?.iter().map(|line| line.parse(parse)).collect()
    }

    fn decode(entry: &str) -> Result<Self, CredentialError> {
        let (prefix, bytes) = decode_entry(entry, CredentialKind::Recipient)?;
        let kem = if prefix == RECIPIENT { Kem::X25519 } else { Kem::XWing };
        kem.check_public_key(&bytes)?;
        Ok(Self { kem, public_key: bytes.to_vec() })
    }
}

impl Wrap for Recipient {
    fn slot_type(&self) -> u8 {
        self.kem.slot_type()
    }

    fn material(&self) -> &[u8] {
        &self.public_key
    }

    fn material_is_secret(&self) -> bool {
        false
    }

    fn takes_our_randomness(&self) -> bool {
        true
    }

    fn is_post_quantum(&self) -> Option<bool> {
        Some(self.kem == Kem::XWing)
    }

    fn wrap(
        &self,
        file_key: &Secret,
        _: &Binding,
        randomness: Randomness,
    ) -> Result<Vec<u8>, Error> {
        Ok(self.kem.seal(&self.public_key, file_key, randomness)?)
    }
}

impl Unwrap for Identity {
    fn effort(&self) -> Effort {
        Effort::KeyExchange
    }

    fn goes_with(&self, lock: &dyn Wrap) -> bool {
        lock.slot_type() == self.kem.slot_type() && lock.material() == self.recipient().public_key
    }

    fn unwrap(&self, slots: &[Slot], _: &Binding, _: Allowance) -> Result<Claims, Error> {
        Ok(claims(slots, self.kem.slot_type(), |body| self.kem.open(&self.private_key, body)))
    }
}

impl FromStr for Recipient {
    type Err = CredentialError;

    fn from_str(text: &str) -> Result<Self, CredentialError> {
        only(Self::parse_all(text.as_bytes())?)
    }
}

impl fmt::Display for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&bech32::encode(
            if self.kem == Kem::XWing { PQ_RECIPIENT } else { RECIPIENT },
            &self.public_key,
        ))
    }
}

impl fmt::Debug for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recipient({self})")
    }
}
