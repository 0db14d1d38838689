//! Slots for age plugins, which reach hardware keys.

use std::io;
use std::sync::{Arc, Mutex};

use sha2::{Digest, Sha256};
use zeroize::{Zeroize, Zeroizing};

use super::file::{after_prefix, only, parse_lines};
use super::kek::Kek;
use super::plugin_protocol::{self as protocol, PluginSession, SECRET_LEN};
use super::traits::{Allowance, Effort, Randomness, Unwrap, Wrap};
use crate::base::credential_error::CredentialError;
use crate::base::error::Error;
use crate::base::secret::Secret;
use crate::base::threads::lock;
use crate::encoding::{bech32, stanza};
use crate::wire::params::Binding;
use crate::wire::slot::{self, NONCE, Slot, WRAP};

type Start = dyn FnMut(&str, &str) -> io::Result<Box<dyn PluginSession>> + Send;

/// A recipient (`age1NAME1...`) or an identity (`AGE-PLUGIN-NAME-1...`) of an age plugin. Either
/// can lock a file, if the plugin allows it, and an identity opens one.
///
/// The plugin runs once for each file, and for one file at a time.
#[derive(Clone)]
pub struct Plugin {
    name: String,
    text: Zeroizing<String>,
    start: Arc<Mutex<Box<Start>>>,
}

impl Plugin {
    /// Reads one recipient or identity. This crate runs no program: `start` gets the program's
    /// name, `age-plugin-NAME`, and its one argument. It must look for it only in `PATH`.
    pub fn parse(
        line: &[u8],
        start: impl FnMut(&str, &str) -> io::Result<Box<dyn PluginSession>> + Send + 'static,
    ) -> Result<Self, CredentialError> {
        let (name, text) = only(parse_lines(line, name_and_text)?)?;
        Ok(Self {
            name: format!("age-plugin-{name}"),
            text,
            start: Arc::new(Mutex::new(Box::new(start))),
        })
    }

    /// Whether it is an identity, which may be a secret.
    pub fn is_identity(&self) -> bool {
        self.text.starts_with('A')
    }

    fn run<T>(
        &self,
        argument: &str,
        talk: impl FnOnce(&mut dyn PluginSession) -> io::Result<T>,
    ) -> Result<T, Error> {
        let mut start = lock(&*self.start);
        let result = start(&self.name, argument).and_then(|mut session| talk(&mut *session));
        result.map_err(|cause| self.failure(cause))
    }

    fn failure(&self, cause: io::Error) -> Error {
        Error::Plugin { name: self.name.clone(), cause: Arc::new(cause) }
    }
}

fn name_and_text(entry: &str) -> Result<(String, Zeroizing<String>), CredentialError> {
    let (prefix, data) = entry.rsplit_once('1').ok_or(CredentialError::Unsupported)?;
    let of_identity = after_prefix(prefix, "AGE-PLUGIN-").and_then(|name| name.strip_suffix('-'));
    let of_recipient = after_prefix(prefix, "age1").filter(|name| !name.eq_ignore_ascii_case("pq"));
    let name = of_identity.or(of_recipient).ok_or(CredentialError::Unsupported)?;
    // It becomes part of a program's name, so it must not hold a path.
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.+".contains(&byte);
    if name.is_empty() || !name.bytes().all(is_allowed) {
        return Err(CredentialError::Mistyped);
    }
    bech32::decode(prefix, data, data.len().saturating_sub(bech32::CHECKSUM_LEN) * 5 / 8)
        .map_err(|_| CredentialError::Mistyped)?;
    let text = match of_identity {
        Some(_) => entry.to_ascii_uppercase(),
        None => entry.to_ascii_lowercase(),
    };
    Ok((name.to_ascii_lowercase(), Zeroizing::new(text)))
}

fn kek(secret: &[u8]) -> Kek {
    let mut digest = Sha256::digest(secret);
    let hashed = Secret::from_slice(&digest).expect("SHA-256 gives 32 bytes");
    digest.zeroize();
    Kek(hashed.derive("plugin slot", &[]))
}

/// The secret for the plugin to wrap, and the start of the slot.
fn our_part(
    file_key: &Secret,
    binding: &Binding,
    randomness: Randomness,
) -> (Zeroizing<Vec<u8>>, Vec<u8>) {
    let mut secret = Zeroizing::new(vec![0; SECRET_LEN + NONCE]);
    randomness(&mut secret);
    let nonce = secret.split_off(SECRET_LEN);
    let start = kek(&secret).wrap(file_key, binding, &|bytes| bytes.copy_from_slice(&nonce));
    (secret, start)
}

impl Wrap for Plugin {
    fn slot_type(&self) -> u8 {
        slot::PLUGIN
    }

    fn material(&self) -> &[u8] {
        self.text.as_bytes()
    }

    fn material_is_secret(&self) -> bool {
        false
    }

    fn takes_our_randomness(&self) -> bool {
        false
    }

    fn wrap(
        &self,
        file_key: &Secret,
        binding: &Binding,
        randomness: Randomness,
    ) -> Result<Vec<u8>, Error> {
        let (secret, mut body) = our_part(file_key, binding, randomness);
        let add = [if self.is_identity() { "add-identity" } else { "add-recipient" }, &self.text];
        let argument = "--age-plugin=recipient-v1";
        body.extend(self.run(argument, |session| protocol::wrap(session, add, &secret))?);
        if body.len() > slot::MAX_BODY {
            return Err(self.failure(io::Error::other("its answer does not fit a slot of 4 KiB")));
        }
        Ok(body)
    }

    fn find(
        &self,
        slots: &[Slot],
        file_key: &Secret,
        binding: &Binding,
        randomness: Randomness,
    ) -> Option<usize> {
        let (_, start) = our_part(file_key, binding, randomness);
        slots.iter().position(|slot| slot.type_id == slot::PLUGIN && slot.body.starts_with(&start))
    }
}

impl Unwrap for Plugin {
    fn effort(&self) -> Effort {
        Effort::Program
    }

    fn unwrap(
        &self,
        slot: &Slot,
        binding: &Binding,
        _: Allowance,
    ) -> Result<Option<Secret>, Error> {
        let fits = slot.type_id == slot::PLUGIN && self.is_identity();
        let parts = slot.body.split_at_checked(NONCE + WRAP).filter(|_| fits);
        let Some((wrap, text)) = parts else { return Ok(None) };
        let Some(stanzas) = stanza::parse_all(text).filter(|stanzas| !stanzas.is_empty()) else {
            return Ok(None);
        };
        let talk =
            |session: &mut dyn PluginSession| protocol::unwrap(session, &self.text, &stanzas);
        let secret = self.run("--age-plugin=identity-v1", talk)?;
        Ok(secret.and_then(|secret| kek(&secret).unwrap(wrap, binding)))
    }
}
