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
use crate::wire::slot::{Slot, SlotKind};

/// Without it, rekeying a planted file could leak another file's key.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Ordinary = 1,
    Deterministic = 2,
    ChangingKeys = 3,
    /// Never stored: the key with which a writer checks that its input stays the same.
    Fingerprint = 4,
    /// Never stored: what the names and the id of an archive come from.
    Naming = 5,
}

/// All that a writer knows before it sees a file.
#[derive(Clone)]
pub(crate) struct KeyMaker {
    pub locks: Arc<[Arc<dyn Wrap>]>,
    pub signing_key: Option<SigningKey>,
    pub noise: Arc<WipedBox<Noise>>,
    pub binding: Binding,
    pub position: Position,
    pub backend: Backend,
    pub basis: Basis,
    pub allows_mixed: bool,
}

/// What a file's key depends on, beside the locks and the noise.
#[derive(Clone)]
pub(crate) enum Basis {
    /// The start of what is sealed.
    Start,
    /// That, and this digest of the rest, where no noise is known to vary.
    StartAndWhole(Secret),
    /// Only this hash of the whole input.
    Deterministic(Secret),
}

pub(crate) type SharedKeyMaker = Arc<WipedBox<KeyMaker>>;

impl KeyMaker {
    pub fn shared(self) -> SharedKeyMaker {
        WipedBox::new(self).into()
    }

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

    /// Refuses to put a post-quantum public key and a classic one on one file. Nothing tells of an
    /// `old` plugin's slot, so it counts as classic only against a new post-quantum one.
    pub fn check_mix<'a>(
        &self,
        old: &[Slot],
        new: impl Iterator<Item = &'a dyn Wrap>,
    ) -> Result<(), Error> {
        let new: Vec<_> = new.filter_map(Wrap::is_post_quantum).collect();
        let had = |kind| old.iter().any(|slot| slot.kind == kind);
        let (adds_quantum, adds_classic) = (new.contains(&true), new.contains(&false));
        let mixes = adds_classic && (adds_quantum || had(SlotKind::XWing))
            || adds_quantum && (had(SlotKind::X25519) || had(SlotKind::Plugin));
        if mixes && !self.allows_mixed { Err(Error::MixedRecipients) } else { Ok(()) }
    }

    pub fn all_locks(&self) -> impl Iterator<Item = &dyn Wrap> {
        self.locks.iter().map(|lock| &**lock)
    }

    fn slots(&self, root: &Secret, key: &FileKey) -> Result<Vec<Slot>, Error> {
        let mut slots = Vec::new();
        for (place, lock) in (0..=u8::MAX).zip(self.all_locks()) {
            let randomness = |bytes: &mut [u8]| root.derive_into("slot", &[&[place]], bytes);
            let body = lock.wrap(&key.secret, &key.binding, &randomness)?;
            slots.push(Slot::new(lock.slot_type(), body)?);
        }
        self.check_mix(&[], self.all_locks()).map(|()| slots)
    }

    pub fn new_file(
        &self,
        purpose: Purpose,
        binding: &Binding,
        position: Position,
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
        key.position = position;
        key.signature = self
            .signing_key
            .as_ref()
            .map(|signing_key| sign_header(signing_key, &key.secret, &key.binding, position));
        Ok((key.header_with(self.slots(&root, &key)?)?, key))
    }

    /// A key to take the place of `old`. The file keeps its own parameters, whatever ours are.
    pub fn next_file_key(&self, old: &FileKey) -> FileKey {
        let root = self.root(Purpose::ChangingKeys, &old.binding, &[old.secret.expose()]);
        FileKey {
            position: old.position,
            ..FileKey::new(root.derive("file key", &[]), &old.binding)
        }
    }
}
