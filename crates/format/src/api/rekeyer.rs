//! Changing keys in a way that can be repeated: a file gets only the slots that it lacks.

use std::io::Write;

use sivcrypt_core::Backend;
use subtle::ConstantTimeEq;

use super::builder::EncryptorBuilder;
use super::container::Container;
use super::decryptor::Decryptor;
use super::encryptor::Encryptor;
use super::rekey::{self, OldSlots};
use crate::base::error::Error;
use crate::base::kdf_cost::KdfCost;
use crate::credential::traits::Wrap;
use crate::keys::file_key::FileKey;
use crate::keys::keyring::Keyring;
use crate::wire::header::Header;
use crate::wire::slot::{self, Slot, SlotKind};

/// Brings files to a set of locks, and knows those that have got there.
///
/// It knows the slot of a key or a passphrase by opening it, and that of a recipient if a
/// `Rekeyer` made it, or if the recipient's identity is among the credentials.
///
/// ```
/// use sivcrypt_format::{Container, Decryptor, Encryptor, Input, Key, OldSlots, Rekeyer};
///
/// let (old, mut before, mut after) = (Key::generate()?, Vec::new(), Vec::new());
/// Encryptor::builder().key(old.clone()).build()?.encrypt(Input::stream(&b"x"[..]), &mut before)?;
///
/// let rekeyer = Rekeyer::new(Encryptor::builder().key(Key::generate()?), OldSlots::Replace)?;
/// let old = Decryptor::new().key(old);
/// rekeyer.prepare(&old, Container::open(Input::stream(&before[..]))?)?.write(&mut after)?;
/// let again = rekeyer.prepare(&old, Container::open(Input::stream(&after[..]))?)?;
/// assert_eq!((again.slots_added(), again.slots_dropped()), (0, 0));
/// # Ok::<(), sivcrypt_format::Error>(())
/// ```
pub struct Rekeyer {
    locks: Option<Encryptor>,
    /// The keys and the passphrase among the locks.
    openers: Keyring,
    kdf_cost: KdfCost,
    old_slots: OldSlots,
    removes: bool,
}

/// A container with its new header.
pub struct Rekeyed<'a> {
    container: Container<'a>,
    header: Header,
    added: usize,
    backend: Backend,
}

/// What a file has, and what it lacks.
struct Survey<'a> {
    kept: Vec<Slot>,
    missing: Vec<&'a dyn Wrap>,
}

impl Rekeyer {
    /// Of `locks`, only the credentials, the passphrase's cost, the seed and the trust count.
    pub fn new(locks: EncryptorBuilder, old_slots: OldSlots) -> Result<Self, Error> {
        let (openers, kdf_cost) = locks.openers();
        Ok(Self { locks: Some(locks.build()?), openers, kdf_cost, old_slots, removes: false })
    }

    /// Drops the slots that the credentials open, keeps the others, and adds any `locks`.
    pub fn removing(locks: Option<EncryptorBuilder>) -> Result<Self, Error> {
        let (openers, kdf_cost) = Default::default();
        let old_slots = OldSlots::Keep;
        let bare = Self { locks: None, openers, kdf_cost, old_slots, removes: true };
        let rekeyer = locks.map_or(Ok(bare), |locks| Self::new(locks, old_slots))?;
        Ok(Self { removes: true, ..rekeyer })
    }

    /// Makes the new header. A file that needs no change may open with a new key or passphrase,
    /// in place of `credentials`.
    pub fn prepare<'a>(
        &self,
        credentials: &Decryptor,
        container: Container<'a>,
    ) -> Result<Rekeyed<'a>, Error> {
        container.require_changeable_keys()?;
        let (header, added) = self.new_header(&credentials.keyring, &container.header)?;
        Ok(Rekeyed { container, header, added, backend: credentials.backend })
    }

    fn new_header(&self, credentials: &Keyring, old: &Header) -> Result<(Header, usize), Error> {
        let mut openers = credentials.with_credentials_of(&self.openers);
        // At another cost, the same passphrase needs a new slot.
        openers
            .passphrase
            .take_if(|_| !old.slots().any(|kind| kind == SlotKind::Passphrase(self.kdf_cost)));
        openers.allowance.kdf_memory = self.kdf_cost.limit_needed();
        let survey = |key: &FileKey, removed: &[usize]| {
            self.survey(old, key, credentials, &openers, removed)
        };
        // This comes first, so that a file which is done causes no prompt for its old passphrase.
        let is_done = match openers.open(old) {
            Ok(key) => {
                let Survey { kept, missing } = survey(&key, &[])?;
                kept.len() == old.slots.len() && missing.is_empty()
            }
            Err(Error::NoMatch) => false,
            Err(error) => return Err(error),
        };
        let key = match (!is_done || self.removes).then(|| credentials.open(old)) {
            Some(Err(Error::NoMatch)) if is_done => return Ok((old.clone(), 0)),
            Some(key) => key?,
            None => return Ok((old.clone(), 0)),
        };

        let removed = credentials.slots_opened(&old.slots, &key, |_| self.removes)?;
        let Survey { kept: mut slots, missing } = survey(&key, &removed)?;
        for lock in &missing {
            let randomness = |bytes: &mut [u8]| key.added_slot_randomness(*lock, bytes);
            let body = lock.wrap(&key.secret, &key.binding, &randomness)?;
            slots.push(Slot::new(lock.slot_type(), body)?);
        }
        if slots.iter().all(|slot| matches!(slot.kind, SlotKind::Unknown(_))) {
            return Err(Error::LastSlot);
        }
        Ok((key.header_with(slots)?, missing.len()))
    }

    fn survey(
        &self,
        old: &Header,
        key: &FileKey,
        credentials: &Keyring,
        openers: &Keyring,
        removed: &[usize],
    ) -> Result<Survey<'_>, Error> {
        let (mut wanted, mut missing) = (Vec::new(), Vec::<&dyn Wrap>::new());
        for lock in self.locks.iter().flat_map(|locks| locks.keys.locks.iter()).map(|lock| &**lock)
        {
            let randomness = |bytes: &mut [u8]| key.added_slot_randomness(lock, bytes);
            let mut place = lock.find(&old.slots, &key.secret, &key.binding, &randomness);
            if place.is_none() {
                let ring = if lock.slot_type() == slot::PASSPHRASE { openers } else { credentials };
                let opened = ring.slots_opened(&old.slots, key, |held| held.goes_with(lock))?;
                place = opened.first().copied();
            }
            let is_repeat = |other: &&dyn Wrap| bool::from(other.material().ct_eq(lock.material()));
            match place {
                Some(place) => wanted.push(place),
                None if missing.iter().any(is_repeat) => {}
                None => missing.push(lock),
            }
        }
        let stays = |place: &usize| {
            wanted.contains(place) || (self.old_slots == OldSlots::Keep && !removed.contains(place))
        };
        let kept = (0..old.slots.len()).filter(stays).map(|place| old.slots[place].clone());
        Ok(Survey { kept: kept.collect(), missing })
    }
}

impl Rekeyed<'_> {
    /// The new header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// How many slots are new.
    pub fn slots_added(&self) -> usize {
        self.added
    }

    /// How many slots go. If none go and none are new, the file needs no writing.
    pub fn slots_dropped(&self) -> usize {
        self.container.header.slots.len() + self.added - self.header.slots.len()
    }

    /// Writes the whole container, as [`Unlocked::rekey`](crate::Unlocked::rekey) does.
    pub fn write(self, output: impl Write) -> Result<(), Error> {
        rekey::write_under(&self.header, self.container, self.backend, output)
    }
}
