//! OpenSSH's Ed25519 keys as X25519 ones, by the map of RFC 7748.

use ed25519_dalek::{SigningKey, VerifyingKey};
use zeroize::Zeroizing;

use super::openssh::PrivateKeyFile;
use super::public_line::{PublicLine, split_unquoted};
use crate::base::credential_error::{CredentialError, CredentialKind};
use crate::base::secret::Secret;

/// Gives `None` for a line that holds no SSH key.
pub(super) fn public_key(line: &str) -> Result<Option<[u8; 32]>, CredentialError> {
    let (line, _) = split_unquoted(line, |character| character == '#');
    // Taking only one of two keys would leave somebody out, and in silence.
    let is_recipient = |word: &&str| word.starts_with("age1") && word.len() >= 62;
    let others = line.split([' ', '\t', ',', ';']).filter(is_recipient).count();
    let keys = line.matches("ssh-ed25519 AAAA").count();
    if keys > 0 && keys + others > 1 {
        return Err(CredentialError::SeveralOnOneLine);
    }
    let line = match PublicLine::parse(line, CredentialKind::Recipient) {
        Err(CredentialError::Unrecognized(_)) => return Ok(None),
        line => line?,
    };
    let key = VerifyingKey::from_bytes(&line.public_key).ok().filter(|key| !key.is_weak());
    Ok(Some(key.ok_or(CredentialError::InvalidPublicKey)?.to_montgomery().to_bytes()))
}

pub(super) fn private_key(
    file: &[u8],
    passphrase: Option<&[u8]>,
) -> Result<Secret, CredentialError> {
    let file = PrivateKeyFile::parse(file)?.ok_or(CredentialError::Unsupported)?;
    let key = SigningKey::from_bytes(file.secret(passphrase)?.expose());
    Secret::from_slice(&*Zeroizing::new(key.to_scalar_bytes())).ok_or(CredentialError::WrongLength)
}
