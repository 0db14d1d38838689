//! Credentials that open files, each with its label.

use sivcrypt_format::{Decryptor, Identity, Key, Passphrase, Plugin};

use super::source::Label;

#[derive(Clone)]
pub enum Opener {
    Key(Key),
    Identity(Identity),
    Plugin(Plugin),
}

#[derive(Clone, Default)]
pub struct Secrets {
    pub openers: Vec<(Opener, Label)>,
    pub passphrase: Option<(Passphrase, Label)>,
}

impl Secrets {
    /// All but the passphrase, in their order.
    pub fn add_openers(&self, decryptor: Decryptor) -> Decryptor {
        self.openers.iter().fold(decryptor, |decryptor, (opener, _)| match opener.clone() {
            Opener::Key(key) => decryptor.key(key),
            Opener::Identity(identity) => decryptor.identity(identity),
            Opener::Plugin(plugin) => decryptor.plugin(plugin),
        })
    }

    pub fn add_all(&self, decryptor: Decryptor) -> Decryptor {
        self.passphrase().into_iter().fold(self.add_openers(decryptor), Decryptor::passphrase)
    }

    pub fn passphrase(&self) -> Option<Passphrase> {
        self.passphrase.as_ref().map(|(passphrase, _)| passphrase.clone())
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.openers.iter().filter_map(|(opener, _)| match opener {
            Opener::Key(key) => Some(key.clone()),
            _ => None,
        })
    }
}
