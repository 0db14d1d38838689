//! Windows keeps files, folders, links and times here, and no owners, modes or attributes.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use cap_fs_ext::{DirExt, MetadataExt, SystemTimeSpec};
use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::facts::{Facts, Handle};
use crate::entry::{Entry, Kind, Member};
use crate::name;

const SECOND: i128 = 1_000_000_000;

pub(crate) fn facts(metadata: &Metadata) -> Facts {
    let (kind, mode, size) = match metadata.file_type() {
        kind if kind.is_symlink() => (Kind::Symlink, 0o777, 0),
        kind if kind.is_dir() => (Kind::Folder, 0o755, 0),
        _ if metadata.permissions().readonly() => (Kind::File, 0o444, metadata.len()),
        _ => (Kind::File, 0o644, metadata.len()),
    };
    let time = metadata.modified().map_or(UNIX_EPOCH, |time| time.into_std());
    let since = match time.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    };
    let modified = (since.div_euclid(SECOND) as i64, since.rem_euclid(SECOND) as u32);
    let (id, links) = ((metadata.dev(), metadata.ino()), metadata.nlink());
    Facts {
        kind: Some(kind),
        id,
        links,
        mode,
        size,
        modified,
        changed: modified,
        ..Facts::default()
    }
}

pub(crate) fn extents(_: &File, _: u64) -> Option<Vec<Range<u64>>> {
    None
}

pub(crate) fn read_link(folder: &Dir, leaf: &Path) -> io::Result<Vec<u8>> {
    Ok(folder.read_link_contents(leaf)?.to_string_lossy().replace('\\', "/").into_bytes())
}

pub(crate) fn attributes(_: Handle) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
    Ok(Vec::new())
}

pub(crate) struct Owners;

impl Owners {
    pub fn new(_by_name: bool) -> Self {
        Self
    }

    pub fn names(&self, _: &Facts) -> (Vec<u8>, Vec<u8>) {
        Default::default()
    }
}

pub(crate) fn restore(
    handle: Handle,
    member: &Member,
    _: &Owners,
    report: &mut dyn FnMut(&'static str, io::Error),
) {
    let (seconds, nanoseconds) = member.entry.modified;
    let whole = Duration::from_secs(seconds.unsigned_abs());
    let time =
        if seconds < 0 { UNIX_EPOCH.checked_sub(whole) } else { UNIX_EPOCH.checked_add(whole) };
    let time = time.and_then(|time| time.checked_add(Duration::from_nanos(nanoseconds.into())));
    let timed = match (time, handle) {
        (None, _) => Err(ErrorKind::InvalidInput.into()),
        (Some(time), Handle::Open(file)) => file.set_modified(time),
        (Some(time), Handle::Named(folder, leaf)) => {
            let time = SystemTimeSpec::Absolute(cap_std::time::SystemTime::from_std(time));
            folder.set_symlink_times(leaf, None, Some(time))
        }
    };
    timed.unwrap_or_else(|error| report("time", error));
}

/// A name's component as the system takes it.
pub(crate) fn component(bytes: &[u8]) -> io::Result<&Path> {
    let text = str::from_utf8(bytes).ok().filter(|_| name::suits_windows(bytes));
    text.map(Path::new).ok_or_else(|| {
        io::Error::new(ErrorKind::InvalidFilename, "the name is not safe on Windows")
    })
}

pub(crate) fn create_private_folder(folder: &Dir, leaf: &Path) -> io::Result<()> {
    folder.create_dir(leaf)
}

pub(crate) fn create_private_file(folder: &Dir, leaf: &Path) -> io::Result<File> {
    Ok(folder.open_with(leaf, OpenOptions::new().write(true).create_new(true))?.into_std())
}

pub(crate) fn create_special(
    folder: &Dir,
    leaf: &Path,
    entry: &Entry,
    _: &Owners,
) -> io::Result<()> {
    match entry.kind {
        Kind::Symlink => {
            folder.symlink_file(String::from_utf8_lossy(&entry.target).replace('/', "\\"), leaf)
        }
        _ => Err(ErrorKind::Unsupported.into()),
    }
}

/// A folder that is open cannot be removed, as ours are at Ctrl-C. That must keep no file there.
pub(crate) fn remove_tree(folder: &Dir, path: &Path) -> io::Result<()> {
    let inner = folder.open_dir_nofollow(path)?;
    for entry in inner.entries()?.flatten() {
        let leaf = entry.file_name();
        let _ = inner.remove_file_or_symlink(&leaf).or_else(|_| remove_tree(&inner, leaf.as_ref()));
    }
    drop(inner);
    folder.remove_dir(path)
}

pub(crate) const SYNCS_AT_ONCE: bool = false;

/// Windows has no way to.
pub(crate) fn sync_folder(_: &Dir) -> io::Result<()> {
    Ok(())
}
