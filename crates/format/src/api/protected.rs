//! Credential files that are themselves containers.

use zeroize::Zeroizing;

use super::sniff::{self, PREVIEW};
use super::unlocked::Unlocked;
use crate::base::credential_error::CredentialError;
use crate::base::error::{Error, Foreign};
use crate::base::limits::MAGIC;
use crate::base::limits::MAX_CREDENTIAL_FILE;
use crate::credential::lines::CredentialLine;
use crate::encoding::armor::syntax::BEGIN;

/// Whether a credential file is a sivcrypt file, even a damaged one.
pub fn is_protected_credential(file: &[u8]) -> bool {
    // Not by opening it, which would copy a plain key into buffers that nobody wipes.
    let start_looks_so = || match sniff::diagnose(&file[..file.len().min(PREVIEW)]) {
        Error::NotSivcrypt(kind) => matches!(kind, Foreign::TextMode | Foreign::PowerShell),
        _ => true,
    };
    file.len() <= MAX_CREDENTIAL_FILE
        && (contains(file, &MAGIC) || start_looks_so() || has_armor_outside_comments(file))
}

fn contains(bytes: &[u8], wanted: &[u8]) -> bool {
    bytes.windows(wanted.len()).any(|found| found == wanted)
}

fn has_armor_outside_comments(file: &[u8]) -> bool {
    let begins = |line: &CredentialLine| {
        contains(line.expose().split(|&byte| byte == b'#').next().unwrap_or_default(), BEGIN)
    };
    CredentialLine::split(file).is_ok_and(|lines| lines.iter().any(begins))
}

impl Unlocked<'_> {
    /// Gives the credential file that a [protected one](is_protected_credential) holds.
    pub fn decrypt_credential(self) -> Result<Zeroizing<Vec<u8>>, Error> {
        // Of a fixed size, so that it leaves no copy behind, and no frame can expand past it.
        let mut bytes = Zeroizing::new(vec![0; MAX_CREDENTIAL_FILE]);
        let len = self.decrypt(&mut bytes[..]).map_err(|error| match error {
            Error::Write(_) => CredentialError::FileTooLarge.into(),
            _ => error,
        })?;
        bytes.truncate(len as usize);
        if is_protected_credential(&bytes) {
            return Err(CredentialError::ProtectedTwice.into());
        }
        Ok(bytes)
    }
}
