//! Credentials that are locked themselves: in a sivcrypt file, or under OpenSSH's passphrase.

use sivcrypt_format::{
    Container, CredentialError, Decryptor, Error, Input, KdfCost, Passphrase,
    is_protected_credential,
};
use zeroize::Zeroizing;

use super::secrets::Secrets;
use super::source::{Label, Source};
use super::{limits, prompt};
use crate::failure::{Failure, Status};

/// What may open a protected credential: the credentials given that are not protected.
pub struct Unlocker {
    /// One for each group of options.
    pub given: Vec<Secrets>,
    pub context: Vec<u8>,
    pub max_kdf_memory: u64,
}

fn container(source: &Source) -> Result<Container<'_>, Error> {
    Container::open(Input::positioned(&source.bytes[..]))
}

fn question(label: &Label) -> String {
    format!("Passphrase for {}: ", label.place())
}

impl Unlocker {
    pub fn new() -> Self {
        Self {
            given: Vec::new(),
            context: Vec::new(),
            max_kdf_memory: KdfCost::DEFAULT_MEMORY_LIMIT,
        }
    }

    /// Decrypts a source that is protected, and passes on one that is not.
    pub fn open(&self, source: Source) -> Result<Source, Failure> {
        if !is_protected_credential(&source.bytes) {
            return Ok(source);
        }
        let bytes = self.decrypt(&source).map_err(|failure| failure.about(&source.label))?;
        Ok(Source { label: source.label, bytes })
    }

    fn decrypt(&self, source: &Source) -> Result<Zeroizing<Vec<u8>>, Failure> {
        let header = container(source)?.header().clone();
        let cost = limits::passphrase_cost(&header);
        let new = || {
            let context = if header.has_context() { &self.context[..] } else { &[] };
            Decryptor::new().context(context).max_kdf_memory(self.max_kdf_memory)
        };
        let unmatched = Failure::new(
            Status::NoMatch,
            "it is encrypted, and no other credential opens it",
        )
        .hint("also give its key, identity or passphrase; `sivcrypt inspect` shows which it takes");

        let shortage = cost.and_then(|cost| limits::check_memory(cost).err());
        let mut decryptors =
            vec![self.given.iter().fold(new(), |all, given| given.add_openers(all))];
        if cost.is_some() && shortage.is_none() {
            decryptors.extend(self.passphrases().map(|passphrase| new().passphrase(passphrase)));
            let no_terminal = match self.passphrases().next() {
                Some(_) => unmatched.clone(),
                None => prompt::no_terminal(prompt::PASSPHRASE_OPTIONS),
            };
            decryptors.push(prompt::let_ask(new(), question(&source.label), no_terminal));
        }
        let mut failure = shortage.unwrap_or(unmatched);
        for decryptor in decryptors {
            let unlocked = match decryptor.unlock(container(source)?) {
                Err(Error::NoMatch) => continue,
                Err(error @ Error::Plugin { .. }) => {
                    failure = error.into();
                    continue;
                }
                unlocked => unlocked?,
            };
            return Ok(unlocked.decrypt_credential()?);
        }
        Err(failure)
    }

    fn passphrases(&self) -> impl Iterator<Item = Passphrase> {
        self.given.iter().filter_map(Secrets::passphrase)
    }

    /// Reads an OpenSSH private key: as it is, with a passphrase that was given, or by a prompt.
    /// The outer error is the prompt's.
    pub fn open_ssh<T>(
        &self,
        label: &Label,
        parse: impl Fn(Option<&[u8]>) -> Result<T, CredentialError>,
    ) -> Result<Result<T, CredentialError>, Failure> {
        use CredentialError::{NeedsPassphrase, WrongPassphrase};
        let (mut given, mut asked, mut key) = (self.passphrases(), 0, parse(None));
        while let Err(fault @ (NeedsPassphrase | WrongPassphrase)) = key {
            let passphrase = match given.next() {
                Some(passphrase) => passphrase,
                None if asked == prompt::TRIES => break,
                None => {
                    let no_terminal = match fault {
                        NeedsPassphrase => prompt::no_terminal(prompt::PASSPHRASE_OPTIONS),
                        _ => fault.into(),
                    };
                    asked += 1;
                    prompt::ask(&question(label), asked > 1, &no_terminal)
                        .map_err(|failure| failure.about(label))?
                }
            };
            key = parse(Some(passphrase.expose()));
        }
        Ok(key)
    }
}
