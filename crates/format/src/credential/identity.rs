//! Key pairs, in age's encodings.

use std::fmt;
use std::str::FromStr;

use zeroize::Zeroizing;

use super::{
    CredentialError, CredentialKind, IDENTITY, PQ_IDENTITY, PQ_RECIPIENT, RECIPIENT, bech32,
    decode_entry, only, parse_lines, secret_from,
};
use crate::secret::Secret;
use crate::slot::Kem;
use crate::{Error, entropy};

pub(super) const X_WING_PUBLIC_KEY: usize = 1216;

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
    pub(crate) kem: Kem,
    pub(crate) private_key: Secret,
}

/// A public key: X25519, or the post-quantum X-Wing.
#[derive(Clone, PartialEq, Eq)]
pub struct Recipient {
    pub(crate) kem: Kem,
    pub(crate) public_key: Vec<u8>,
}

impl Identity {
    /// Makes an X25519 identity. It waits for the system's generator, and refuses a stuck one.
    pub fn generate() -> Result<Self, Error> {
        Ok(Self { kem: Kem::X25519, private_key: entropy::random_secret()? })
    }

    /// Like [`generate`](Self::generate), for X-Wing (ML-KEM-768 with X25519).
    pub fn generate_post_quantum() -> Result<Self, Error> {
        Ok(Self { kem: Kem::XWing, private_key: entropy::random_secret()? })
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

impl Recipient {
    /// Reads a file of one or more recipients.
    pub fn parse_all(file: &[u8]) -> Result<Vec<Self>, CredentialError> {
        parse_lines(file, |entry| {
            let (prefix, bytes) = decode_entry(entry, CredentialKind::Recipient)?;
            let kem = if prefix == RECIPIENT { Kem::X25519 } else { Kem::XWing };
            kem.check_public_key(&bytes)?;
            Ok(Self { kem, public_key: bytes.to_vec() })
        })
    }

    /// Whether this is an X-Wing key. An X25519 key on the same file forfeits what it offers.
    pub fn is_post_quantum(&self) -> bool {
        self.kem == Kem::XWing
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
            if self.is_post_quantum() { PQ_RECIPIENT } else { RECIPIENT },
            &self.public_key,
        ))
    }
}

impl fmt::Debug for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recipient({self})")
    }
}
