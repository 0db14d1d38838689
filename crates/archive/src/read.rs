//! Getting at indexes and tars through the container, and holding the two against each other.

use std::io::{self, BufRead};

use sivcrypt_format::{ArchiveIndex, Findings, Reader, Unlocked};

use crate::catalog::Catalog;
use crate::chain::{Archive, Readers, of};
use crate::entry::{Entry, Kind, Link, Member};
use crate::error::{Error, Fault, Notice};
use crate::index::{Index, PATCH_IN_FULL, Role};
use crate::limits::{self, Limit};
use crate::name::{self, Order};
use crate::patch::scratch::Scratch;
use crate::tar::read::TarReader;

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
            } else if link.is_full() && entry.patch.is_some() {
                return Err(PATCH_IN_FULL.of(0));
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

/// Reads a single archive in order, and gives its index once all is checked.
pub(crate) fn read_through(
    archive: &mut Reader,
    take: impl FnMut(Link, Member, &mut TarReader) -> Result<(), Error>,
) -> Result<Catalog, Error> {
    let index = Audit::of_tar(archive, take)?.check(archive.index().map_err(of(0))?)?;
    Catalog::new(vec![(0, index)])
}

/// What a night did to a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The night before did not have it.
    Added,
    /// The night before had it.
    Changed,
    /// One of those two. The first version of the index does not say which.
    Stored,
    /// It is gone, and only its name is known.
    Deleted,
}

impl Change {
    /// Its word in reports.
    pub fn name(self) -> &'static str {
        ["added", "changed", "stored", "deleted"][self as usize]
    }
}

/// The tree that a full archive and its increments describe.
pub struct Listing {
    catalog: Catalog,
    /// The [mended](Notice::Mended) archives, and the newest one's [marks](crate::Problem::Marked).
    pub notices: Vec<Notice>,
}

fn marks(catalog: &Catalog) -> impl Iterator<Item = Notice> {
    catalog.marks().map(|(key, problem)| Notice::Entry(name::to_path(name::of_key(&key)), problem))
}

impl Listing {
    /// Takes the archives in any order. It reads only their indexes, unless a signer is required,
    /// or a single archive cannot seek.
    pub fn read<'a>(
        archives: impl IntoIterator<Item = impl Into<Archive<'a>>>,
    ) -> Result<Self, Error> {
        let mut readers = Readers::new(archives);
        let catalog = match readers.is_one_stream()? {
            true => read_through(readers.open(0)?, |_, _, _| Ok(()))?,
            false => readers.catalog(&mut drop)?,
        };
        Ok(Self::new(catalog, readers))
    }

    /// Takes one archive without those that it builds on, for its [changes](Self::changes).
    pub fn alone(archive: Archive) -> Result<Self, Error> {
        let mut readers = Readers::new([archive]);
        Ok(Self::new(Catalog::with_gaps(readers.indexes(&mut drop)?), readers))
    }

    /// The same as [`read`](Self::read), and checks that each patch of the tree gives its file.
    pub fn rebuilt<'a>(archives: impl IntoIterator<Item = Archive<'a>>) -> Result<Self, Error> {
        /// What is put in a temporary file at once, unless one file is larger.
        const BATCH: u64 = 1 << 30;
        let mut readers = Readers::new(archives);
        let (catalog, mut patches, mut size) = (readers.catalog(&mut drop)?, Vec::new(), 0u64);
        let mut tree = catalog.tree().peekable();
        while let Some((item, quality)) = tree.next() {
            let (source, _) = catalog.content(item, quality)?;
            if catalog.index(source).is_patch(source.row) {
                patches.push((source, 0));
                size = size.saturating_add(catalog.entry(source).size);
            }
            if !patches.is_empty() && (size >= BATCH || tree.peek().is_none()) {
                Scratch::fill((&catalog, &mut readers), &patches, &std::env::temp_dir())?;
                (patches, size) = Default::default();
            }
        }
        drop(tree);
        Ok(Self::new(catalog, readers))
    }

    fn new(catalog: Catalog, readers: Readers) -> Self {
        Self { notices: readers.mended().into_iter().chain(marks(&catalog)).collect(), catalog }
    }

    /// Each entry as of the newest archive. What a folder holds comes right after it.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.catalog.tree().map(|(item, _)| self.catalog.entry(item))
    }

    /// What the newest archive did, in the same order.
    pub fn changes(&self) -> impl Iterator<Item = (Change, Entry)> {
        let is_newest = |archive: u32| archive as usize + 1 == self.catalog.indexes.len();
        self.catalog.names().filter(move |(row, _)| is_newest(row.archive)).filter_map(
            |(row, _)| {
                let (index, name) = (self.catalog.index(row), self.catalog.key(row));
                if index.role(row.row) == Role::Deleted {
                    return Some((
                        Change::Deleted,
                        Entry { name: name::of_key(&name).into(), ..Entry::default() },
                    ));
                }
                let entry = self.catalog.entry(self.catalog.find(&name, row.archive)?.0);
                let change = match index.knows_new_names {
                    _ if entry.is_new || index.link.is_full() => Change::Added,
                    true => Change::Changed,
                    false => Change::Stored,
                };
                Some((change, entry))
            },
        )
    }
}

/// Whether an archive has patches. Its reader must have [kept](Reader::keep_index) the index.
pub fn has_patches(archive: &mut Reader) -> Result<bool, Fault> {
    Ok(Index::read(archive.index()?)?.has_patches)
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
