use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use sivcrypt_format::Seed;
use zeroize::Zeroizing;

use crate::error::{Error, cannot};
use crate::info::{FileInfo, FileKind};
use crate::location::Location;
use crate::locked::LockedFile;
use crate::pipe::read_credential;
use crate::sys;

const TRIES: usize = 3;

/// What became of a seed file. Unless it advanced, the next run gets the same seed, and with a dead
/// generator whoever steals it can open earlier files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SeedState {
    /// The next seed is on stable storage.
    Advanced,
    /// It is on read-only storage.
    ReadOnly,
    /// It is a pipe or a device.
    Pipe,
}

/// Takes a device's seed, and leaves the next one in its place. Concurrent callers take turns.
pub fn take_seed(path: &Path) -> Result<(Seed, SeedState), Error> {
    if FileInfo::at(path).map_err(cannot("open"))?.kind != FileKind::File {
        return Ok((read(&File::open(path).map_err(cannot("open"))?)?, SeedState::Pipe));
    }
    // A mount that caches may revise the time of a file just written. No seed has been used yet.
    let mut tries = std::iter::repeat_with(|| advance(path)).take(TRIES);
    tries.find(|result| !matches!(result, Err(Error::Changed))).unwrap_or(Err(Error::Changed))
}

fn advance(path: &Path) -> Result<(Seed, SeedState), Error> {
    let locked = LockedFile::open(&Location::named(path))?;
    let seed = read(locked.file())?;
    if sys::file::is_on_read_only_storage(locked.file()) {
        return Ok((seed, SeedState::ReadOnly));
    } else if locked.has_other_links() {
        return Err(Error::SeedHasOtherLinks);
    }
    match store(locked, &seed.next()) {
        Ok(()) => Ok((seed.advanced(), SeedState::Advanced)),
        Err(error) if error.io_kind() == Some(ErrorKind::ReadOnlyFilesystem) => {
            Ok((seed, SeedState::ReadOnly))
        }
        Err(error) => Err(error.during("advance the seed")),
    }
}

fn read(file: &File) -> Result<Seed, Error> {
    Seed::parse(&read_credential(file).map_err(cannot("read"))?).map_err(Error::NotASeed)
}

fn store(locked: LockedFile, seed: &Seed) -> Result<(), Error> {
    let replacement = locked.start_replacement()?;
    let line = Zeroizing::new([seed.expose_text().as_bytes(), b"\n"].concat());
    replacement.file().write_all(&line).map_err(cannot("write"))?;
    locked.replace_with(replacement).map(drop)
}
