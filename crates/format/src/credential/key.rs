use base64ct::{Base64Unpadded, Base64UrlUnpadded, Encoding};
use subtle::{Choice, ConditionallySelectable, ConstantTimeEq, ConstantTimeGreater};
use zeroize::Zeroizing;

use super::file::{KEY, decode_entry, only, parse_line, parse_lines, secret_from};
use super::kek::Kek;
use super::lines::CredentialLine;
use super::traits::{Allowance, Claims, Effort, Randomness, Unwrap, Wrap, claims};
use crate::base::credential_error::{CredentialError, CredentialKind};
use crate::base::entropy::NewSecret;
use crate::base::error::Error;
use crate::base::secret::Secret;
use crate::encoding::{bech32, text};
use crate::wire::params::Binding;
use crate::wire::slot::{self, Slot};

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
    /// Makes a key from a [`NewSecret`].
    pub fn generate() -> Result<Self, Error> {
        NewSecret::draw(false).map(Self::from)
    }

    /// Takes 32 uniformly random bytes as a key.
    pub fn from_bytes(bytes: &[u8; 32]) -> Result<Self, CredentialError> {
        secret_from(bytes).map(Self)
    }

    /// Reads a key file: `SIVCRYPT-KEY-1...`, 64 hex digits or base64, as UTF-8 or UTF-16 with any
    /// comments, spaces and quotes; or exactly 32 raw bytes that are not text.
    pub fn parse(file: &[u8]) -> Result<Self, CredentialError> {
        use CredentialError::{NotText, Note, Unrecognized, WrongLength};
        if file.len() == 32 && !text::is_text(file) {
            return secret_from(file).map(Self);
        }
        match parse_lines(file, parse_key) {
            Err(NotText | Unrecognized(_) | Note(_)) if is_binary(file) => Err(WrongLength),
            keys => only(keys?).map(Self),
        }
    }

    /// The key as `SIVCRYPT-KEY-1...`.
    pub fn expose_text(&self) -> Zeroizing<String> {
        bech32::encode(KEY, self.0.expose())
    }

    pub(crate) fn lock(&self) -> KeyLock {
        KeyLock(Kek(self.0.derive("key slot", &[])))
    }
}

impl From<NewSecret> for Key {
    fn from(secret: NewSecret) -> Self {
        Self(secret.0)
    }
}

/// Whether more than its comments is no text.
fn is_binary(file: &[u8]) -> bool {
    let is_garbled = |line: &CredentialLine| {
        matches!(parse_line(&line.text, parse_key), Err(CredentialError::NotText))
    };
    // UTF-16 without its mark is refused as that.
    let is_half_zeros = file.iter().filter(|&&byte| byte == 0).count() * 2 == file.len();
    !text::is_text(file)
        && !is_half_zeros
        && CredentialLine::split(file).is_ok_and(|lines| lines.iter().any(is_garbled))
}

/// A key as it makes and opens slots.
#[derive(Clone)]
pub(crate) struct KeyLock(Kek);

impl Wrap for KeyLock {
    fn slot_type(&self) -> u8 {
        slot::KEY
    }

    fn material(&self) -> &[u8] {
        self.0.expose()
    }

    fn material_is_secret(&self) -> bool {
        true
    }

    fn takes_our_randomness(&self) -> bool {
        true
    }

    fn wrap(
        &self,
        file_key: &Secret,
        binding: &Binding,
        randomness: Randomness,
    ) -> Result<Vec<u8>, Error> {
        Ok(self.0.wrap(file_key, binding, randomness))
    }

    fn find(
        &self,
        slots: &[Slot],
        file_key: &Secret,
        binding: &Binding,
        _: Randomness,
    ) -> Option<usize> {
        let opens = |slot: &Slot| {
            self.0.unwrap(&slot.body, binding).is_some_and(|key| key.equals(file_key))
        };
        slots.iter().position(|slot| slot.type_id == slot::KEY && opens(slot))
    }
}

impl Unwrap for KeyLock {
    fn locks_with_secret(&self) -> bool {
        true
    }

    fn effort(&self) -> Effort {
        Effort::Cipher
    }

    fn unwrap(&self, slots: &[Slot], binding: &Binding, _: Allowance) -> Result<Claims, Error> {
        Ok(claims(slots, slot::KEY, |body| self.0.unwrap(body, binding)))
    }
}

/// Ascending byte order, by a fixed sequence of comparisons and masked swaps.
pub(crate) fn sort_without_repeats(keys: &mut Vec<KeyLock>) {
    for end in (1..keys.len()).rev() {
        let (front, back) = keys.split_at_mut(end);
        let largest = back[0].0.0.expose_mut();
        for other in front.iter_mut().map(|key| key.0.0.expose_mut()) {
            let bytes = other.iter().zip(largest.iter());
            let greater =
                bytes.rfold(Choice::from(0), |later, (a, b)| a.ct_gt(b) | (a.ct_eq(b) & later));
            other
                .iter_mut()
                .zip(largest.iter_mut())
                .for_each(|(a, b)| u8::conditional_swap(a, b, greater));
        }
    }
    keys.dedup_by(|a, b| a.0.0.equals(&b.0.0));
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
