use std::io::{self, Read, Write};
use std::sync::Arc;

use sivcrypt_core::Backend;

use super::container::Container;
use super::reader::{Body, Reader};
use super::unlocked::Unlocked;
use crate::base::error::Error;
use crate::base::threads::Threads;
use crate::credential::identity::Identity;
use crate::credential::key::Key;
use crate::credential::passphrase::{Passphrase, PassphraseOpener};
use crate::credential::plugin::Plugin;
use crate::credential::signer::Signer;
use crate::encoding::stored::{Decoded, Stored};
use crate::io::input::Input;
use crate::keys::keyring::Keyring;
use crate::parallel::records::Records;
use crate::stream::log::run::{Depth, RunOpener};

/// Opens containers with any of its credentials.
///
/// Files that share an Argon2 salt, as those of one [`Encryptor`](crate::Encryptor) do, share one
/// run of Argon2.
#[derive(Clone, Default)]
#[must_use]
pub struct Decryptor {
    pub(super) keyring: Keyring,
    pub(super) backend: Backend,
}

impl Decryptor {
    /// Starts with no credentials, and defaults for all else.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a key to try.
    pub fn key(mut self, key: Key) -> Self {
        self.keyring.add(key.lock());
        self
    }

    /// Adds an identity to try.
    pub fn identity(mut self, identity: Identity) -> Self {
        self.keyring.add(identity);
        self
    }

    /// Adds a plugin's identity to try, after keys and identities. If the plugin fails, that is the
    /// error only when no other credential fits.
    pub fn plugin(mut self, identity: Plugin) -> Self {
        self.keyring.add(identity);
        self
    }

    /// Sets the passphrase to try.
    pub fn passphrase(self, passphrase: Passphrase) -> Self {
        self.passphrase_from(PassphraseOpener::given(passphrase))
    }

    /// Asks for the passphrase when a file first needs it, and again while no answer has opened a
    /// slot, `tries` times in all.
    pub fn prompt(
        self,
        tries: u32,
        ask: impl FnMut() -> io::Result<Passphrase> + Send + 'static,
    ) -> Self {
        self.passphrase_from(PassphraseOpener::asking(Box::new(ask), tries))
    }

    fn passphrase_from(mut self, opener: PassphraseOpener) -> Self {
        self.keyring.passphrase = Some(Arc::new(opener));
        self
    }

    /// Adds a signer to trust. Once there is one, a file must be signed by one of them. No plaintext
    /// then leaves before its signature has verified, so a file is read twice and a stream is copied
    /// to a temporary file, unless the output is [withheld](Unlocked::withheld).
    pub fn signer(mut self, signer: Signer) -> Self {
        self.keyring.signers.push(signer);
        self
    }

    /// Sets the context that the files were bound to.
    pub fn context(mut self, context: impl Into<Vec<u8>>) -> Self {
        self.keyring.context = context.into();
        self
    }

    /// Sets the most memory, in bytes, that a passphrase slot may ask for. Its memory times its
    /// passes may be 8 times this. The default is [`DEFAULT_MEMORY_LIMIT`](crate::KdfCost::DEFAULT_MEMORY_LIMIT).
    pub fn max_kdf_memory(mut self, bytes: u64) -> Self {
        self.keyring.allowance.kdf_memory = bytes;
        self
    }

    /// Sets the most threads to use. The default, 0, follows the machine and the input.
    pub fn threads(mut self, threads: usize) -> Self {
        self.keyring.allowance.threads = Threads(threads);
        self
    }

    /// Sets the kernels.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Decrypts all of `input` on several threads, and returns the plaintext's length.
    ///
    /// After an error, the output holds a verified but incomplete start of the plaintext.
    pub fn decrypt(&self, input: Input<'_>, output: impl Write + Send) -> Result<u64, Error> {
        self.unlock(Container::open(input)?)?.decrypt(output)
    }

    /// Reads and verifies the header, and returns the plaintext, to be read on the caller's thread.
    pub fn reader<'a>(&self, input: impl Into<Input<'a>>) -> Result<Reader<'a>, Error> {
        self.unlock(Container::open(input)?)?.threads(1).reader()
    }

    /// Reads a binary log that may still grow. If the input reports [`io::ErrorKind::WouldBlock`],
    /// so does the reader, once it has given every whole record, and reading can then go on.
    pub fn log_reader<'a>(&self, input: impl Read + Send + 'a) -> Result<Reader<'a>, Error> {
        let stored = Stored::new(Decoded::Binary(Input::stream(input).open()?));
        let records = Records::new(stored, self.run_opener(Depth::Plaintext), false)?;
        Ok(Reader::new(Body::Log(records), None))
    }

    /// Opens a slot and verifies the header. Nothing of the payload is read yet.
    pub fn unlock<'a>(&self, container: Container<'a>) -> Result<Unlocked<'a>, Error> {
        Unlocked::new(container, self.run_opener(Depth::Plaintext))
    }

    pub(super) fn run_opener(&self, depth: Depth) -> RunOpener {
        RunOpener { keyring: self.keyring.clone(), backend: self.backend, depth }
    }
}
