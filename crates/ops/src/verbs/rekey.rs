//! Changing the keys of files, in place or on their way through.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use sivcrypt_format::{Container, Decryptor, Error, Input, OldSlots, Rekeyed, Rekeyer, Repairer};
use sivcrypt_fs::{FileWriter, Location, LockedFile};

use crate::credentials::keys::{KeyOptions, Keys};
use crate::credentials::locks::{LockOptions, Locks};
use crate::failure::{About, Failure, Status, cannot};
use crate::remedy::Remedy;
use crate::session::Session;
use crate::source::Source;
use crate::target::{Content, Outputs, Sink, Target};

/// A change of keys, for any number of files and threads.
pub struct Rekeying {
    keys: Keys,
    locks: Option<Locks>,
    context: Vec<u8>,
    old_slots: OldSlots,
}

/// What became of one file. If no slot was added or dropped, it needed no change.
#[allow(missing_docs)]
pub struct KeyChange {
    pub slots_added: usize,
    pub slots_dropped: usize,
    /// Whether it is still under its old file key.
    pub payload_kept: bool,
}

impl Rekeying {
    /// Reads the credentials that open the files, and their new locks.
    pub fn read(
        keys: KeyOptions,
        locks: LockOptions,
        old_slots: OldSlots,
        session: &Session,
    ) -> Result<Self, Failure> {
        if locks.is_empty() && old_slots != OldSlots::Remove {
            return Err(Failure::usage("no new lock was given").remedy(Remedy::GiveNewLock));
        }
        let ((mut keys, mut vault), both_roles) = (keys.read(session)?, locks.both_roles);
        let locks = (!locks.is_empty()).then(|| locks.read(&mut vault, false)).transpose()?;
        if old_slots == OldSlots::Remove && !both_roles {
            keys.drop_helpers();
        }
        Ok(Self { keys: keys.finish(&vault)?, locks, context: vault.context, old_slots })
    }

    /// The session, which now knows the credentials' files.
    pub fn session(&self) -> &Session {
        &self.keys.session
    }

    /// Tries the old credentials on a file, if a wrong one would otherwise cost a prompt or a step
    /// of the seed.
    pub fn check(&self, name: &str, location: &Location) -> Result<(), Failure> {
        let Some(locks) = self.locks.as_ref().filter(|locks| locks.is_costly) else {
            return Ok(());
        };
        let file = location.open().about(name)?;
        let container = || Container::open(Input::positioned(&file)).about(name);
        let new = locks.secrets.add_openers(Decryptor::new().context(&self.context[..]));
        match locks
            .secrets
            .passphrase()?
            .into_iter()
            .fold(new, Decryptor::passphrase)
            .unlock(container()?)
        {
            Ok(_) => Ok(()),
            Err(_) => self.keys.unlock(container()?).map(drop).about(name),
        }
    }

    /// The first call prompts, advances the seed and runs Argon2.
    pub fn rekeyer(&self) -> Result<Rekeyer, Failure> {
        let built = self.locks.as_ref().map(|locks| locks.encryptor().cloned()).transpose();
        let locks = built
            .map_err(|it| it.instead_of(&Remedy::GivePassphrase, Remedy::GiveNewPassphrase))?;
        Ok(Rekeyer::new(locks, self.old_slots))
    }

    /// Replaces a file in one step, unless it needs no change.
    pub fn in_place(
        &self,
        name: &str,
        location: &Location,
        no_sync: bool,
    ) -> Result<KeyChange, Failure> {
        let work = || {
            let locked = LockedFile::open(location)?;
            let container = Container::open(Input::positioned(locked.file()))?;
            let has_blocks = container.parity_percent().is_some();
            let payload_start = (!container.is_armored() && !has_blocks)
                .then(|| container.header().as_bytes().len());
            let (rekeyed, change) = self.prepare(container)?;
            if rekeyed.slots_changed() == (0, 0) {
                return Ok(change);
            } else if has_blocks
                && Repairer::new(Input::positioned(locked.file())).check()?.holds_more()
            {
                return Err(Error::HoldsMore.into());
            }
            let (replacement, header) = (
                locked.start_replacement()?.nudge_times().sync(!no_sync),
                rekeyed.header().clone(),
            );
            match payload_start.filter(|_| change.payload_kept) {
                Some(start) => {
                    drop(rekeyed);
                    copy_under(header.as_bytes(), &locked, start as u64, replacement.file())
                        .map_err(cannot("copy"))?;
                }
                None => rekeyed
                    .write(FileWriter::new(replacement.file()))
                    .map_err(|it| self.of_payload(it.into()))?,
            }
            self.session().replace((locked, replacement), name, "keys")?;
            self.warn_if_signed(&header, &change, name);
            Ok::<_, Failure>(change)
        };
        work().about(name)
    }

    /// Writes the changed file elsewhere. `outputs` gives the rules for armor or a binary file.
    pub fn to(
        &self,
        source: Source,
        target: Target,
        outputs: impl FnOnce(Content) -> Outputs,
    ) -> Result<(Sink, KeyChange), Failure> {
        let (name, container) = (source.name.clone(), source.container(self.session(), false)?);
        let mut sink =
            outputs(if container.is_armored() { Content::Text } else { Content::Binary })
                .create(target)?;
        let (rekeyed, change) = self.prepare(container).about(&name)?;
        self.warn_if_signed(rekeyed.header(), &change, &name);
        let written = rekeyed.write(&mut sink);
        written.map_err(|error| self.of_payload(Failure::in_transfer(error, name, &sink.name)))?;
        Ok((sink, change))
    }

    fn prepare<'a>(&self, container: Container<'a>) -> Result<(Rekeyed<'a>, KeyChange), Failure> {
        let rekeyer = self.rekeyer()?;
        // An earlier run may have left the file with nothing that we hold.
        let rerun = match (&self.locks, self.old_slots) {
            (Some(Locks { has_secrets: true, .. }), _) | (_, OldSlots::Keep) => {
                Remedy::InspectSlots
            }
            (Some(Locks { has_recipients: true, .. }), _) => Remedy::GiveNewIdentityToo,
            _ => Remedy::SlotMayBeRemoved,
        };
        let rekeyed =
            self.keys.open_with(container, |keys, container| rekeyer.prepare(keys, container));
        let rekeyed = rekeyed.map_err(|failure| {
            failure
                .instead_of(&Remedy::InspectSlots, rerun)
                .instead_of(&Remedy::SeedOrTrust, Remedy::SeedOrTrustOrKeepPayload)
        })?;
        let ((slots_added, slots_dropped), payload_kept) =
            (rekeyed.slots_changed(), rekeyed.keeps_payload());
        Ok((rekeyed, KeyChange { slots_added, slots_dropped, payload_kept }))
    }

    fn of_payload(&self, failure: Failure) -> Failure {
        let is_new_damage =
            failure.status == Status::Damaged && self.old_slots == OldSlots::Replace;
        if is_new_damage {
            failure.instead_of(&Remedy::Salvage, Remedy::KeepPayload)
        } else {
            failure
        }
    }

    fn warn_if_signed(&self, header: &sivcrypt_format::Header, change: &KeyChange, name: &str) {
        if self.old_slots == OldSlots::Replace
            && change.slots_dropped > 0
            && header.signer().is_some()
        {
            self.session().warn(format_args!(
                "{name}: it is signed, so its payload keeps its key, which an old credential and the old header still give"
            ));
        }
    }
}

/// Between two files, `io::copy` leaves the work to the kernel where it can.
fn copy_under(
    header: &[u8],
    old: &LockedFile,
    payload_start: u64,
    mut new: &File,
) -> io::Result<()> {
    new.write_all(header)?;
    let mut source = old.file();
    source.seek(SeekFrom::Start(payload_start))?;
    if payload_start + io::copy(&mut source, &mut new)? != old.size() {
        return Err(io::Error::other("the file changed while it was being read"));
    }
    Ok(())
}
