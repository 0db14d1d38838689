//! Getting at indexes and tars through the container, and holding the two against each other.

use std::io::{self, BufRead};

use sivcrypt_format::{ArchiveIndex, ErrorKind, Findings, Reader, Unlocked};

use crate::catalog::Catalog;
use crate::entry::{Entry, Kind, Link, Member};
use crate::error::{Error, Fault, Notice};
use crate::index::{self, Index};
use crate::limits::{self, Limit};
use crate::name::Order;
use crate::tar::read::TarReader;

/// For `map_err`, on what the container of the archive `number` says.
pub(crate) fn of(number: usize) -> impl Fn(sivcrypt_format::Error) -> Error {
    move |error| Fault::from(error).of(number)
}

/// What an index must say of a tar that has been read to its end.
struct Audit {
    link: Link,
    records: [u8; 32],
}

impl Audit {
    fn of_tar(
        archive: &mut Reader,
        mut take: impl FnMut(Link, Member, &mut TarReader) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        archive.keep_index();
        let (mut tar, mut order, mut hasher) =
            (TarReader::new(archive, 0, 0), Order::default(), blake3::Hasher::new());
        let (link, mut count, mut record) = (tar.opening()?, 0, Vec::new());
        while let Some(member) = tar.next()? {
            let entry = &member.entry;
            order.admit(&entry.name, entry.kind == Kind::Folder).map_err(|fault| fault.of(0))?;
            count += 1;
            if count > limits::ENTRIES {
                return Err(Fault::from(Limit::Entries).of(0));
            }
            record.clear();
            entry.write_record(&mut record);
            hasher.update(&record);
            take(link, member, &mut tar)?;
        }
        Ok(Self { link, records: hasher.finalize().into() })
    }

    fn check(&self, index: ArchiveIndex) -> Result<Index, Error> {
        let index = Index::read(index).map_err(|fault| fault.of(0))?;
        let agrees = self.link == index.link && self.records == index.records_hash;
        if agrees { Ok(index) } else { Err(Fault::Disagreement.of(0)) }
    }
}

/// The fault, if the error is damage that salvage can go around.
pub(crate) fn as_damage(error: Error, salvages: bool) -> Result<Fault, Error> {
    match error {
        Error::Archive { fault: Fault::Container(cause), .. }
            if salvages && cause.kind() == ErrorKind::Damaged =>
        {
            Ok(cause.into())
        }
        error => Err(error),
    }
}

/// Reads a single archive in order, and gives its index once all is checked.
pub(crate) fn read_through(
    archive: &mut Reader,
    take: impl FnMut(Link, Member, &mut TarReader) -> Result<(), Error>,
) -> Result<Catalog, Error> {
    let index = Audit::of_tar(archive, take)?.check(archive.index().map_err(of(0))?)?;
    Catalog::new(vec![(0, index)])
}

/// The archives that were given.
pub(crate) struct Sources<'a> {
    pub archives: Vec<Reader<'a>>,
    /// There is none for a single archive that can only be read through.
    pub catalog: Option<Catalog>,
}

/// For when all that was needed has been read.
pub(crate) fn mended(archives: &[Reader]) -> impl Iterator<Item = Notice> {
    archives.iter().enumerate().filter_map(|(number, archive)| {
        let report = archive.findings().repair().filter(|it| it.was_mended()).cloned()?;
        Some(Notice::Mended(number, report))
    })
}

impl<'a> Sources<'a> {
    /// A chain needs the indexes first, so a stream is then copied to a temporary file. The copy
    /// is still encrypted.
    pub fn open(
        archives: impl IntoIterator<Item = Unlocked<'a>>,
        needs_catalog: bool,
        notify: &mut dyn FnMut(Notice),
    ) -> Result<Self, Error> {
        let mut opened = Vec::new();
        for (number, unlocked) in archives.into_iter().enumerate() {
            if !unlocked.has_frames() {
                return Err(Fault::NotAnArchive.of(number));
            }
            opened.push(unlocked.reader().map_err(of(number))?);
        }
        let is_single = opened.len() == 1;
        if is_single && !needs_catalog && !opened[0].is_seekable() {
            return Ok(Self { archives: opened, catalog: None });
        }

        let mut indexes = Vec::new();
        for (number, archive) in opened.iter_mut().enumerate() {
            let index = match archive.spool().and_then(|()| archive.index()) {
                Ok(bytes) => Index::read(bytes).map_err(|fault| fault.of(number))?,
                Err(error) => {
                    let fault = as_damage(of(number)(error), archive.salvages())?;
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
        Ok(Self { archives: opened, catalog: Some(Catalog::new(indexes)?) })
    }
}

/// The index of the members before the first damage. Past it, a tar inside a file could pass for
/// the archive's own.
fn rebuild_index(archive: &mut Reader, number: usize) -> Result<Option<Index>, Error> {
    archive.select(0..u64::MAX).map_err(of(number))?;
    let (mut tar, mut link, mut records) =
        (TarReader::new(archive, number, 0), None, index::Builder::new());
    let mut read = || {
        link = Some(tar.opening()?);
        while let Some(member) = tar.next()? {
            records.add(&member.entry).map_err(|limit| Fault::from(limit).of(number))?;
        }
        Ok(())
    };
    read().or_else(|error| as_damage(error, true).map(drop))?;
    let Some(link) = link else { return Ok(None) };
    let mut index = Index::read(&records.finish(&link, &[]).0[..]).map_err(|it| it.of(number))?;
    index.id = None;
    Ok(Some(index))
}

/// The tree that a full archive and its increments describe.
pub struct Listing {
    catalog: Catalog,
    /// The [mended](Notice::Mended) archives.
    pub notices: Vec<Notice>,
}

impl Listing {
    /// Takes the archives in any order. It reads only their indexes, unless a signer is required,
    /// or a single archive cannot seek.
    pub fn read<'a>(archives: impl IntoIterator<Item = Unlocked<'a>>) -> Result<Self, Error> {
        let withheld = archives.into_iter().map(|archive| archive.withheld(true));
        let Sources { mut archives, catalog } = Sources::open(withheld, false, &mut drop)?;
        let catalog =
            catalog.map_or_else(|| read_through(&mut archives[0], |_, _, _| Ok(())), Ok)?;
        Ok(Self { catalog, notices: mended(&archives).collect() })
    }

    /// Each entry as of the newest archive. What a folder holds comes right after it.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.catalog.tree().map(|(item, _)| self.catalog.entry(item))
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
    let has_frames = unlocked.has_frames();
    let mut reader = unlocked.checking().reader().map_err(of(0))?;
    // Only an index at the end makes the plaintext an archive, so a fault waits until then.
    let audit = has_frames.then(|| Audit::of_tar(&mut reader, |_, _, _| Ok(())));
    let findings = reader.copy_to(io::sink()).map_err(of(0))?;
    let Some(audit) = audit.filter(|_| findings.is_intact()) else { return Ok(findings) };
    let mut index = reader.index().map_err(of(0))?;
    match audit {
        _ if index.fill_buf().is_ok_and(<[u8]>::is_empty) => {}
        Err(Error::Archive { fault: Fault::NotAnArchive, .. }) => {
            return Err(Fault::Disagreement.of(0));
        }
        audit => drop(audit?.check(index)?),
    }
    Ok(findings)
}
