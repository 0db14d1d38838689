//! Getting at indexes and tars through the container, and holding the two against each other.

use std::io::Write;

use sivcrypt_format::{ErrorKind, Findings, Indexed, Unlocked};

use crate::catalog::Catalog;
use crate::entry::{Entry, Kind, Member};
use crate::error::{Error, Fault, Notice};
use crate::index::{self, Collector, Index};
use crate::limits::{self, Limit};
use crate::name::Order;
use crate::tar::read::{Scanner, Visitor};

/// Hashes the records that an index must have for the members that it is shown.
pub(crate) struct Audit {
    number: usize,
    order: Order,
    count: usize,
    hasher: blake3::Hasher,
    record: Vec<u8>,
}

impl Audit {
    pub fn new(number: usize) -> Self {
        let (order, hasher) = Default::default();
        Self { number, order, count: 0, hasher, record: Vec::new() }
    }

    pub fn add(&mut self, entry: &Entry) -> Result<(), Error> {
        let admitted = self.order.admit(&entry.name, entry.kind == Kind::Folder);
        admitted.map_err(|fault| fault.of(self.number))?;
        self.count += 1;
        if self.count > limits::ENTRIES {
            return Err(Fault::from(Limit::Entries).of(self.number));
        }
        self.record.clear();
        entry.write_record(&mut self.record);
        self.hasher.update(&self.record);
        Ok(())
    }

    /// Parses the index that came after a tar, and checks it against that tar.
    pub fn conclude(
        &self,
        scanner: &Scanner<impl Visitor>,
        bytes: Vec<u8>,
    ) -> Result<Index, Error> {
        let index = Index::parse(bytes).map_err(|fault| fault.of(self.number))?;
        let agrees = scanner.is_closed()
            && scanner.link == Some(index.link)
            && self.hasher.finalize() == index.records_hash();
        if agrees { Ok(index) } else { Err(Fault::Disagreement.of(self.number)) }
    }
}

impl Visitor for Audit {
    fn begin(&mut self, member: Member) -> Result<(), Error> {
        self.add(&member.entry)
    }
}

/// A failure to write was the scanner's or the collector's, and they know why.
pub(crate) fn explain<T>(
    result: Result<T, sivcrypt_format::Error>,
    number: usize,
    scanner_failure: &mut Option<Error>,
    index: Option<&Collector>,
) -> Result<T, Error> {
    result.map_err(|error| match scanner_failure.take() {
        Some(failure) => failure,
        None if index.is_some_and(|it| it.is_past_limit) => Fault::from(Limit::Index).of(number),
        None => Fault::from(error).of(number),
    })
}

/// The fault, if the error is damage that salvage can go around. An unreadable sector is some.
pub(crate) fn as_damage(error: Error, salvages: bool) -> Result<Fault, Error> {
    match error {
        Error::Archive { fault: Fault::Container(cause), .. }
            if salvages
                && (cause.kind() == ErrorKind::Damaged
                    || matches!(cause, sivcrypt_format::Error::Read(_))) =>
        {
            Ok(cause.into())
        }
        error => Err(error),
    }
}

/// Reads a whole archive in order, and gives its index once all is checked.
pub(crate) fn read_through<V: Visitor + AsRef<Audit>>(
    archive: &mut Indexed,
    scanner: &mut Scanner<V>,
) -> Result<Index, Error> {
    let (mut index, number) = (Collector::default(), scanner.visitor.as_ref().number);
    let result = archive.decrypt(&mut *scanner, &mut index);
    explain(result, number, &mut scanner.failure, Some(&index))?;
    scanner.visitor.as_ref().conclude(scanner, index.bytes)
}

impl AsRef<Audit> for Audit {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// The archives that were given.
pub(crate) enum Sources<'a> {
    /// A single one that can only be read through.
    Stream(Box<Indexed<'a>>),
    Seekable(Vec<Indexed<'a>>, Catalog),
}

impl<'a> Sources<'a> {
    /// A chain, or salvage, needs the indexes first, so a stream is then copied to a temporary
    /// file. The copy is still encrypted.
    pub fn open(
        archives: impl IntoIterator<Item = Unlocked<'a>>,
        salvages: bool,
        notify: &mut dyn FnMut(Notice),
    ) -> Result<Self, Error> {
        let mut opened = Vec::new();
        for (number, unlocked) in archives.into_iter().enumerate() {
            let archive = unlocked.indexed().map_err(|_| Fault::NotAnArchive.of(number))?;
            opened.push(if salvages { archive.salvaging() } else { archive });
        }
        let is_single = opened.len() == 1;
        if let Some(only) = opened.pop_if(|it| is_single && !salvages && !it.is_seekable()) {
            return Ok(Self::Stream(only.into()));
        }

        let mut indexes = Vec::new();
        for (number, archive) in opened.iter_mut().enumerate() {
            if !archive.is_seekable() {
                let failed = |error| Error::io("keep a copy", std::env::temp_dir(), error);
                match archive.spool(tempfile::tempfile().map_err(failed)?) {
                    Err(sivcrypt_format::Error::Write(error)) => {
                        return Err(failed(std::io::Error::new(error.kind(), error)));
                    }
                    result => explain(result, number, &mut None, None)?,
                }
            }
            let mut index = Collector::default();
            let result = archive.read_index(&mut index);
            let index = match explain(result, number, &mut None, Some(&index)) {
                Ok(()) => Index::parse(index.bytes).map_err(|fault| fault.of(number))?,
                Err(error) => {
                    let fault = as_damage(error, salvages)?;
                    let rebuilt = rebuild_index(archive, number)?;
                    if rebuilt.is_none() && is_single {
                        return Err(fault.of(number));
                    }
                    notify(Notice::Damage(number, fault));
                    notify(Notice::IndexLost(number));
                    let Some(rebuilt) = rebuilt else { continue };
                    rebuilt
                }
            };
            indexes.push((number, index));
        }
        Ok(Self::Seekable(opened, Catalog::new(indexes)?))
    }
}

/// The index of the members before the first damage. Past it, a tar inside a file could pass for
/// the archive's own.
fn rebuild_index(archive: &mut Indexed, number: usize) -> Result<Option<Index>, Error> {
    struct Rebuild(usize, index::Builder);

    impl Visitor for Rebuild {
        fn begin(&mut self, member: Member) -> Result<(), Error> {
            self.1.add(&member.entry).map_err(|limit| Fault::from(limit).of(self.0))
        }
    }

    let mut scanner = Scanner::new(number, 0, Rebuild(number, index::Builder::new()));
    let result = archive.read_range(0..u64::MAX, &mut scanner);
    if let Err(error) = explain(result, number, &mut scanner.failure, None) {
        as_damage(error, true)?;
    }
    let Some(link) = scanner.link else { return Ok(None) };
    let mut index =
        Index::parse(scanner.visitor.1.finish(&link, &[]).0).map_err(|it| it.of(number))?;
    index.id = None;
    Ok(Some(index))
}

/// The tree that a full archive and its increments describe.
pub struct Listing(Catalog);

impl Listing {
    /// Takes the archives in any order. It reads only their indexes, so it checks no signature's
    /// trailer. A single archive that cannot seek is read through.
    pub fn read<'a>(archives: impl IntoIterator<Item = Unlocked<'a>>) -> Result<Self, Error> {
        match Sources::open(archives, false, &mut drop)? {
            Sources::Seekable(_, catalog) => Ok(Self(catalog)),
            Sources::Stream(mut archive) => {
                let index = read_through(&mut archive, &mut Scanner::new(0, 0, Audit::new(0)))?;
                Catalog::new(vec![(0, index)]).map(Self)
            }
        }
    }

    /// Each entry as of the newest archive. What a folder holds comes right after it.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.0.tree().map(|(item, _)| self.0.entry(item))
    }
}

impl std::fmt::Debug for Listing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Listing").finish_non_exhaustive()
    }
}

/// [`Unlocked::verify`] for any container. If it is an intact archive, this also checks that its
/// tar keeps the rules, and that its index says the same.
pub fn verify(unlocked: Unlocked) -> Result<Findings, Error> {
    /// Only an index at the end makes the plaintext an archive, so a fault waits until then.
    struct Patient(Scanner<Audit>);

    impl Write for Patient {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.write(bytes).or(Ok(bytes.len()))
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    let (mut tar, mut index) = (Patient(Scanner::new(0, 0, Audit::new(0))), Collector::default());
    let result = match unlocked.has_frames() {
        true => unlocked.indexed().and_then(|indexed| indexed.verify(&mut tar, &mut index)),
        false => unlocked.verify(),
    };
    let findings = explain(result, 0, &mut None, Some(&index))?;
    if findings.is_intact() && !index.bytes.is_empty() {
        match tar.0.failure.take() {
            Some(Error::Archive { fault: Fault::NotAnArchive, .. }) => {
                return Err(Fault::Disagreement.of(0));
            }
            Some(failure) => return Err(failure),
            None => drop(tar.0.visitor.conclude(&tar.0, index.bytes)?),
        }
    }
    Ok(findings)
}
