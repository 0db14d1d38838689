//! Reading the headers and the lengths of some archives.

use std::sync::Arc;

use sivcrypt_archive::{Archive, Fault, Night, Series};
use sivcrypt_format::{Container, Error, Header, Place};
use sivcrypt_fs::{FileInfo, FileKind};

use crate::credentials::keys::Keys;
use crate::failure::{About, Failure, Status};
use crate::session::Session;
use crate::shelf;
use crate::source::{Shelved, Source};

/// A file that is, or may be, an archive.
pub struct Filed {
    pub name: String,
    /// There is none for what can be read only once.
    pub shelved: Option<Shelved>,
    /// It is kept until the archive is unlocked, if it cannot be opened again.
    container: Option<Container<'static>>,
    archive: Option<Archive<'static>>,
    pub header: Option<Header>,
    /// Why it is not whole.
    pub fault: Option<Failure>,
    is_named: bool,
}

/// What a survey may do.
#[derive(Clone, Copy)]
pub struct Surveyor<'a> {
    pub session: &'a Session,
    /// They place the archives that have no place.
    pub keys: Option<&'a Keys>,
    /// They check each signature.
    pub signers: Option<&'a Keys>,
    pub salvages: bool,
}

#[derive(Default)]
pub struct Survey {
    /// Those that the nights' copies are numbers of.
    pub files: Vec<Filed>,
    pub series: Vec<Series>,
    /// Those that may be archives, and whose place is unknown.
    pub unplaced: Vec<Filed>,
    /// Containers that are no archives.
    pub others: Vec<Filed>,
}

impl Filed {
    fn new(name: String, shelved: Option<Shelved>, is_named: bool) -> Self {
        let (container, archive, header, fault) = Default::default();
        Self { name, shelved, container, archive, header, fault, is_named }
    }

    pub fn size(&self) -> u64 {
        self.shelved.as_ref().map_or(0, |it| it.size)
    }

    /// Opens it once more, if it can be.
    pub fn source(&self) -> Result<Source, Failure> {
        self.shelved
            .as_ref()
            .map_or_else(|| Err(Error::NotSeekable).about(&self.name), |it| (it.open)())
    }

    pub fn archive(&mut self, keys: &Keys, salvages: bool) -> Result<Archive<'static>, Failure> {
        if let Some(archive) = self.archive.take() {
            return Ok(archive);
        } else if let Some(container) = self.container.take() {
            return keys.unlock(container).map(Archive::from).about(&self.name);
        }
        let unlocked =
            keys.unlock(self.source()?.container(&keys.session, salvages)?).about(&self.name)?;
        let Some(Shelved { open, .. }) = self.shelved.clone() else { return Ok(unlocked.into()) };
        let session = keys.session.clone();
        Ok(Archive::reopening(unlocked, move || {
            let input = open().and_then(|it| it.input(&session));
            Container::open(
                input
                    .map_err(|it| Error::Read(Arc::new(std::io::Error::other(it))))?
                    .salvage(salvages),
            )
        }))
    }
}

/// Hidden names and rclone's are of uploads that are under way.
fn is_finished(file: &Shelved) -> bool {
    !file.leaf.starts_with('.') && !file.leaf.ends_with(".partial")
}

impl<'a> Surveyor<'a> {
    pub fn keyless(session: &'a Session) -> Self {
        Self { session, keys: None, signers: None, salvages: false }
    }

    pub fn with(keys: &'a Keys, salvages: bool) -> Self {
        Self { session: &keys.session, keys: Some(keys), signers: None, salvages }
    }

    /// Reads each header. A file that was named must be an archive, and one in a folder need not.
    pub fn files(self, sources: Vec<Source>) -> Result<Vec<Filed>, Failure> {
        let mut files = Vec::new();
        for source in sources {
            let (name, location) = (source.name.clone(), source.location().cloned());
            let info = location.as_ref().and_then(|it| FileInfo::at(it.path()).ok());
            let listed = match (source.into_listing(), location, info) {
                (Ok(listed), ..) => listed,
                (_, Some(folder), Some(info)) if info.kind == FileKind::Folder => {
                    shelf::files_in(folder.path())?
                }
                (Err(source), location, info) => {
                    let regular =
                        location.zip(info).filter(|(_, info)| info.kind == FileKind::File);
                    let shelved = regular
                        .map(|(location, info)| shelf::shelved(name.clone(), location, &info));
                    files.extend(self.look(Filed::new(name, shelved, true), Ok(*source))?);
                    continue;
                }
            };
            let mut listed = Vec::from_iter(listed.into_iter().filter(is_finished));
            listed.sort_by(|a, b| a.leaf.cmp(&b.leaf));
            for file in listed {
                let source = (file.open)();
                files.extend(self.look(Filed::new(file.name.clone(), Some(file), false), source)?);
            }
        }
        Ok(files)
    }

    fn look(
        self,
        mut file: Filed,
        source: Result<Source, Failure>,
    ) -> Result<Option<Filed>, Failure> {
        let leaf = file.shelved.as_ref().map_or("", |it| &it.leaf);
        let container = match source.and_then(|it| it.container(self.session, self.salvages)) {
            Err(failure) if file.is_named && shelf::place_in(leaf).is_none() => {
                return Err(failure);
            }
            Err(failure) => {
                return Ok(leaf
                    .ends_with(".siv")
                    .then_some(failure)
                    .map(|it| Filed { fault: Some(it), ..file }));
            }
            Ok(container) => container,
        };
        let header = file.header.insert(container.header().clone());
        if file.shelved.is_none() {
            file.container = Some(container);
        } else if let Some(keys) = self.signers {
            file.fault = keys.decryptor.verify_signature(container).about(&file.name).err();
        } else if header.place().is_some() {
            file.fault = container.claimed_len().about(&file.name).err();
        }
        Ok(Some(file))
    }

    pub fn survey(self, files: Vec<Filed>) -> Result<Survey, Failure> {
        let (mut survey, mut places, mut unread) = (Survey::default(), Vec::new(), Vec::new());
        for mut file in files {
            let claimed = file.shelved.as_ref().and_then(|it| shelf::place_in(&it.leaf));
            let place = match (file.header.as_ref().map(Header::place), claimed, self.keys) {
                (Some(Some(place)), ..) => Some(place),
                _ if !file.is_named && file.header.as_ref().is_some_and(|it| !it.has_frames()) => {
                    survey.others.push(file);
                    continue;
                }
                (_, Some(claimed), _) if file.fault.is_some() || self.salvages => {
                    unread.push((claimed, file));
                    continue;
                }
                (Some(None), _, Some(keys)) => match self.stand_in(&mut file, keys) {
                    Ok(None) => {
                        survey.others.push(file);
                        continue;
                    }
                    Ok(place) => place,
                    Err(failure) if file.is_named && !self.salvages => return Err(failure),
                    Err(failure) => file.fault.replace(failure).and(None),
                },
                _ => None,
            };
            match place {
                Some(place) => {
                    places.push((place, file.fault.is_none()));
                    survey.files.push(file);
                }
                None => survey.unplaced.push(file),
            }
        }
        // A file with no header may be the newest night, which must not go unnoticed.
        for (claimed, file) in unread {
            let complete = |claimed: [u8; 16], pick: fn(&Place) -> Option<[u8; 16]>| {
                places.iter().filter_map(|it| pick(&it.0)).find(|it| it[12..] == claimed[12..])
            };
            let label = complete(claimed.label, |it| Some(it.label))
                .or_else(|| complete(claimed.label, |it| it.parent));
            let parent = claimed
                .parent
                .map(|parent| complete(parent, |it| Some(it.label)).unwrap_or(parent));
            let series = complete(claimed.series, |it| Some(it.series)).unwrap_or(claimed.series);
            places.push((
                Place { series, label: label.unwrap_or(claimed.label), parent, ..claimed },
                false,
            ));
            survey.files.push(file);
        }
        survey.series = Series::sort(&places, survey.unplaced.iter().any(|it| it.fault.is_none()));
        Ok(survey)
    }

    /// There is none for a file in a folder that is only compressed.
    fn stand_in(self, file: &mut Filed, keys: &Keys) -> Result<Option<Place>, Failure> {
        let archive = file.archive(keys, self.salvages)?;
        match file.archive.insert(archive).place() {
            Err(Fault::NotAnArchive) if !file.is_named => Ok(None),
            place => place.map(Some).about(&file.name),
        }
    }

    pub fn of(self, sources: Vec<Source>) -> Result<Survey, Failure> {
        let name = sources.first().map(|it| it.name.clone()).unwrap_or_default();
        self.found_in(self.files(sources)?, &name)
    }

    /// Fails if there is no archive at all: an empty mount point must not pass for a backup.
    pub fn found_in(self, files: Vec<Filed>, name: &str) -> Result<Survey, Failure> {
        let survey = self.survey(files)?;
        match survey.unplaced.first() {
            _ if !survey.series.is_empty() => Ok(survey),
            Some(Filed { fault: Some(fault), .. }) => Err(fault.clone()),
            Some(_) => Ok(survey),
            None => Err(Failure::io("it is a folder that holds no archive").about(name)),
        }
    }
}

impl Survey {
    pub fn file_of(&self, night: &Night) -> &Filed {
        &self.files[night.copies[0]]
    }

    /// What cannot be placed may be a newer night.
    pub fn doubts(&self) -> impl Iterator<Item = Failure> {
        self.unplaced.iter().filter_map(|file| file.fault.as_ref()).map(|fault| {
            Failure::new(
                Status::Incomplete,
                format_args!("{fault}, so it is unknown which night that is"),
            )
        })
    }
}
