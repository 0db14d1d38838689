//! Ed25519 keys in OpenSSH's private key files.

use base64ct::{Base64, Encoding};
use ssh_key::{Cipher, PrivateKey, PublicKey};
use zeroize::Zeroizing;

use super::file::secret_from;
use crate::base::credential_error::CredentialError;
use crate::base::limits::MAX_CREDENTIAL_FILE;
use crate::base::secret::Secret;
use crate::encoding::text;

const BEGIN: &str = "-----BEGIN OPENSSH PRIVATE KEY-----";
const END: &str = "-----END OPENSSH PRIVATE KEY-----";

/// A private key, which may still be under its passphrase.
pub(super) struct PrivateKeyFile {
    key: PrivateKey,
    pub public_key: [u8; 32],
}

impl PrivateKeyFile {
    /// Gives `None` for a file that is not of this kind.
    pub fn parse(file: &[u8]) -> Result<Option<Self>, CredentialError> {
        if file.len() > MAX_CREDENTIAL_FILE {
            return Err(CredentialError::FileTooLarge);
        }
        let text = text::decode_lossy(file);
        let Some((_, rest)) = text.split_once(BEGIN) else { return Ok(None) };
        let (body, rest) = rest.split_once(END).ok_or(CredentialError::WrongLength)?;
        if rest.contains(BEGIN) {
            return Err(CredentialError::Several);
        }
        // The crate's own reader takes only lines of one width, with no indentation.
        let mut digits = Zeroizing::new(Vec::with_capacity(body.len()));
        digits.extend(body.split_whitespace().flat_map(str::bytes));
        let bytes = Base64::decode_in_place(&mut digits).map_err(|_| CredentialError::Mistyped)?;
        let key = PrivateKey::from_bytes(bytes).map_err(|error| match error {
            ssh_key::Error::AlgorithmUnknown | ssh_key::Error::AlgorithmUnsupported { .. } => {
                CredentialError::NotEd25519
            }
            _ if has_unknown_cipher(bytes) => CredentialError::UnknownCipher,
            _ => CredentialError::Mistyped,
        })?;
        Ok(Some(Self { public_key: ed25519(key.public_key())?, key }))
    }

    /// The 32 bytes from which the key is made.
    pub fn secret(&self, passphrase: Option<&[u8]>) -> Result<Secret, CredentialError> {
        let decrypted;
        let key = if self.key.is_encrypted() {
            decrypted = self.decrypt(passphrase)?;
            &decrypted
        } else {
            &self.key
        };
        let pair = key.key_data().ed25519().ok_or(CredentialError::NotEd25519)?;
        secret_from(pair.private.as_ref())
    }

    #[cfg(feature = "ssh-decryption")]
    fn decrypt(&self, passphrase: Option<&[u8]>) -> Result<PrivateKey, CredentialError> {
        if self.key.cipher() == Cipher::TdesCbc {
            return Err(CredentialError::UnknownCipher);
        }
        let spellings = spellings(passphrase.ok_or(CredentialError::NeedsPassphrase)?);
        let opened = spellings.iter().find_map(|bytes| self.key.decrypt(bytes).ok());
        opened.ok_or(CredentialError::WrongPassphrase)
    }

    #[cfg(not(feature = "ssh-decryption"))]
    fn decrypt(&self, _: Option<&[u8]>) -> Result<PrivateKey, CredentialError> {
        Err(CredentialError::UnknownCipher)
    }
}

/// The cipher's name comes first, after a magic and its length.
fn has_unknown_cipher(file: &[u8]) -> bool {
    let name = || {
        let (len, rest) = file.strip_prefix(b"openssh-key-v1\0")?.split_first_chunk()?;
        str::from_utf8(rest.get(..u32::from_be_bytes(*len) as usize)?).ok()
    };
    name().is_some_and(|name| Cipher::new(name).is_err())
}

/// OpenSSH takes a passphrase's bytes as they were typed. So the first line is tried as it is, and
/// then in both of Unicode's normal forms.
#[cfg(feature = "ssh-decryption")]
fn spellings(file: &[u8]) -> Vec<Zeroizing<Vec<u8>>> {
    use unicode_normalization::UnicodeNormalization;

    let line = |bytes: &[u8]| {
        let len = bytes.iter().take_while(|byte| !b"\r\n".contains(byte)).count();
        Zeroizing::new(bytes[..len].to_vec())
    };
    let mut all = vec![line(file)];
    if let Some(text) = text::decode(file) {
        let forms: [&mut dyn Iterator<Item = char>; 3] =
            [&mut text.chars(), &mut text.nfc(), &mut text.nfd()];
        for characters in forms {
            // Large enough never to grow, and so to leave no copy behind.
            let mut form = Zeroizing::new(String::with_capacity(3 * text.len()));
            form.extend(characters);
            all.extend(Some(line(form.as_bytes())).filter(|form| !all.contains(form)));
        }
    }
    all
}

pub(super) fn ed25519(key: &PublicKey) -> Result<[u8; 32], CredentialError> {
    Ok(key.key_data().ed25519().ok_or(CredentialError::NotEd25519)?.0)
}

pub(super) fn public_key(bytes: [u8; 32]) -> PublicKey {
    ssh_key::public::Ed25519PublicKey(bytes).into()
}
