//! Keys, seeds, identities, recipients and passphrases, in the forms in which people save them.

mod bech32;
mod error;
mod identity;
mod key;
mod passphrase;

pub use error::{CredentialError, CredentialKind};
pub use identity::{Identity, Recipient};
pub use key::{Key, Seed};
pub use passphrase::Passphrase;

use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::secret::Secret;
use crate::text;

/// The largest key, seed, identity or recipients file, in bytes.
pub const MAX_CREDENTIAL_FILE: usize = 1 << 20;

const KEY: &str = "SIVCRYPT-KEY-";
const SEED: &str = "SIVCRYPT-SEED-";
const PQ_IDENTITY: &str = "AGE-SECRET-KEY-PQ-";
const IDENTITY: &str = "AGE-SECRET-KEY-";
const PQ_RECIPIENT: &str = "age1pq";
const RECIPIENT: &str = "age";

/// Each prefix comes before any that it starts with.
const PREFIXES: [(&str, CredentialKind); 6] = [
    (KEY, CredentialKind::Key),
    (SEED, CredentialKind::Seed),
    (PQ_IDENTITY, CredentialKind::Identity),
    (IDENTITY, CredentialKind::Identity),
    (PQ_RECIPIENT, CredentialKind::Recipient),
    (RECIPIENT, CredentialKind::Recipient),
];

fn after_prefix<'a>(entry: &'a str, prefix: &str) -> Option<&'a str> {
    entry
        .split_at_checked(prefix.len())
        .filter(|(start, _)| start.eq_ignore_ascii_case(prefix))
        .map(|(_, rest)| rest)
}

/// The prefix, kind and data part of a Bech32 credential.
fn split_prefix(entry: &str) -> Option<(&'static str, CredentialKind, &str)> {
    PREFIXES.into_iter().find_map(|(prefix, kind)| {
        Some((prefix, kind, after_prefix(entry, prefix)?.strip_prefix('1')?))
    })
}

/// Decodes one entry of the wanted kind, or says what it is instead.
fn decode_entry(
    entry: &str,
    wanted: CredentialKind,
) -> Result<(&'static str, Zeroizing<Vec<u8>>), CredentialError> {
    let foreign = ["ssh-", "ecdsa-", "-----BEGIN", "AGE-PLUGIN-", "age-encryption.org"];
    let (prefix, data) = match split_prefix(entry) {
        // A plugin's recipient is `age1NAME1...`, and longer than a mistyped X25519 one.
        Some((RECIPIENT, _, data)) if data.contains('1') && data.len() > 60 => {
            return Err(CredentialError::Unsupported);
        }
        Some((prefix, kind, data)) if kind == wanted => (prefix, data),
        Some((_, found, _)) => return Err(CredentialError::OtherKind(found)),
        None if foreign.iter().any(|start| after_prefix(entry, start).is_some()) => {
            return Err(CredentialError::Unsupported);
        }
        None if ["SIVCRYPT-", "AGE-SECRET-"]
            .iter()
            .any(|start| after_prefix(entry, start).is_some()) =>
        {
            return Err(CredentialError::Mistyped);
        }
        None => return Err(CredentialError::Unrecognized(wanted)),
    };
    let bytes = bech32::decode(
        prefix,
        data,
        if prefix == PQ_RECIPIENT { identity::X_WING_PUBLIC_KEY } else { 32 },
    )?;
    refuse_uniform(&bytes)?;
    Ok((prefix, bytes))
}

fn refuse_uniform(bytes: &[u8]) -> Result<(), CredentialError> {
    if bytes[1..].ct_eq(&bytes[..bytes.len() - 1]).into() {
        Err(CredentialError::AllBytesEqual)
    } else {
        Ok(())
    }
}

fn secret_from(bytes: &[u8]) -> Result<Secret, CredentialError> {
    let secret = Secret::from_slice(bytes).ok_or(CredentialError::WrongLength)?;
    refuse_uniform(bytes)?;
    Ok(secret)
}

/// Drops spaces, quotes, and the BOMs that joining files leaves at the start of a line.
fn trim(line: &str) -> &str {
    line.trim_matches(|character: char| {
        character.is_whitespace() || "\"'`‘’“”\u{feff}".contains(character)
    })
}

/// Parses every line of a file that is not blank or a comment. There is at least one.
fn parse_lines<T>(
    file: &[u8],
    parse: impl Fn(&str) -> Result<T, CredentialError>,
) -> Result<Vec<T>, CredentialError> {
    if file.len() > MAX_CREDENTIAL_FILE {
        return Err(CredentialError::FileTooLarge);
    }
    let text =
        text::decode(file).filter(|text| !text.contains('\0')).ok_or(CredentialError::NotText)?;
    let entries = text
        .split(['\n', '\r'])
        .map(trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let parsed = entries.map(parse).collect::<Result<Vec<T>, _>>()?;
    if parsed.is_empty() { Err(CredentialError::Empty) } else { Ok(parsed) }
}

fn only<T>(entries: Vec<T>) -> Result<T, CredentialError> {
    <[T; 1]>::try_from(entries).map(|[entry]| entry).map_err(|_| CredentialError::Several)
}
