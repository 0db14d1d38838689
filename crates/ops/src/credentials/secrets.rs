//! Credentials that open files, each with its label.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sivcrypt_format::{Decryptor, Identity, Key, Passphrase, Plugin};

use super::given::{Label, Loaded};
use crate::failure::Failure;

#[derive(Clone)]
pub enum Opener {
    Key(Key),
    Identity(Identity),
    Plugin(Plugin),
}

/// A credential, and whether it has opened another.
#[derive(Clone)]
pub struct Held<T> {
    pub value: T,
    is_helper: Arc<AtomicBool>,
}

impl<T> Held<T> {
    pub fn new(value: T) -> Self {
        Self { value, is_helper: Arc::default() }
    }

    pub fn mark_as_helper(&self) {
        self.is_helper.store(true, Ordering::Relaxed);
    }

    fn is_helper(&self) -> bool {
        self.is_helper.load(Ordering::Relaxed)
    }
}

#[derive(Clone, Default)]
pub struct Secrets {
    pub openers: Vec<Held<(Opener, Label)>>,
    /// As it was given, since that of an SSH key may be in any encoding.
    pub passphrase: Option<Held<Loaded>>,
}

impl Secrets {
    /// All but the passphrase, in their order.
    pub fn add_openers(&self, decryptor: Decryptor) -> Decryptor {
        self.openers.iter().fold(decryptor, |decryptor, held| match held.value.0.clone() {
            Opener::Key(key) => decryptor.key(key),
            Opener::Identity(identity) => decryptor.identity(identity),
            Opener::Plugin(plugin) => decryptor.plugin(plugin),
        })
    }

    /// One that is no Unicode is in order only for the SSH key that it has opened.
    pub fn passphrase(&self) -> Result<Option<Passphrase>, Failure> {
        let Some(held) = &self.passphrase else { return Ok(None) };
        held.value
            .parse(Passphrase::parse)
            .map(Some)
            .or_else(|it| if held.is_helper() { Ok(None) } else { Err(it) })
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.openers.iter().filter_map(|held| match &held.value.0 {
            Opener::Key(key) => Some(key.clone()),
            _ => None,
        })
    }

    /// Those that can lock too.
    pub fn without_identities(&self) -> Self {
        let mut left = self.clone();
        left.openers.retain(|held| matches!(held.value.0, Opener::Key(_)));
        left
    }

    pub fn has_plugin(&self) -> bool {
        self.openers.iter().any(|held| matches!(held.value.0, Opener::Plugin(_)))
    }

    pub fn is_empty(&self) -> bool {
        self.openers.is_empty() && self.passphrase.is_none()
    }

    /// A credential that has opened another has no second role, unless nothing else is left.
    pub fn drop_helpers(&mut self, has_others: bool) {
        let mut left = self.clone();
        left.openers.retain(|held| !held.is_helper());
        left.passphrase.take_if(|held| held.is_helper());
        if has_others || !left.is_empty() {
            *self = left;
        }
    }
}
