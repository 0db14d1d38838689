//! The key that signs, and the signers that are trusted.

use std::path::{Path, PathBuf};

use serde::Serialize;
use sivcrypt_format::{Signer, SigningKey};

use super::files::CredentialFiles;
use crate::failure::Failure;

/// Asks for the key's passphrase, if it has one that was not given.
pub fn signing_key(path: &Path, files: &mut CredentialFiles) -> Result<SigningKey, Failure> {
    let source = files.read_private(path, "signing key")?;
    let parse = |passphrase: Option<&_>| SigningKey::parse(&source.bytes, passphrase);
    let key = files.unlocker.open_ssh(&source.label, parse)?;
    source.parse(|_| key.clone())
}

pub fn signers(paths: &[PathBuf], files: &mut CredentialFiles) -> Result<Vec<Signer>, Failure> {
    let lists = paths.iter().map(|path| files.file(path, "signers", Signer::parse_all));
    Ok(lists.collect::<Result<Vec<_>, _>>()?.concat())
}

/// A file's signer, in JSON.
#[derive(Serialize)]
pub struct SignerReport {
    pub fingerprint: String,
    pub name: Option<String>,
    pub trusted: bool,
}

impl SignerReport {
    /// A signer counts as trusted only if it is `listed`, and the file has `passed` every check.
    pub fn new(claimed: &Signer, listed: &[Signer], passed: bool) -> Self {
        let entry = listed.iter().find(|signer| signer.has_key_of(claimed));
        Self {
            fingerprint: claimed.fingerprint(),
            name: entry.and_then(Signer::name).map(String::from),
            trusted: entry.is_some() && passed,
        }
    }
}
