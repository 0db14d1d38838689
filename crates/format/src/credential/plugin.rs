//! Slots for age plugins, which reach hardware keys.

use std::io;
use std::sync::{Arc, Mutex, OnceLock};

use sha2::{Digest, Sha256};
use zeroize::{Zeroize, Zeroizing};

use super::file::{after_prefix, only, parse_lines};
use super::kek::Kek;
use super::plugin_protocol::{Client, PluginSession, SECRET_LEN, Secrets};
use super::traits::{Allowance, Claims, Effort, Randomness, Unwrap, Wrap, claims};
use crate::base::credential_error::CredentialError;
use crate::base::error::Error;
use crate::base::secret::Secret;
use crate::base::threads::lock;
use crate::encoding::{bech32, stanza};
use crate::wire::params::Binding;
use crate::wire::slot::{self, NONCE, Slot, WRAP};

type Start = dyn FnMut(&str, &str) -> io::Result<Box<dyn PluginSession>> + Send;

/// Runs age plugins, one at a time, since they may share hardware.
///
/// Each wrong PIN brings a token nearer to locking itself. So a recipient or identity whose run has
/// failed is not run again, and if that run asked for a secret, neither is any other of its program.
#[derive(Clone)]
pub struct PluginRunner(Arc<Mutex<Outcomes>>);

struct Outcomes {
    start: Box<Start>,
    /// Each with its plugin's name, and its text unless the whole program is barred.
    failures: Vec<(String, Option<Zeroizing<String>>, String)>,
}

/// A recipient (`age1NAME1...`) or an identity (`AGE-PLUGIN-NAME-1...`) of an age plugin. Either
/// can lock a file, if the plugin allows it, and an identity opens one. It runs once for each file.
#[derive(Clone)]
pub struct Plugin {
    name: String,
    text: Zeroizing<String>,
    runner: PluginRunner,
    is_post_quantum: Arc<OnceLock<bool>>,
    /// The last file's stanzas and the answer. Changing keys, or a damaged header, asks again.
    last: Arc<Mutex<(Vec<u8>, Secrets)>>,
}

impl PluginRunner {
    /// This crate runs no program: `start` gets the program's name, `age-plugin-NAME`, and its one
    /// argument. It must look for it only in `PATH`.
    pub fn new(
        start: impl FnMut(&str, &str) -> io::Result<Box<dyn PluginSession>> + Send + 'static,
    ) -> Self {
        Self(Arc::new(Mutex::new(Outcomes { start: Box::new(start), failures: Vec::new() })))
    }

    /// Reads one recipient or identity.
    pub fn parse(&self, line: &[u8]) -> Result<Plugin, CredentialError> {
        let (name, text) = only(parse_lines(line, name_and_text)?)?;
        let (name, (is_post_quantum, last)) = (format!("age-plugin-{name}"), Default::default());
        Ok(Plugin { name, text, runner: self.clone(), is_post_quantum, last })
    }
}

impl Plugin {
    /// Whether it is an identity, which may be a secret.
    pub fn is_identity(&self) -> bool {
        self.text.starts_with('A')
    }

    fn run<T>(
        &self,
        argument: &str,
        talk: impl FnOnce(&mut Client) -> io::Result<T>,
    ) -> Result<T, Error> {
        let Outcomes { start, failures } = &mut *lock(&self.runner.0);
        let barred = failures.iter().find(|(name, text, _)| {
            *name == self.name && text.as_ref().is_none_or(|text| *text == self.text)
        });
        if let Some((_, _, cause)) = barred {
            let cause = format!("it failed before, and is not run again: {cause}");
            return Err(self.failure(io::Error::other(cause)));
        }
        let mut client = Client::new(start(&self.name, argument).map_err(|it| self.failure(it))?);
        talk(&mut client).map_err(|cause| {
            let text = (!client.has_asked_for_secret).then(|| self.text.clone());
            failures.push((self.name.clone(), text, cause.to_string()));
            self.failure(cause)
        })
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

    fn is_post_quantum(&self) -> Option<bool> {
        self.is_post_quantum.get().copied()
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
        let (stanzas, is_post_quantum) = self.run(argument, |client| client.wrap(add, &secret))?;
        self.is_post_quantum.get_or_init(|| is_post_quantum);
        body.extend(stanzas);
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

    fn unwrap(&self, slots: &[Slot], binding: &Binding, _: Allowance) -> Result<Claims, Error> {
        let fitting =
            slots.iter().filter(|slot| slot.type_id == slot::PLUGIN && self.is_identity());
        let texts: Vec<_> = fitting.filter_map(|slot| slot.body.get(NONCE + WRAP..)).collect();
        let mut groups: Vec<_> = texts.iter().copied().filter_map(stanza::parse_all).collect();
        groups.retain(|stanzas| !stanzas.is_empty());
        if groups.is_empty() {
            return Ok(Claims::new());
        }
        let (question, mut last) = (texts.concat(), lock(&self.last));
        if last.0 != question {
            let talk = |client: &mut Client| client.unwrap(&self.text, &groups);
            *last = (question, self.run("--age-plugin=identity-v1", talk)?);
        }
        Ok(claims(slots, slot::PLUGIN, |body| {
            let wrap = body.get(..NONCE + WRAP)?;
            last.1.iter().find_map(|secret| kek(secret).unwrap(wrap, binding))
        }))
    }
}
