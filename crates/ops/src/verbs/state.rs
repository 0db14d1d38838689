//! The file that `pack` keeps a series' state in. Any doubt costs bytes, never data.

use std::fs::File;
use std::io;
use std::path::Path;

use sivcrypt_archive::{Condition, Error, Snapshot};
use sivcrypt_format::{Container, Encryptor, Input};
use sivcrypt_fs::{
    Access, FileInfo, FileKind, FileTrace, IfExists, Location, LockedFile, OutputPolicy,
    Replacement,
};

use crate::escape::escape;
use crate::failure::{About, Failure, cannot};
use crate::nights::survey::Surveyor;
use crate::remedy::Remedy;
use crate::session::Session;
use crate::shelf::Shelf;
use crate::target::Target;

/// The lock makes a second run wait, and then build on this one.
pub struct State {
    pub name: String,
    pub locked: LockedFile,
    pub snapshot: Snapshot,
    /// With the chain's salt.
    pub encryptor: Encryptor,
}

/// What an archive is about to take the place of.
#[derive(Clone, Copy, Default)]
pub enum Replaced {
    #[default]
    Nothing,
    /// An archive that is this night of this series.
    Night([u8; 16], u64),
    /// One that has no place.
    Unplaced,
    Unknown,
    /// A shell has emptied its file already, so only the state can know what that was.
    Emptied(FileTrace),
}

/// What decides whether a run can build on the last.
pub struct Circumstances<'a> {
    pub full: bool,
    pub same_chain: bool,
    pub replaced: (Replaced, &'a str),
    pub shelf: Option<&'a dyn Shelf>,
    /// Whether what the shelf lacks counts as lost.
    pub checks_shelf: bool,
    pub syncs: bool,
}

impl Replaced {
    pub fn by(target: &Target) -> Self {
        match (target.existing(), target.open_existing().map(|it| Container::open(Input::from(it))))
        {
            (None, _) => Self::Nothing,
            (Some(info), _) if info.kind == FileKind::BlockDevice => Self::Unknown,
            (_, Some(Ok(container))) => match container.header().place() {
                Some(place) => Self::Night(place.series, place.number),
                None if container.header().has_frames() => Self::Unplaced,
                None => Self::Nothing,
            },
            (_, Some(Err(sivcrypt_format::Error::NotSivcrypt(_)))) => Self::Nothing,
            _ => Self::Unknown,
        }
    }

    fn may_be_in_chain(self, snapshot: &Snapshot) -> bool {
        snapshot.base.is_some_and(|base| match self {
            Self::Nothing => false,
            Self::Night(series, number) => Some(series) == snapshot.series && number >= base.first,
            Self::Unplaced => base.first == 0,
            Self::Unknown => true,
            Self::Emptied(file) => {
                snapshot.outputs.iter().any(|it| it.may_be(&file))
                    || snapshot.older_outputs.is_some_and(|time| file.may_be_from_before(time))
            }
        })
    }
}

fn name_of(path: &Path) -> String {
    format!("state file {}", escape(path))
}

fn lock_and_read(path: &Path) -> Result<(LockedFile, Snapshot), Failure> {
    let locked = LockedFile::open(&Location::named(path))?;
    match Snapshot::read(locked.file()) {
        Ok(snapshot) => Ok((locked, snapshot)),
        Err(Error::Io { source, .. }) => Err(Failure::cannot("read", source)),
        Err(error) => Err(Failure::io(error).remedy(Remedy::StartNewChain)),
    }
}

fn exists(path: &Path) -> Result<bool, Failure> {
    path.try_exists().map_err(cannot("open"))
}

impl State {
    /// Fails if the file is there and cannot be used. It keeps no lock.
    pub fn check(path: &Path) -> Result<(), Failure> {
        exists(path)
            .and_then(|exists| if exists { lock_and_read(path).map(drop) } else { Ok(()) })
            .about(name_of(path))
    }

    /// Gives this run its number, on stable storage, and decides what it builds on.
    pub fn reserve(
        path: &Path,
        encryptor: &Encryptor,
        run: &Circumstances,
        session: &Session,
    ) -> Result<Self, Failure> {
        let (name, mut reserved) = (name_of(path), None::<(Snapshot, Encryptor)>);
        loop {
            if !exists(path).about(&name)? {
                let policy =
                    OutputPolicy::new(Access::Private).if_exists(IfExists::Skip).sync(false);
                let empty = policy.create(&Location::named(path), None).about(&name)?;
                empty.map(|it| it.commit()).transpose().about(&name)?;
            }
            // Replacing the file gave up its lock, so another run may have come between.
            let (locked, mut snapshot) = lock_and_read(path).about(&name)?;
            if let Some((ours, encryptor)) =
                reserved.filter(|(it, _)| (it.series, it.runs) == (snapshot.series, snapshot.runs))
            {
                return Ok(Self { name, locked, snapshot: ours, encryptor });
            }
            if snapshot.series.is_none() {
                snapshot.series = Some(encryptor.new_secret(b"series")?.as_chunks().0[0]);
                let last_change =
                    FileInfo::of(locked.file()).map_err(cannot("read")).about(&name)?.changed;
                snapshot.older_outputs = snapshot.base.map(|_| FileTrace::time_of(last_change));
            }
            let (mut stored, encryptor) =
                (snapshot.clone(), decide(&mut snapshot, encryptor, run, session)?);
            // If this run ends between its two commits, the next must not build on what is gone.
            if run.replaced.0.may_be_in_chain(&stored) {
                stored.forget_chain();
            }
            stored.runs = snapshot.runs;
            let replacement = locked.start_replacement().about(&name)?.sync(run.syncs);
            stored
                .write(locked.file(), replacement.file())
                .map_err(cannot("write"))
                .about(&name)?;
            locked.replace_with(replacement).about(&name)?;
            reserved = Some((snapshot, encryptor));
        }
    }

    /// It is started before the work, so that a folder that cannot take it fails early.
    pub fn successor(&self, syncs: bool) -> Result<Replacement, Failure> {
        Ok(self.locked.start_replacement().about(&self.name)?.sync(syncs))
    }

    pub fn note_output(&mut self, file: &File) {
        self.snapshot.outputs.extend(FileTrace::of(file));
    }

    /// For when the archive is known to be stored.
    pub fn advance(
        self,
        (next, written): (Replacement, io::Result<()>),
        session: &Session,
    ) -> Result<(), Failure> {
        let saved = written
            .map_err(cannot("write"))
            .and_then(|()| session.replace((self.locked, next), &self.name, "state"));
        saved.map_err(|it| it.about(&self.name).remedy(Remedy::NextIncrementIsLarger))
    }
}

/// Takes the next number, and forgets the chain if the archive must be a full one.
fn decide(
    snapshot: &mut Snapshot,
    encryptor: &Encryptor,
    run: &Circumstances,
    session: &Session,
) -> Result<Encryptor, Failure> {
    let (series, mut is_lost) = (snapshot.series.unwrap_or_default(), None);
    if let Some(listing) = run.shelf.map(Shelf::list).transpose()?.flatten() {
        let (name, surveyor) = (listing.name.clone(), Surveyor::keyless(session));
        let survey = surveyor.survey(surveyor.files(vec![listing])?)?;
        let nights =
            || survey.series.iter().flat_map(|it| &it.0).filter(|it| it.place.series == series);
        snapshot.runs = nights().map(|it| it.place.number).fold(snapshot.runs, u64::max);
        let has = |label| {
            nights().any(|it| it.place.label == label && it.condition <= Condition::Unplaced)
        };
        // Of archives with no place, all that shows is whether there are any.
        let has_unplaced = survey.unplaced.iter().any(|it| it.fault.is_none());
        let has_chain = snapshot
            .base
            .is_none_or(|base| if base.has_place() { has(base.label) } else { has_unplaced });
        is_lost = (run.checks_shelf && !has_chain).then_some(name);
    }
    snapshot.runs = snapshot.runs.checked_add(1).ok_or_else(|| {
        Failure::io("the series has run out of numbers").remedy(Remedy::StartNewChain)
    })?;

    if run.full {
        snapshot.forget_tree();
    } else if run.replaced.0.may_be_in_chain(snapshot) {
        session.warn(format_args!(
            "{}: it may have held an archive of this chain, so a full one takes its place",
            run.replaced.1
        ));
        snapshot.forget_chain();
    } else if let Some(name) = is_lost {
        session.warn(format_args!("{name}: it does not hold the whole chain that the last run built on, so this archive is a full one"));
        snapshot.forget_chain();
    }
    let salted =
        snapshot.salt.map_or_else(|| Ok(encryptor.clone()), |salt| encryptor.with_salt(salt))?;
    let mut locks = salted.lock_digests(&series);
    if !snapshot.locks.is_empty() && !run.same_chain {
        locks.retain(|lock| snapshot.locks.contains(lock));
    }
    if locks.is_empty() {
        session.warn(
            "no one credential would open this archive and those before it, so it is a full one",
        );
        snapshot.forget_chain();
        (snapshot.locks, snapshot.salt) = (encryptor.lock_digests(&series), encryptor.salt());
        return Ok(encryptor.clone());
    }
    (snapshot.locks, snapshot.salt) = (locks, salted.salt().or(snapshot.salt));
    Ok(salted)
}
