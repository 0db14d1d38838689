use zeroize::Zeroizing;

use super::file::{SEED, decode_entry, only, parse_lines, secret_from};
use crate::base::credential_error::{CredentialError, CredentialKind};
use crate::base::entropy;
use crate::base::error::Error;
use crate::base::secret::Secret;
use crate::encoding::bech32;

/// A device's secret, which stands in for its random generator. Make one per device, on a good machine.
///
/// A run must store [`next`](Self::next) durably in the seed's place, under a lock, before it
/// writes anything that was encrypted with this one.
///
/// ```
/// use sivcrypt_format::{Encryptor, Identity, Seed};
///
/// let seed = Seed::generate()?;
/// let stored = seed.next().expose_text();
/// let recipient = Identity::generate()?.recipient();
/// let encryptor = Encryptor::builder().recipient(recipient).seed(&seed).build()?;
/// assert!(stored.starts_with("SIVCRYPT-SEED-1"));
/// # Ok::<(), sivcrypt_format::Error>(())
/// ```
pub struct Seed(Secret);

impl Seed {
    /// Makes a seed. It waits for the system's generator, and refuses one that is visibly stuck.
    pub fn generate() -> Result<Self, Error> {
        entropy::random_secret().map(Self)
    }

    /// Reads a seed file, as UTF-8 or UTF-16 with any comments, spaces and quotes.
    pub fn parse(file: &[u8]) -> Result<Self, CredentialError> {
        only(parse_lines(file, |entry| secret_from(&decode_entry(entry, CredentialKind::Seed)?.1))?)
            .map(Self)
    }

    /// The seed as `SIVCRYPT-SEED-1...`.
    pub fn expose_text(&self) -> Zeroizing<String> {
        bech32::encode(SEED, self.0.expose())
    }

    /// The seed for the next run. It reveals nothing about this one.
    #[must_use]
    pub fn next(&self) -> Self {
        Self(self.0.derive("seed next", &[&entropy::noise()]))
    }

    pub(crate) fn device_secret(&self) -> Secret {
        self.0.derive("seed use", &[])
    }
}
