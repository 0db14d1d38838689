use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};

use sivcrypt_core::Backend;

use crate::armor::Unwrapped;
use crate::header::Binding;
use crate::payload::Payload;
use crate::pipeline::threads::Threads;
use crate::secret::Secret;
use crate::slot::Stretching;
use crate::{
    Container, Error, Header, Identity, Input, KdfCost, Key, Passphrase, Reader, SlotKind, Unlocked,
};

/// Opens containers with any of its credentials.
///
/// Files that share an Argon2 salt, as those of one [`Encryptor`](crate::Encryptor) do, share one
/// run of Argon2.
#[derive(Default)]
#[must_use]
pub struct Decryptor {
    keks: Vec<Secret>,
    identities: Vec<Identity>,
    /// Locked while Argon2 runs, so that threads neither repeat a run nor add up their memory.
    passphrase: Option<Mutex<PassphraseKeys>>,
    context: Vec<u8>,
    max_kdf_memory: Option<u64>,
    threads: Threads,
    backend: Backend,
}

enum PassphraseSource {
    Ask(Box<dyn FnMut() -> io::Result<Passphrase> + Send>),
    Answer(Result<Passphrase, Error>),
}

struct PassphraseKeys {
    source: PassphraseSource,
    keks: BTreeMap<Stretching, Secret>,
}

impl PassphraseKeys {
    fn kek(&mut self, stretching: Stretching, threads: Threads) -> Result<Secret, Error> {
        if let Some(kek) = self.keks.get(&stretching) {
            return Ok(kek.clone());
        }
        let answer = match &mut self.source {
            PassphraseSource::Ask(ask) => ask().map_err(|error| Error::Prompt(Arc::new(error))),
            PassphraseSource::Answer(answer) => answer.clone(),
        };
        self.source = PassphraseSource::Answer(answer.clone());
        let kek = stretching.kek(&answer?, threads)?;
        Ok(self.keks.entry(stretching).or_insert(kek).clone())
    }
}

impl Decryptor {
    /// Starts with no credentials, and defaults for all else.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a key to try.
    pub fn key(mut self, key: Key) -> Self {
        self.keks.push(key.kek());
        self
    }

    /// Adds an identity to try.
    pub fn identity(mut self, identity: Identity) -> Self {
        self.identities.push(identity);
        self
    }

    /// Sets the passphrase to try.
    pub fn passphrase(self, passphrase: Passphrase) -> Self {
        self.passphrase_from(PassphraseSource::Answer(Ok(passphrase)))
    }

    /// Asks for the passphrase when a file first needs it, and never again.
    pub fn ask_passphrase(
        self,
        ask: impl FnMut() -> io::Result<Passphrase> + Send + 'static,
    ) -> Self {
        self.passphrase_from(PassphraseSource::Ask(Box::new(ask)))
    }

    fn passphrase_from(self, source: PassphraseSource) -> Self {
        Self {
            passphrase: Some(Mutex::new(PassphraseKeys { source, keks: BTreeMap::new() })),
            ..self
        }
    }

    /// Sets the context that the files were bound to.
    pub fn context(self, context: impl Into<Vec<u8>>) -> Self {
        Self { context: context.into(), ..self }
    }

    /// Sets the most memory, in bytes, that a passphrase slot may ask for. Its memory times its
    /// passes may be 8 times this. The default is [`KdfCost::DEFAULT_MEMORY_LIMIT`].
    pub fn max_kdf_memory(self, bytes: u64) -> Self {
        Self { max_kdf_memory: Some(bytes), ..self }
    }

    /// Sets the most threads to use. The default, 0, follows the machine and the input.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Threads(threads), ..self }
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

    /// Reads and verifies the header, and returns a [`Read`] adapter over the plaintext.
    pub fn reader<R: Read>(&self, input: R) -> Result<Reader<R>, Error> {
        let (header, input) = Unwrapped::open(input)?;
        let (file_key, binding) = self.file_key(&header)?;
        Reader::new(input, Payload::new(&file_key, &binding, header.size(), self.backend))
    }

    /// Opens a slot and verifies the header. Nothing of the payload is read yet.
    pub fn unlock<'a>(&self, container: Container<'a>) -> Result<Unlocked<'a>, Error> {
        let (file_key, binding) = self.file_key(&container.header)?;
        Ok(Unlocked::new(container, file_key, binding, self.backend, self.threads))
    }

    /// Tries the slots, cheapest first.
    fn file_key(&self, header: &Header) -> Result<(Secret, Binding), Error> {
        let binding = Binding::new(header.suite(), &self.context)?;
        match (header.has_context(), self.context.is_empty()) {
            (true, true) => return Err(Error::ContextMissing),
            (false, false) => return Err(Error::ContextUnexpected),
            _ => {}
        }
        let slots = |kind| header.slots.iter().filter(move |slot| slot.kind == kind);
        let by_key = slots(SlotKind::Key)
            .flat_map(|slot| self.keks.iter().filter_map(|kek| slot.open_with_kek(kek, &binding)));
        let by_identity = slots(SlotKind::X25519).chain(slots(SlotKind::XWing)).flat_map(|slot| {
            self.identities.iter().filter_map(|identity| slot.open_with_identity(identity))
        });
        let signed = |file_key: &Secret| header.is_signed_by(file_key, &binding);
        let file_key = match by_key.chain(by_identity).find(signed) {
            Some(file_key) => file_key,
            None => self.by_passphrase(header, &binding)?.filter(signed).ok_or(Error::NoMatch)?,
        };
        Ok((file_key, binding))
    }

    fn by_passphrase(&self, header: &Header, binding: &Binding) -> Result<Option<Secret>, Error> {
        let slot = header.slots.iter().find_map(|slot| Some((slot, slot.stretching()?)));
        let (Some((slot, stretching)), Some(keys)) = (slot, &self.passphrase) else {
            return Ok(None);
        };
        if stretching.cost.limit_needed()
            > self.max_kdf_memory.unwrap_or(KdfCost::DEFAULT_MEMORY_LIMIT)
        {
            return Err(Error::KdfTooCostly(stretching.cost));
        }
        let kek =
            keys.lock().unwrap_or_else(PoisonError::into_inner).kek(stretching, self.threads)?;
        Ok(slot.open_with_kek(&kek, binding))
    }
}
