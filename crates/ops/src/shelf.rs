//! Where the archives of a series go, and what they are called there.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sivcrypt_format::Place;
use sivcrypt_fs::{FileInfo, FileKind, Location};

use crate::escape::escape;
use crate::failure::{About, Failure, cannot};
use crate::source::{Shelved, Source};
use crate::target::Target;

/// Takes archives under names that it is given.
pub trait Shelf {
    /// What it holds, if that can be known.
    fn list(&self) -> Result<Option<Source>, Failure>;

    /// Starts an archive. Dropping the shelf before [`confirm`](Self::confirm) gives that up.
    fn start(&mut self, name: &str) -> Result<Target, Failure>;

    /// For when its target has been committed. Success means that the archive is stored.
    fn confirm(&mut self) -> Result<(), Failure>;
}

/// A folder, which is made if need be.
pub(crate) struct FolderShelf(pub PathBuf);

impl Shelf for FolderShelf {
    fn list(&self) -> Result<Option<Source>, Failure> {
        let files = if self.0.exists() { files_in(&self.0)? } else { Vec::new() };
        Ok(Some(Source::folder(escape(&self.0), files)))
    }

    fn start(&mut self, name: &str) -> Result<Target, Failure> {
        let location = Location::below(&self.0, name);
        Ok(Target::file(escape(location.path()), location))
    }

    fn confirm(&mut self) -> Result<(), Failure> {
        Ok(())
    }
}

pub(crate) fn files_in(folder: &Path) -> Result<Vec<Shelved>, Failure> {
    let list = || -> io::Result<_> {
        let mut files = Vec::new();
        for entry in std::fs::read_dir(folder)? {
            let path = entry?.path();
            match FileInfo::at(&path) {
                Ok(info) if info.kind == FileKind::File => {
                    files.push(shelved(escape(&path), Location::named(path), &info))
                }
                // An upload has just been given its name.
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(files)
    };
    list().map_err(cannot("list")).about(escape(folder))
}

pub(crate) fn shelved(name: String, location: Location, info: &FileInfo) -> Shelved {
    Shelved {
        leaf: location.path().file_name().unwrap_or_default().to_string_lossy().into(),
        path: Some(location.path().into()),
        size: info.len,
        modified: Some(info.modified.0),
        changed: Some(info.changed.0),
        name: name.clone(),
        open: Arc::new(move || Ok(Source::file(name.clone(), location.clone()))),
    }
}

/// What stands for a series or a label in names and messages.
pub fn short(label: &[u8; 16]) -> String {
    format!("{:08x}", u32::from_be_bytes(label.as_chunks().0[3]))
}

/// They sort in order. Only for a file whose header cannot be read does anything go by it.
pub(crate) fn name_of(place: &Place) -> String {
    let parent = place.parent.as_ref().map_or("full".into(), short);
    format!("{}-{:08}-{}-{parent}.siv", short(&place.series), place.number, short(&place.label))
}

/// What such a name claims. Its labels are known only as far as [`short`] shows them.
pub(crate) fn place_in(name: &str) -> Option<Place> {
    let label = |text: &str| {
        let mut label = [0xff; 16];
        label[12..].copy_from_slice(&u32::from_str_radix(text, 16).ok()?.to_be_bytes());
        Some(label)
    };
    let [series, number, own, parent] = Vec::from_iter(name.strip_suffix(".siv")?.split('-'))[..]
    else {
        return None;
    };
    let (series, number, parent) = (label(series)?, number.parse().ok()?, label(parent));
    Some(Place { series, number, label: label(own)?, parent, ..Place::default() })
        .filter(|it| name_of(it) == name)
}
