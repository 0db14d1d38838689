use zeroize::Zeroizing;

use super::file::{SEED, decode_entry, only, parse_lines, secret_from};
use crate::base::credential_error::{CredentialError, CredentialKind};
use crate::base::entropy::{self, NewSecret};
use crate::base::error::Error;
use crate::base::secret::Secret;
use crate::encoding::bech32;

/// A device's secret, which stands in for its random generator. Make one per device, on a good machine.
///
/// A run must store [`next`](Self::next) durably in the seed's place, under a lock, before it
/// writes anything that was encrypted with this one, and then say so with
/// [`advanced`](Self::advanced).
///
/// ```
/// use sivcrypt_format::{Encryptor, Identity, Seed};
///
/// let seed = Seed::generate()?;
/// let stored = seed.next().expose_text();
/// let recipient = Identity::generate()?.recipient();
/// let encryptor = Encryptor::builder().recipient(recipient).seed(&seed.advanced()).build()?;
/// assert!(stored.starts_with("SIVCRYPT-SEED-1"));
/// # Ok::<(), sivcrypt_format::Error>(())
/// ```
pub struct Seed {
    secret: Secret,
    pub(crate) has_advanced: bool,
}

impl From<NewSecret> for Seed {
    fn from(secret: NewSecret) -> Self {
        Self::new(secret.0)
    }
}

impl Seed {
    fn new(secret: Secret) -> Self {
        Self { secret, has_advanced: false }
    }

    /// Makes a seed from a [`NewSecret`].
    pub fn generate() -> Result<Self, Error> {
        NewSecret::draw(false).map(Self::from)
    }

    /// Reads a seed file, as UTF-8 or UTF-16 with any comments, spaces and quotes.
    pub fn parse(file: &[u8]) -> Result<Self, CredentialError> {
        only(parse_lines(file, |entry| secret_from(&decode_entry(entry, CredentialKind::Seed)?.1))?)
            .map(Self::new)
    }

    /// The seed as `SIVCRYPT-SEED-1...`.
    pub fn expose_text(&self) -> Zeroizing<String> {
        bech32::encode(SEED, self.secret.expose())
    }

    /// The seed for the next run. It reveals nothing about this one.
    #[must_use]
    pub fn next(&self) -> Self {
        Self::new(self.secret.derive("seed next", &[&entropy::noise()]))
    }

    /// Says that the next seed is on stable storage, so that no other run gets this one. Without
    /// that, a seed keeps files secret, but something else must keep them apart.
    #[must_use]
    pub fn advanced(self) -> Self {
        Self { has_advanced: true, ..self }
    }

    pub(crate) fn device_secret(&self) -> Secret {
        self.secret.derive("seed use", &[])
    }
}
