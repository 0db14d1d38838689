//! From the options of a new container to its encryptor.

use sivcrypt_format::{Encryptor, Error, Suite};

use crate::args::container::{Cipher, ContainerArgs};
use crate::credentials::files::CredentialFiles;
use crate::credentials::locks::Locks;
use crate::credentials::{limits, prompt, signing};
use crate::environment;
use crate::failure::Failure;
use crate::output::Content;
use crate::settings::Settings;
use crate::ui;

impl ContainerArgs {
    /// Fills in the environment's defaults, and refuses what cannot work before anything is read.
    pub fn settle(&mut self, deterministic: bool) -> Result<(), Failure> {
        if self.locks.is_empty() {
            self.locks.secrets.key_file.extend(environment::key_file());
        }
        if self.locks.is_empty() {
            return Err(Failure::from(Error::NoLocks).hint("use -k KEYFILE, -r RECIPIENT, -p or --passphrase-file; `sivcrypt keygen -o KEYFILE` makes a key"));
        }
        if deterministic && (self.locks.has_recipients() || self.locks.secrets.has_passphrase()) {
            return Err(Error::DeterministicNeedsKeys.into());
        }
        if !deterministic {
            self.writer.seed_file = self.writer.seed_file.take().or_else(environment::seed_file);
        }
        if self.rests_on_generator() && !self.writer.trust_rng && !environment::trusts_generator()?
        {
            return Err(Error::UntrustedGenerator.into());
        }
        limits::checked_context(&self.context).map(drop)
    }

    fn rests_on_generator(&self) -> bool {
        self.locks.secrets.is_empty() && self.writer.seed_file.is_none()
    }

    pub fn read_locks(
        &self,
        files: &mut CredentialFiles,
        settings: &Settings,
    ) -> Result<Locks, Failure> {
        files.unlocker.context = self.context.bytes().into();
        let locks = Locks::read(&self.locks, &self.writer, files, settings)?;
        let key = self.sign.as_ref().map(|path| signing::signing_key(path, files)).transpose()?;
        Ok(key.into_iter().fold(locks, Locks::sign))
    }

    pub fn content(&self) -> Content {
        if self.armor { Content::Text } else { Content::Binary }
    }

    /// This may prompt, and advances the seed.
    pub fn encryptor(&self, locks: Locks, deterministic: bool) -> Result<Encryptor, Failure> {
        if self.rests_on_generator() {
            ui::say_if_waiting_for_entropy();
        }
        locks.build(prompt::PASSPHRASE_OPTIONS, |builder| {
            let mut builder = builder
                .context(self.context.bytes())
                .deterministic(deterministic)
                .pad(self.pad)
                .parity(self.parity.unwrap_or(0))
                .armor(self.armor);
            if let Some(level) = self.compress {
                builder = builder.compress(level);
            }
            match self.cipher {
                Cipher::Auto => builder,
                Cipher::Aes => builder.suite(Suite::Aes256GcmSiv),
                Cipher::Psiv => builder.suite(Suite::ChaCha20Poly1305Psiv),
            }
            .build()
        })
    }
}
