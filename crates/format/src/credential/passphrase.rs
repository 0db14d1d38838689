use subtle::ConstantTimeEq;
use unicode_normalization::UnicodeNormalization;
use zeroize::Zeroizing;

use super::{CredentialError, MAX_CREDENTIAL_FILE};
use crate::text;

const MAX_LEN: usize = 4096;

/// A passphrase, held in Unicode NFC so that every keyboard gives the same bytes.
///
/// ```
/// use sivcrypt_format::Passphrase;
///
/// assert!(Passphrase::new("caf\u{e9}")? == Passphrase::parse("cafe\u{301}\r\n".as_bytes())?);
/// # Ok::<(), sivcrypt_format::CredentialError>(())
/// ```
#[derive(Clone)]
pub struct Passphrase(Zeroizing<String>);

impl Passphrase {
    /// Takes all of `text`: 1 to 4,096 bytes in NFC, with no NUL.
    pub fn new(text: &str) -> Result<Self, CredentialError> {
        if text.is_empty() {
            return Err(CredentialError::Empty);
        }
        if text.contains('\0') {
            return Err(CredentialError::NulByte);
        }
        // NFC at most triples a text, so the string never grows and leaves no copy behind.
        let mut normal = Zeroizing::new(String::with_capacity(3 * text.len()));
        if text.is_ascii() {
            // Spares the common case the table look-ups of normalisation.
            normal.push_str(text);
        } else {
            normal.extend(text.nfc());
        }
        if normal.len() > MAX_LEN {
            Err(CredentialError::PassphraseTooLong)
        } else {
            Ok(Self(normal))
        }
    }

    /// Reads a passphrase file: its first line, from UTF-8 or UTF-16, without BOM and line end.
    /// Spaces count. Further lines must be blank.
    pub fn parse(file: &[u8]) -> Result<Self, CredentialError> {
        if file.len() > MAX_CREDENTIAL_FILE {
            return Err(CredentialError::PassphraseTooLong);
        }
        let text = text::decode(file).ok_or(CredentialError::NotText)?;
        match text.split_once(['\n', '\r']) {
            _ if text.contains('\0') => Err(CredentialError::NulByte),
            Some((_, rest)) if !rest.trim().is_empty() => Err(CredentialError::FurtherLines),
            Some((line, _)) => Self::new(line),
            None => Self::new(&text),
        }
    }

    pub(crate) fn expose(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

/// In constant time for passphrases of one length.
impl PartialEq for Passphrase {
    fn eq(&self, other: &Self) -> bool {
        self.expose().ct_eq(other.expose()).into()
    }
}

impl Eq for Passphrase {}
