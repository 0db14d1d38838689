//! A line of a `.pub` file, of `authorized_keys`, `allowed_signers` or `known_hosts`.

use ssh_key::PublicKey;

use super::openssh::ed25519;
use crate::base::credential_error::{CredentialError, CredentialKind};

const ED25519: &str = "ssh-ed25519";

/// The options of `sshd(8)` that can be switched off with `no-`, and those that take a value.
const SWITCHES: [&str; 7] = [
    "agent-forwarding",
    "port-forwarding",
    "pty",
    "touch-required",
    "user-rc",
    "verify-required",
    "x11-forwarding",
];
const SETTINGS: [&str; 6] =
    ["command", "environment", "from", "permitlisten", "permitopen", "tunnel"];

/// A line that OpenSSH takes, whose key is a plain one with no time limit.
pub(super) struct PublicLine<'a> {
    pub principals: Option<&'a str>,
    pub namespaces: Option<&'a str>,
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
                return Self { principals: None, namespaces: None, public_key, comment }
                    .restricted_by(&before);
            }
            if is_key_type(field) && digits.starts_with("AAAA") {
                return Err(CredentialError::NotEd25519);
            }
            before.push(field);
            rest = after;
        }
        Err(CredentialError::Unrecognized(wanted))
    }

    fn restricted_by(mut self, fields: &[&'a str]) -> Result<Self, CredentialError> {
        // A hashed host name ends in `=`.
        let are_options = |field: &str| {
            let is_option = |(name, value): (String, Option<_>)| {
                value.is_some() || check_login_option(&name, false) != UNKNOWN
            };
            !field.starts_with('|') && options(field).any(is_option)
        };
        match *fields {
            [] => {}
            ["@revoked", ..] => return Err(CredentialError::Revoked),
            ["@cert-authority", ..] => return Err(CredentialError::NotForSigning),
            [marker, ..] if marker.starts_with('@') => return Err(CredentialError::UnknownOption),
            [field] if are_options(field) => {
                for (name, value) in options(field) {
                    check_login_option(&name, value.is_some())?;
                    value.map(unquoted).transpose()?;
                }
            }
            [principals] => self.principals = Some(principals.trim_matches('"')),
            [principals, field] => {
                self.principals = Some(principals.trim_matches('"'));
                options(field)
                    .try_for_each(|(name, value)| self.take_signer_option(&name, value))?;
            }
            _ => return Err(CredentialError::UnknownOption),
        }
        Ok(self)
    }

    fn take_signer_option(
        &mut self,
        name: &str,
        value: Option<&'a str>,
    ) -> Result<(), CredentialError> {
        match (name, value) {
            ("cert-authority", None) => Err(CredentialError::NotForSigning),
            ("valid-after" | "valid-before", Some(_)) => Err(CredentialError::TimeLimit),
            ("namespaces", Some(list)) if self.namespaces.is_none() => {
                unquoted(list).map(|list| self.namespaces = Some(list))
            }
            _ => UNKNOWN,
        }
    }
}

const UNKNOWN: Result<(), CredentialError> = Err(CredentialError::UnknownOption);

fn check_login_option(name: &str, has_value: bool) -> Result<(), CredentialError> {
    match (name, has_value) {
        ("cert-authority", false) | ("principals", true) => Err(CredentialError::NotForSigning),
        ("expiry-time", true) => Err(CredentialError::TimeLimit),
        ("restrict", false) => Ok(()),
        (_, false) if SWITCHES.contains(&name.strip_prefix("no-").unwrap_or(name)) => Ok(()),
        (_, true) if SETTINGS.contains(&name) => Ok(()),
        _ => UNKNOWN,
    }
}

/// Each name, in lower case, with its value.
fn options(mut field: &str) -> impl Iterator<Item = (String, Option<&str>)> {
    std::iter::from_fn(move || {
        let option;
        (option, field) = split_unquoted(Some(field).filter(|it| !it.is_empty())?, |it| it == ',');
        let (name, value) = option.split_once('=').unzip();
        Some((name.unwrap_or(option).to_ascii_lowercase(), value))
    })
}

fn unquoted(value: &str) -> Result<&str, CredentialError> {
    let inner = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.ok_or(CredentialError::UnknownOption)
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
