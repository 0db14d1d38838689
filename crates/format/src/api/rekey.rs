//! Changing keys in a way that can be repeated: a file gets only the slots that it lacks.

use std::io::{IoSlice, Read, Write};

use subtle::ConstantTimeEq;

use super::container::Container;
use super::decryptor::Decryptor;
use super::encryptor::{Encryptor, first_segment};
use super::reader::{Body, Reader};
use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::base::threads::Threads;
use crate::credential::traits::Wrap;
use crate::encoding::encoded::{Encoded, Encoding};
use crate::encoding::repair::monitor::RepairMonitor;
use crate::io::input::Input;
use crate::io::transfer::{self, read_fully};
use crate::keys::file_key::FileKey;
use crate::keys::keyring::Keyring;
use crate::parallel::open::Segments;
use crate::stream::release::OnDamage;
use crate::stream::sealer::Sealer;
use crate::stream::segment::Payload;
use crate::wire::header::Header;
use crate::wire::slot::{self, Slot, SlotKind};

const COPY_SIZE: usize = 256 * 1024;

/// What changing keys does with the slots that a file has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OldSlots {
    /// They go. If any did, the payload is encrypted again under a new file key, unless it is
    /// signed. For recipients alone that needs a seed or trust, as a new file does.
    Replace,
    /// They go, and the payload stays, so an old credential with the old header still opens it.
    ReplaceKeepingPayload,
    /// They stay, unknown types included.
    Keep,
    /// Those that the credentials open go, and the payload stays.
    Remove,
}

impl OldSlots {
    /// What the options of these names mean together.
    pub fn chosen(add: bool, remove: bool, keep_payload: bool) -> Self {
        match (remove, add, keep_payload) {
            (true, ..) => Self::Remove,
            (_, true, _) => Self::Keep,
            (.., true) => Self::ReplaceKeepingPayload,
            _ => Self::Replace,
        }
    }
}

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
/// let locks = Encryptor::builder().key(Key::generate()?).build()?;
/// let (rekeyer, old) = (Rekeyer::new(Some(locks), OldSlots::Replace), Decryptor::new().key(old));
/// rekeyer.prepare(&old, Container::open(&before[..])?)?.write(&mut after)?;
/// assert_eq!(rekeyer.prepare(&old, Container::open(&after[..])?)?.slots_changed(), (0, 0));
/// # Ok::<(), sivcrypt_format::Error>(())
/// ```
pub struct Rekeyer {
    locks: Option<Encryptor>,
    old_slots: OldSlots,
}

/// A container with its new header.
pub struct Rekeyed<'a> {
    container: Container<'a>,
    old_key: FileKey,
    new_key: Option<(FileKey, Encryptor)>,
    header: Header,
    slots_changed: (usize, usize),
    backend: sivcrypt_core::Backend,
}

/// What a file has, and what it lacks.
struct Inventory<'a> {
    kept: Vec<Slot>,
    missing: Vec<&'a dyn Wrap>,
}

impl Rekeyer {
    /// Of `locks`, only the credentials, the seed, the trust and the threads count.
    pub fn new(locks: Option<Encryptor>, old_slots: OldSlots) -> Self {
        Self { locks, old_slots }
    }

    /// Makes the new header. A file that needs no change may open with a new key or passphrase,
    /// in place of `credentials`.
    pub fn prepare<'a>(
        &self,
        credentials: &Decryptor,
        container: Container<'a>,
    ) -> Result<Rekeyed<'a>, Error> {
        container.require_header()?;
        let (old, keyring) = (&container.header, &credentials.keyring);
        if old.is_log() {
            return Err(Error::LogKeysAreFixed);
        }
        let openers = self.openers(keyring, old);
        let survey = |key: &FileKey, removed: &[usize]| {
            self.survey(&old.slots, key, keyring, &openers, removed)
        };
        // This comes first, so that a file which is done causes no prompt for its old passphrase.
        let done = match openers.open(old) {
            Ok(key) => {
                let Inventory { kept, missing } = survey(&key, &[])?;
                (kept.len() == old.slots.len() && missing.is_empty()).then_some(key)
            }
            Err(Error::NoMatch) => None,
            Err(error) => return Err(error),
        };
        let removes = self.old_slots == OldSlots::Remove;
        let old_key = match done {
            Some(key) if !removes => key,
            _ => keyring
                .open(old)
                .or_else(|error| done.filter(|_| matches!(error, Error::NoMatch)).ok_or(error))?,
        };

        let removed = keyring.slots_opened(&old.slots, &old_key, |_| removes)?;
        let mut wanted = survey(&old_key, &removed)?;
        let slots_changed = (wanted.missing.len(), old.slots.len() - wanted.kept.len());
        let renews = self.old_slots == OldSlots::Replace && slots_changed.1 > 0;
        let mut new_key = None;
        if let Some(locks) = self.locks.as_ref().filter(|_| renews && old.signature.is_none()) {
            // Whoever held a dropped slot knows the old file key, so that is no secret here.
            locks.check_stream()?;
            let key = locks.keys.next_file_key(&old_key);
            wanted = self.survey(&[], &key, keyring, &openers, &[])?;
            new_key = Some((key, locks.clone()));
        }
        let header = match slots_changed {
            (0, 0) => old.clone(),
            _ => self.header(new_key.as_ref().map_or(&old_key, |(key, _)| key), wanted)?,
        };
        Ok(Rekeyed {
            container,
            old_key,
            new_key,
            header,
            slots_changed,
            backend: credentials.backend,
        })
    }

    /// The keys and the passphrase among the locks. At another cost, that needs a new slot.
    fn openers(&self, credentials: &Keyring, old: &Header) -> Keyring {
        let Some(locks) = &self.locks else {
            return credentials.with_credentials_of(&Keyring::default());
        };
        let mut openers = credentials.with_credentials_of(&locks.openers);
        openers
            .passphrase
            .take_if(|_| !old.slots().any(|it| it == SlotKind::Passphrase(locks.kdf_cost)));
        openers.allowance.kdf_memory = locks.kdf_cost.limit_needed();
        openers
    }

    fn survey(
        &self,
        old: &[Slot],
        key: &FileKey,
        credentials: &Keyring,
        openers: &Keyring,
        removed: &[usize],
    ) -> Result<Inventory<'_>, Error> {
        let (mut wanted, mut missing) = (Vec::new(), Vec::<&dyn Wrap>::new());
        for lock in self.locks.iter().flat_map(|locks| locks.keys.all_locks()) {
            let randomness = |bytes: &mut [u8]| key.added_slot_randomness(lock, bytes);
            let mut place = lock.find(old, &key.secret, &key.binding, &randomness);
            if place.is_none() {
                let ring = if lock.slot_type() == slot::PASSPHRASE { openers } else { credentials };
                place = ring.slots_opened(old, key, |held| held.goes_with(lock))?.first().copied();
            }
            let is_repeat = |other: &&dyn Wrap| bool::from(other.material().ct_eq(lock.material()));
            match place {
                Some(place) => wanted.push(place),
                None if missing.iter().any(is_repeat) => {}
                None => missing.push(lock),
            }
        }
        let keeps = matches!(self.old_slots, OldSlots::Keep | OldSlots::Remove);
        let stays = |place: &usize| wanted.contains(place) || (keeps && !removed.contains(place));
        let kept = (0..old.len()).filter(stays).map(|place| old[place].clone());
        Ok(Inventory { kept: kept.collect(), missing })
    }

    fn header(
        &self,
        key: &FileKey,
        Inventory { kept, missing }: Inventory,
    ) -> Result<Header, Error> {
        let mut slots = kept.clone();
        for lock in &missing {
            let randomness = |bytes: &mut [u8]| key.added_slot_randomness(*lock, bytes);
            let body = lock.wrap(&key.secret, &key.binding, &randomness)?;
            slots.push(Slot::new(lock.slot_type(), body)?);
        }
        self.locks
            .iter()
            .try_for_each(|locks| locks.keys.check_mix(&kept, missing.iter().copied()))?;
        if slots.iter().all(|slot| matches!(slot.kind, SlotKind::Unknown(_))) {
            return Err(Error::LastSlot);
        }
        key.header_with(slots)
    }
}

impl Rekeyed<'_> {
    /// The new header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// How many locks are new, and how many slots go. With none of either, the file needs no writing.
    pub fn slots_changed(&self) -> (usize, usize) {
        self.slots_changed
    }

    /// Whether the payload stays as it is, under its old file key.
    pub fn keeps_payload(&self) -> bool {
        self.new_key.is_none()
    }

    /// Writes the whole container. A payload that is kept is not verified. Armor stays armor, and
    /// keeps its indentation, its encoding and the text around it. Repair data is made anew, and
    /// damage that it cannot mend is an error.
    pub fn write(self, mut output: impl Write + Send) -> Result<(), Error> {
        let (percent, repair) = (self.container.parity_percent(), self.container.repair);
        let payload = Payload::new(&self.old_key, self.container.header.size(), self.backend);
        let segments =
            Segments::new(self.container.stored, payload, OnDamage::Fail, Default::default());
        let mut old = Reader::new(Body::Plain(segments), None);
        let put = |old: &mut Reader, output: &mut (dyn Write + Send), encoding| {
            let threads = self.new_key.as_ref().map_or(Threads(1), |(_, locks)| locks.threads);
            let mut output = Encoded::new(output, encoding, threads)?;
            let written = match &self.new_key {
                Some((key, locks)) => seal_anew(&self.header, key, locks, old, &mut output),
                None => copy(&self.header, old.stored_mut(), &repair, &mut output),
            };
            written.map_err(|error| repair.iter().fold(error, |error, it| it.explain(error)))?;
            output.finish().map(drop)
        };
        let Some(armor) = old.stored_mut().armor() else {
            return put(
                &mut old,
                &mut output,
                Encoding::with_parity(percent.unwrap_or(0), self.backend)?,
            );
        };
        transfer::write_all(&mut output, &mut [IoSlice::new(&armor.surroundings().before)])?;
        let mut restyled = armor.surroundings().restyle(&mut output);
        put(&mut old, &mut restyled, Encoding::Armor)?;
        let after = old.stored_mut().armor().map_or(&[][..], |armor| &armor.surroundings().after);
        transfer::write_all(&mut output, &mut [IoSlice::new(after)])?;
        transfer::flush(&mut output)
    }
}

/// Frames stay as they are.
fn seal_anew(
    header: &Header,
    key: &FileKey,
    locks: &Encryptor,
    old: &mut Reader,
    output: &mut Encoded<impl Write + Send>,
) -> Result<(), Error> {
    let mut source = Input::stream(old).open()?;
    let (mut first, len) = first_segment(&mut source)?;
    let sealer = Sealer::under(header, key, &locks.keys, &mut first[..len], output)?;
    locks.seal_rest(sealer, len, source, None, output).map(drop)
}

fn copy(
    header: &Header,
    payload: &mut impl Read,
    repair: &Option<RepairMonitor>,
    output: &mut Encoded<impl Write>,
) -> Result<(), Error> {
    output.write(&mut [IoSlice::new(header.as_bytes())])?;
    let mut buffer = Buffer::new(COPY_SIZE)?;
    loop {
        let len = read_fully(payload, &mut buffer)?;
        // Under new checksums, lost blocks would look good, and no copy could mend them.
        repair.iter().try_for_each(RepairMonitor::require_repairable)?;
        output.write(&mut [IoSlice::new(&buffer[..len])])?;
        if len < buffer.len() {
            return Ok(());
        }
    }
}
