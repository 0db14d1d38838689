//! Ed25519 keys in OpenSSH's files.

use base64ct::{Base64, Encoding};
use ssh_key::{PrivateKey, PublicKey};
use zeroize::Zeroizing;

use super::file::secret_from;
use crate::base::credential_error::{CredentialError, CredentialKind};
use crate::base::limits::MAX_CREDENTIAL_FILE;
use crate::base::secret::Secret;
use crate::encoding::text;

pub(super) const ED25519: &str = "ssh-ed25519";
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
            _ => CredentialError::Mistyped,
        })?;
        Ok(Some(Self { public_key: ed25519(key.public_key())?, key }))
    }

    /// The 32 bytes from which the key is made.
    pub fn secret(&self, passphrase: Option<&[u8]>) -> Result<Secret, CredentialError> {
        let decrypted;
        let key = if self.key.is_encrypted() {
            let passphrase = passphrase.ok_or(CredentialError::NeedsPassphrase)?;
            decrypted =
                self.key.decrypt(passphrase).map_err(|_| CredentialError::WrongPassphrase)?;
            &decrypted
        } else {
            &self.key
        };
        let pair = key.key_data().ed25519().ok_or(CredentialError::NotEd25519)?;
        secret_from(pair.private.as_ref())
    }
}

fn ed25519(key: &PublicKey) -> Result<[u8; 32], CredentialError> {
    Ok(key.key_data().ed25519().ok_or(CredentialError::NotEd25519)?.0)
}

/// A line of a `.pub` file, of `authorized_keys` or of `allowed_signers`.
pub(super) struct PublicLine<'a> {
    /// Principals and options.
    pub before: Vec<&'a str>,
    pub public_key: [u8; 32],
    pub comment: &'a str,
}

impl<'a> PublicLine<'a> {
    /// `wanted` is what a line of another kind is said not to be.
    pub fn parse(line: &'a str, wanted: CredentialKind) -> Result<Self, CredentialError> {
        let is_key_type = |field: &str| {
            let starts = |start| field.starts_with(start);
            ["ssh-", "ecdsa-", "sk-ssh-", "sk-ecdsa-"].into_iter().any(starts)
        };
        let (mut before, mut rest) = (Vec::new(), line);
        while !rest.is_empty() {
            let (field, after) = split_field(rest);
            let (digits, comment) = split_field(after);
            // Every key starts with the length of its type's name. A principal may look like a type.
            if field == ED25519 && !is_key_type(digits) {
                let key = PublicKey::from_openssh(&format!("{field} {digits}"));
                let public_key = ed25519(&key.map_err(|_| CredentialError::Mistyped)?)?;
                return Ok(Self { before, public_key, comment });
            }
            if is_key_type(field) && digits.starts_with("AAAA") {
                return Err(CredentialError::NotEd25519);
            }
            before.push(field);
            rest = after;
        }
        Err(CredentialError::Unrecognized(wanted))
    }
}

/// Splits off what comes before the first separator that is not in quotes.
pub(super) fn split_unquoted(text: &str, is_separator: impl Fn(char) -> bool) -> (&str, &str) {
    let (mut quoted, mut escaped) = (false, false);
    let ends_field = |character| {
        quoted ^= character == '"' && !escaped;
        escaped = character == '\\';
        !quoted && is_separator(character)
    };
    text.split_once(ends_field).unwrap_or((text, ""))
}

fn split_field(text: &str) -> (&str, &str) {
    let (field, rest) = split_unquoted(text, char::is_whitespace);
    (field, rest.trim_start())
}

pub(super) fn public_key(bytes: [u8; 32]) -> PublicKey {
    ssh_key::public::Ed25519PublicKey(bytes).into()
}
