//! Listing and unpacking a chain of archives.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use sivcrypt_archive::{Entry, Error, Kind, Listing, Notice, Problem, Unpacker};
use sivcrypt_format::{ErrorKind, Unlocked};
use sivcrypt_fs::Reading;

use crate::failure::{About, Failure, status};
use crate::keys::Keys;
use crate::report::warn_if_mended;
use crate::source::Source;

/// The name of each archive.
struct Chain(Vec<(String,)>);

impl Chain {
    fn unlock(
        sources: Vec<Source>,
        keys: &Keys,
        salvages: bool,
    ) -> PyResult<(Self, Vec<Unlocked<'static>>)> {
        let (mut chain, mut all) = (Vec::new(), Vec::new());
        for source in sources {
            let name = source.name.clone();
            let unlocked = keys.unlock(source.open(Reading::Container)?.0, &name, salvages)?;
            all.push(unlocked);
            chain.push((name,));
        }
        Ok((Self(chain), all))
    }

    fn explain<T>(&self, result: Result<T, Error>) -> PyResult<T> {
        match result {
            Err(Error::Archive { number, .. }) => result.about(&self.0[number].0),
            _ => Ok(result.map_err(Failure::from)?),
        }
    }

    fn describe(&self, notice: Notice) -> (u8, String) {
        let [damaged, incomplete] = [ErrorKind::Damaged, ErrorKind::Incomplete].map(status);
        match notice {
            Notice::Entry(name, lost @ Problem::Lost) => (damaged, format!("{name:?}: {lost}")),
            Notice::Entry(name, problem) => (incomplete, format!("{name:?}: {problem}")),
            Notice::Damage(number, fault) => (damaged, format!("{}: {fault}", self.0[number].0)),
            Notice::IndexLost(number) => {
                (damaged, format!("{}: its index is lost", self.0[number].0))
            }
            notice => (incomplete, format!("{notice:?}")),
        }
    }

    fn note(&self, notice: Notice, problems: &mut Vec<(u8, String)>) {
        match notice {
            Notice::Mended(number, report) => {
                drop(warn_if_mended(Some(&report), &self.0[number].0))
            }
            notice => problems.push(self.describe(notice)),
        }
    }
}

#[derive(IntoPyObject)]
pub struct Listed {
    path: Vec<u8>,
    kind: &'static str,
    size: u64,
    mode: u32,
    uid: u32,
    gid: u32,
    user: Vec<u8>,
    group: Vec<u8>,
    modified: (i64, u32),
    target: Vec<u8>,
    device: (u32, u32),
}

impl From<Entry> for Listed {
    fn from(entry: Entry) -> Self {
        let Entry { name, size, mode, uid, gid, user, group, modified, target, device, .. } = entry;
        let kind = match entry.kind {
            Kind::File => "file",
            Kind::Folder => "directory",
            Kind::Symlink => "symlink",
            Kind::HardLink => "hardlink",
            Kind::Fifo => "fifo",
            Kind::CharacterDevice => "character-device",
            Kind::BlockDevice => "block-device",
            _ => "unknown",
        };
        Self { path: name, kind, size, mode, uid, gid, user, group, modified, target, device }
    }
}

#[pyfunction]
pub fn list_archive(py: Python<'_>, sources: Vec<Source>, keys: &Keys) -> PyResult<Vec<Listed>> {
    py.detach(|| {
        let (chain, unlocked) = Chain::unlock(sources, keys, false)?;
        let mut listing = chain.explain(Listing::read(unlocked))?;
        listing.notices.drain(..).for_each(|notice| chain.note(notice, &mut Vec::new()));
        Ok(listing.entries().map(Listed::from).collect())
    })
}

#[derive(FromPyObject)]
pub struct UnpackOptions {
    directory: PathBuf,
    only: Vec<OsString>,
    credential_files: Vec<PathBuf>,
    salvage: bool,
    numeric_owner: bool,
    force: bool,
    no_sync: bool,
}

/// The entries and the bytes that were restored, and each problem with its status.
type Restored = (u64, u64, Vec<(u8, String)>);

#[pyfunction]
pub fn unpack(
    py: Python<'_>,
    sources: Vec<Source>,
    keys: &Keys,
    options: UnpackOptions,
) -> PyResult<Restored> {
    py.detach(|| {
        let unpacker = Unpacker::new()
            .replace(options.force)
            .numeric_owner(options.numeric_owner)
            .sync(!options.no_sync);
        let spared = sources.iter().filter_map(Source::path).chain(options.credential_files);
        let unpacker = spared.fold(unpacker, Unpacker::spare);
        let unpacker = options.only.iter().fold(unpacker, Unpacker::only);

        let (chain, unlocked) = Chain::unlock(sources, keys, options.salvage)?;
        let mut problems = Vec::new();
        let note = |notice| chain.note(notice, &mut problems);
        let unpacked = chain.explain(unpacker.unpack(unlocked, &options.directory, note))?;
        Ok((unpacked.entries, unpacked.bytes, problems))
    })
}
