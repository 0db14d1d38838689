//! How a writer gets its file key and its slots. All of it is derived, and none is drawn.

use std::sync::Arc;

use sivcrypt_core::Backend;
use zeroize::Zeroizing;

use super::file_key::FileKey;
use super::noise::Noise;
use super::signature::sign_header;
use crate::base::error::Error;
use crate::base::secret::{Extractor, Secret};
use crate::base::wiped_box::WipedBox;
use crate::credential::signer::SigningKey;
use crate::credential::traits::Wrap;
use crate::wire::header::Header;
use crate::wire::params::Binding;
use crate::wire::position::Position;
use crate::wire::signature;
use crate::wire::slot::Slot;

/// Without it, rekeying a planted file could leak another file's key.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Ordinary = 1,
    Deterministic = 2,
    ChangingKeys = 3,
    /// Never stored: the key with which a writer checks that its input stays the same.
    Fingerprint = 4,
}

/// All that a writer knows before it sees a file.
#[derive(Clone)]
pub(crate) struct KeyMaker {
    pub locks: Arc<[Box<dyn Wrap>]>,
    pub signing_key: Option<SigningKey>,
    pub noise: Arc<WipedBox<Noise>>,
    pub binding: Binding,
    pub backend: Backend,
    pub basis: Basis,
}

/// What a file's key depends on, beside the locks and the noise.
#[derive(Clone)]
pub(crate) enum Basis {
    /// The start of what is sealed.
    Start,
    /// That, and this hash of the whole input, where no noise is known to vary.
    StartAndWhole(Secret),
    /// Only this hash of the whole input.
    Deterministic(Secret),
}

impl KeyMaker {
    /// What the specification calls the root: one secret from which all else of a header comes.
    pub fn root(&self, purpose: Purpose, binding: &Binding, content: &[&[u8]]) -> Secret {
        let start = Extractor::new("sivcrypt/v1 seed")
            .field(&[&[purpose as u8]])
            .field(&[&binding.params.to_bytes()])
            .field(&[binding.context()]);
        let with_locks = self.locks.iter().fold(start, |extractor, lock| {
            extractor.field(&[&[lock.slot_type()], lock.material()])
        });
        // Changing keys keeps the signature that is there.
        let signing_key =
            self.signing_key.iter().filter(|_| !matches!(purpose, Purpose::ChangingKeys));
        let with_signer = signing_key.fold(with_locks, |extractor, key| {
            extractor.field(&[&[signature::SLOT_TYPE], &key.signer().public_key])
        });
        self.noise.mix_into(with_signer).field(content).finish()
    }

    /// Adds our slots after those that are there.
    fn add_slots(&self, root: &Secret, key: &FileKey, slots: &mut Vec<Slot>) -> Result<(), Error> {
        for lock in self.locks.iter() {
            let place = u8::try_from(slots.len()).map_err(|_| Error::TooManySlots)?;
            let randomness = |bytes: &mut [u8]| root.derive_into("slot", &[&[place]], bytes);
            let body = lock.wrap(&key.secret, &key.binding, &randomness)?;
            slots.push(Slot::new(lock.slot_type(), body)?);
        }
        Ok(())
    }

    /// A place with no label gets one from the file key.
    pub fn new_file(
        &self,
        purpose: Purpose,
        binding: &Binding,
        mut position: Position,
        content: blake3::Hash,
    ) -> Result<(Header, FileKey), Error> {
        let start = Zeroizing::new(content);
        let root = match &self.basis {
            Basis::Start => self.root(purpose, binding, &[start.as_bytes()]),
            Basis::StartAndWhole(whole) => {
                self.root(purpose, binding, &[start.as_bytes(), whole.expose()])
            }
            Basis::Deterministic(whole) => {
                self.root(Purpose::Deterministic, binding, &[whole.expose()])
            }
        };
        let mut key = FileKey::new(root.derive("file key", &[]), binding);
        if let Position::InSeries(place) = &mut position
            && place.label == [0; 16]
        {
            let run = [&place.series[..], &place.number.to_le_bytes()];
            key.secret.derive_into("label", &run, &mut place.label);
        }
        key.position = position;
        key.signature = self
            .signing_key
            .as_ref()
            .map(|signing_key| sign_header(signing_key, &key.secret, &key.binding, position));
        let mut slots = Vec::new();
        self.add_slots(&root, &key, &mut slots)?;
        Ok((key.header_with(slots)?, key))
    }

    /// The header keeps the file's own parameters, whatever ours are.
    pub fn change_keys(&self, key: &FileKey, mut slots: Vec<Slot>) -> Result<Header, Error> {
        let root = self.root(Purpose::ChangingKeys, &key.binding, &[key.secret.expose()]);
        self.add_slots(&root, key, &mut slots)?;
        key.header_with(slots)
    }
}
