//! Files of credentials, in the forms in which people save them.

use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use super::lines::{CredentialLine, is_padding};
use crate::base::credential_error::{CredentialError, CredentialKind};
use crate::base::secret::Secret;
use crate::encoding::bech32;

const X_WING_PUBLIC_KEY: usize = 1216;

pub(super) const KEY: &str = "SIVCRYPT-KEY-";
pub(super) const SEED: &str = "SIVCRYPT-SEED-";
pub(super) const PQ_IDENTITY: &str = "AGE-SECRET-KEY-PQ-";
pub(super) const IDENTITY: &str = "AGE-SECRET-KEY-";
pub(super) const PQ_RECIPIENT: &str = "age1pq";
pub(super) const RECIPIENT: &str = "age";

/// Each prefix comes before any that it starts with.
const PREFIXES: [(&str, CredentialKind); 6] = [
    (KEY, CredentialKind::Key),
    (SEED, CredentialKind::Seed),
    (PQ_IDENTITY, CredentialKind::Identity),
    (IDENTITY, CredentialKind::Identity),
    (PQ_RECIPIENT, CredentialKind::Recipient),
    (RECIPIENT, CredentialKind::Recipient),
];

pub(super) fn after_prefix<'a>(entry: &'a str, prefix: &str) -> Option<&'a str> {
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
pub(super) fn decode_entry(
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
    let bytes =
        bech32::decode(prefix, data, if prefix == PQ_RECIPIENT { X_WING_PUBLIC_KEY } else { 32 })?;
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

pub(super) fn secret_from(bytes: &[u8]) -> Result<Secret, CredentialError> {
    let secret = Secret::from_slice(bytes).ok_or(CredentialError::WrongLength)?;
    refuse_uniform(bytes)?;
    Ok(secret)
}

/// Parses every entry of a file. There is at least one.
pub(super) fn parse_lines<T>(
    file: &[u8],
    parse: impl Fn(&str) -> Result<T, CredentialError>,
) -> Result<Vec<T>, CredentialError> {
    CredentialLine::split(file)?
        .iter()
        .map(|line| line.parse(|text| parse_line(text, &parse)))
        .collect()
}

/// Takes one credential and any comment after it, or says what else the line holds.
pub(super) fn parse_line<T>(
    line: &str,
    parse: impl Fn(&str) -> Result<T, CredentialError>,
) -> Result<T, CredentialError> {
    let entry = line.split_once('#').map_or(line, |(entry, _)| entry);
    if entry.contains(['\0', char::REPLACEMENT_CHARACTER]) {
        return Err(CredentialError::NotText);
    }
    let separates = |character| is_padding(character) || ",;".contains(character);
    let words: Vec<_> = entry.split(separates).filter(|word| !word.is_empty()).collect();
    if let [word] = words[..] {
        // Joining files that lack their last line end leaves nothing between two credentials.
        let rest = |at| word.get(at..).and_then(split_prefix);
        let is_joined = || {
            (1..word.len())
                .find(|&at| rest(at).is_some())
                .is_some_and(|at| parse(&word[..at]).is_ok())
        };
        return parse(word)
            .map_err(|fault| if is_joined() { CredentialError::SeveralOnOneLine } else { fault });
    }
    // Any 43 letters are a key in base64, so a PEM block must not be searched for one.
    if entry.starts_with("-----BEGIN") {
        return Err(CredentialError::Unsupported);
    }
    let has_prefix = |word: &str| split_prefix(word).is_some();
    let mut credentials = words.iter().filter(|word| has_prefix(word) || parse(word).is_ok());
    match (credentials.next(), credentials.next()) {
        (Some(first), second) => Err(parse(first).err().unwrap_or(match second {
            Some(_) => CredentialError::SeveralOnOneLine,
            None => CredentialError::TextBeside,
        })),
        (None, _) => parse(entry.trim_matches(is_padding)),
    }
}

pub(super) fn only<T>(entries: Vec<T>) -> Result<T, CredentialError> {
    <[T; 1]>::try_from(entries).map(|[entry]| entry).map_err(|_| CredentialError::Several)
}
