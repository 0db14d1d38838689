//! The archives that a run was given. Only one is open at a time, so a chain can be of any length.

use sivcrypt_format::{Container, ErrorKind, Place, Reader, RepairReport, Unlocked};

use crate::catalog::Catalog;
use crate::error::{Error, Fault, Notice};
use crate::history;
use crate::index::{self, Index};
use crate::tar::read::TarReader;

type Opened<T> = Result<T, sivcrypt_format::Error>;

/// For `map_err`, on what the container of the archive `number` says.
pub(crate) fn of(number: usize) -> impl Fn(sivcrypt_format::Error) -> Error {
    move |error| Fault::from(error).of(number)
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

/// One archive of a chain. Any [`Unlocked`] turns into one that stays open.
pub struct Archive<'a> {
    unlocked: Option<Unlocked<'a>>,
    reader: Option<Reader<'a>>,
    reopen: Option<Box<dyn Fn() -> Opened<Unlocked<'a>> + 'a>>,
    place: Option<Place>,
    has_frames: bool,
    salvages: bool,
    is_from_a_known_writer: bool,
    mended: Option<RepairReport>,
}

impl<'a> From<Unlocked<'a>> for Archive<'a> {
    fn from(unlocked: Unlocked<'a>) -> Self {
        Self {
            place: unlocked.place(),
            has_frames: unlocked.has_frames(),
            salvages: unlocked.salvages(),
            is_from_a_known_writer: unlocked.is_from_a_known_writer(),
            unlocked: Some(unlocked),
            reader: None,
            reopen: None,
            mended: None,
        }
    }
}

impl<'a> Archive<'a> {
    /// One that is open only while it is read. `open` gives the same file again.
    pub fn reopening(
        unlocked: Unlocked<'a>,
        open: impl Fn() -> Opened<Container<'a>> + 'a,
    ) -> Self {
        let unlock = unlocked.reopener();
        Self { unlocked: None, reopen: Some(Box::new(move || unlock(open()?))), ..unlocked.into() }
    }

    /// Its place. For one whose header has none, this reads the index, and makes one up.
    pub fn place(&mut self) -> Result<Place, Fault> {
        let place = self.place.map_or_else(|| self.index().map(|it| history::stand_in(&it)), Ok);
        self.close();
        place
    }

    /// Nothing of it gets out before its index is read, or its end, and either proves a signer.
    fn open(&mut self) -> Result<&mut Reader<'a>, Fault> {
        let reader = match (self.reader.take(), self.unlocked.take(), &self.reopen) {
            _ if !self.has_frames => return Err(Fault::NotAnArchive),
            (Some(reader), ..) => reader,
            (_, Some(unlocked), _) => unlocked.withheld(true).reader()?,
            (.., Some(reopen)) => {
                let mut reader = reopen()?.withheld(true).reader()?;
                reader.spool().map(|()| reader)?
            }
            _ => return Err(sivcrypt_format::Error::NotSeekable.into()),
        };
        Ok(self.reader.insert(reader))
    }

    /// A stream is copied to a temporary file, still encrypted.
    fn index(&mut self) -> Result<Index, Fault> {
        let reader = self.open()?;
        reader.spool()?;
        Index::read(reader.index()?)
    }

    fn close(&mut self) {
        let report = self.reader.as_ref().and_then(|it| it.findings().repair().cloned());
        self.mended = report.filter(RepairReport::was_mended).or(self.mended.take());
        self.reader.take_if(|_| self.reopen.is_some());
    }
}

pub(crate) struct Readers<'a> {
    archives: Vec<Archive<'a>>,
    last_opened: usize,
    pub salvages: bool,
}

impl<'a> Readers<'a> {
    pub fn new(archives: impl IntoIterator<Item = impl Into<Archive<'a>>>) -> Self {
        let archives = Vec::from_iter(archives.into_iter().map(Into::into));
        Self { salvages: archives.iter().any(|it| it.salvages), archives, last_opened: 0 }
    }

    pub fn are_from_known_writers(&self) -> bool {
        self.archives.iter().all(|it| it.is_from_a_known_writer)
    }

    /// Whether there is just one archive, which is better read through than copied.
    pub fn is_one_stream(&mut self) -> Result<bool, Error> {
        Ok(self.archives.len() == 1 && !self.open(0)?.is_seekable())
    }

    fn turn_to(&mut self, number: usize) -> &mut Archive<'a> {
        let last = std::mem::replace(&mut self.last_opened, number);
        if last != number {
            self.archives[last].close();
        }
        &mut self.archives[number]
    }

    pub fn open(&mut self, number: usize) -> Result<&mut Reader<'a>, Error> {
        self.turn_to(number).open().map_err(|fault| fault.of(number))
    }

    /// For when all that was needed has been read.
    pub fn mended(mut self) -> Vec<Notice> {
        self.archives.iter_mut().for_each(Archive::close);
        let reports = self.archives.into_iter().enumerate();
        reports.filter_map(|(number, it)| Some(Notice::Mended(number, it.mended?))).collect()
    }

    /// Only a salvage takes gaps, and only in a series, where places tell what belongs together.
    pub fn catalog(&mut self, notify: &mut dyn FnMut(Notice)) -> Result<Catalog, Error> {
        let indexes = self.indexes(notify)?;
        if !self.salvages || indexes.iter().all(|(_, index)| index.number.is_none()) {
            return Catalog::new(indexes);
        }
        let catalog = Catalog::with_gaps(indexes);
        for (number, fault) in catalog.faults() {
            match self.archives[number].place {
                Some(Place { parent: None, .. }) => {}
                place => notify(Notice::Damage(
                    number,
                    place.map_or(fault, |it| Fault::NoParent(it.number)),
                )),
            }
        }
        Ok(catalog)
    }

    pub fn indexes(
        &mut self,
        notify: &mut dyn FnMut(Notice),
    ) -> Result<Vec<(usize, Index)>, Error> {
        let mut indexes = Vec::new();
        for number in 0..self.archives.len() {
            let mut index = match self.turn_to(number).index() {
                Ok(index) => index,
                Err(fault) => {
                    let fault = as_damage(fault.of(number), self.salvages)?;
                    let rebuilt = match self.archives[number].open() {
                        Ok(reader) => rebuild_index(reader, number)?,
                        Err(_) => None,
                    };
                    if rebuilt.is_none() && self.archives.len() == 1 {
                        return Err(fault.of(number));
                    }
                    notify(Notice::Damage(number, fault));
                    notify(Notice::IndexLost(number));
                    let Some(rebuilt) = rebuilt else { continue };
                    rebuilt
                }
            };
            index.number = self.archives[number].place.map(|place| place.number);
            indexes.push((number, index));
        }
        Ok(indexes)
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
    let bytes = records.finish(&link, |_| Default::default()).0;
    let mut index = Index::read(&bytes[..]).map_err(|it| it.of(number))?;
    index.id = None;
    Ok(Some(index))
}
