//! How a writer gets its file key and its slots. All of it is derived, and none is drawn.

use sivcrypt_core::Backend;
use zeroize::Zeroizing;

use crate::header::Binding;
use crate::payload::Payload;
use crate::secret::{Extractor, Secret};
use crate::slot::{Lock, Slot, Stretching};
use crate::{Error, Header, KdfCost, entropy};

/// Without it, rekeying a planted file could leak another file's key.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Ordinary = 1,
    Deterministic = 2,
    ChangingKeys = 3,
}

/// What makes one run differ from the next.
#[derive(Default)]
pub(crate) struct Noise {
    pub device_secret: Option<Secret>,
    /// A draw from a generator that the user trusts.
    pub trusted: Option<Secret>,
    pub fixed: Option<Vec<u8>>,
}

impl Noise {
    /// Adds the fields for the device secret and for fresh noise.
    fn mix_into(&self, extractor: Extractor) -> Extractor {
        fn bytes(secret: &Option<Secret>) -> &[u8] {
            secret.as_ref().map_or(&[], |secret| secret.expose())
        }
        let noise = self.fixed.clone().map_or_else(entropy::noise, Zeroizing::new);
        extractor.field(&[bytes(&self.device_secret)]).field(&[bytes(&self.trusted), &noise])
    }

    /// The salt is public, so it must not depend on the content or the passphrase.
    pub fn stretching(&self, cost: KdfCost) -> Stretching {
        let mut salt = [0; 16];
        self.mix_into(Extractor::new("sivcrypt/v1 salt")).finish().derive_into(
            "salt",
            &[],
            &mut salt,
        );
        Stretching { cost, salt }
    }
}

pub(crate) struct Keying {
    pub locks: Vec<Lock>,
    pub noise: Noise,
    pub binding: Binding,
    pub backend: Backend,
}

impl Keying {
    fn seed(&self, purpose: Purpose, binding: &Binding, content: &[u8; 32]) -> Secret {
        let start = Extractor::new("sivcrypt/v1 seed")
            .field(&[&[purpose as u8]])
            .field(&[binding.params()])
            .field(&[binding.context()]);
        let with_locks = self
            .locks
            .iter()
            .fold(start, |extractor, lock| extractor.field(&[&[lock.type_id()], lock.material()]));
        self.noise.mix_into(with_locks).field(&[content]).finish()
    }

    /// A header with our slots after `slots`.
    fn header(
        &self,
        seed: &Secret,
        binding: &Binding,
        mut slots: Vec<Slot>,
        file_key: &Secret,
    ) -> Result<Header, Error> {
        for lock in &self.locks {
            let place = u8::try_from(slots.len()).map_err(|_| Error::TooManySlots)?;
            slots.push(
                lock.seal(file_key, binding, |bytes| seed.derive_into("slot", &[&[place]], bytes))?,
            );
        }
        Header::new(binding, slots, file_key)
    }

    pub fn new_file(
        &self,
        purpose: Purpose,
        content: blake3::Hash,
    ) -> Result<(Header, Payload), Error> {
        let seed = self.seed(purpose, &self.binding, Zeroizing::new(content).as_bytes());
        let file_key = seed.derive("file key", &[]);
        let header = self.header(&seed, &self.binding, Vec::new(), &file_key)?;
        let payload = Payload::new(&file_key, &self.binding, header.size(), self.backend);
        Ok((header, payload))
    }

    pub fn change_keys(
        &self,
        binding: &Binding,
        kept: Vec<Slot>,
        file_key: &Secret,
    ) -> Result<Header, Error> {
        self.header(
            &self.seed(Purpose::ChangingKeys, binding, file_key.expose()),
            binding,
            kept,
            file_key,
        )
    }
}
