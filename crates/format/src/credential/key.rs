use base64ct::{Base64Unpadded, Base64UrlUnpadded, Encoding};
use zeroize::Zeroizing;

use super::{
    CredentialError, CredentialKind, KEY, SEED, bech32, decode_entry, only, parse_lines,
    secret_from,
};
use crate::secret::Secret;
use crate::{Error, entropy, text};

/// A secret key, which both encrypts and decrypts.
///
/// ```
/// use sivcrypt_format::Key;
///
/// let key = Key::generate()?;
/// let file = format!("# nightly backups\r\n{}\r\n", *key.expose_text());
/// assert_eq!(Key::parse(file.as_bytes())?.expose_text(), key.expose_text());
/// # Ok::<(), sivcrypt_format::Error>(())
/// ```
#[derive(Clone)]
pub struct Key(Secret);

impl Key {
    /// Makes a key. It waits for the system's generator, and refuses one that is visibly stuck.
    pub fn generate() -> Result<Self, Error> {
        entropy::random_secret().map(Self)
    }

    /// Takes 32 uniformly random bytes as a key.
    pub fn from_bytes(bytes: &[u8; 32]) -> Result<Self, CredentialError> {
        secret_from(bytes).map(Self)
    }

    /// Reads a key file: `SIVCRYPT-KEY-1...`, 64 hex digits or base64, as UTF-8 or UTF-16 with any
    /// comments, spaces and quotes; or exactly 32 raw bytes that are not text.
    pub fn parse(file: &[u8]) -> Result<Self, CredentialError> {
        if file.len() == 32 && !text::is_text(file) {
            return secret_from(file).map(Self);
        }
        match parse_lines(file, parse_key) {
            Err(CredentialError::NotText) if !text::is_text(file) => {
                Err(CredentialError::WrongLength)
            }
            keys => only(keys?).map(Self),
        }
    }

    /// The key as `SIVCRYPT-KEY-1...`.
    pub fn expose_text(&self) -> Zeroizing<String> {
        bech32::encode(KEY, self.0.expose())
    }

    pub(crate) fn kek(&self) -> Secret {
        self.0.derive("key slot", &[])
    }
}

fn parse_key(entry: &str) -> Result<Secret, CredentialError> {
    let fault = match decode_entry(entry, CredentialKind::Key) {
        Ok((_, bytes)) => return secret_from(&bytes),
        Err(fault) => fault,
    };
    // Base64 can start like a prefix by chance, so these are tried whatever the fault.
    let mut bytes = Zeroizing::new([0; 32]);
    let unpadded = entry.strip_suffix('=').unwrap_or(entry);
    let decoded = match unpadded.len() {
        64 => base16ct::mixed::decode(entry, &mut *bytes).is_ok(),
        43 => {
            Base64Unpadded::decode(unpadded, &mut *bytes).is_ok()
                || Base64UrlUnpadded::decode(unpadded, &mut *bytes).is_ok()
        }
        _ => false,
    };
    if decoded {
        return secret_from(&*bytes);
    }
    let non_hex = entry.bytes().filter(|byte| !byte.is_ascii_hexdigit()).count();
    Err(match (fault, entry.len()) {
        (CredentialError::Unrecognized(_), 64) if non_hex <= 2 => CredentialError::Mistyped,
        (CredentialError::Unrecognized(_), 44) if entry.ends_with('=') => CredentialError::Mistyped,
        (CredentialError::Unrecognized(_), 24..) if non_hex == 0 || entry.ends_with('=') => {
            CredentialError::WrongLength
        }
        _ => fault,
    })
}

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
