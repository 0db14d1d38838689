use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, DirBuilder, DirBuilderExt, Metadata, MetadataExt};
use cap_std::fs::{OpenOptions, OpenOptionsExt};
use rustix::fs::{AtFlags, FileType, Gid, Mode, SeekFrom, Timespec, Timestamps, Uid};
use rustix::io::Errno;
use xattr::FileExt;

use super::accounts::Accounts;
use super::facts::{self, Facts, Handle};
use crate::entry::{Entry, Kind, Member};
use crate::limits;

const SET_ID: u32 = 0o6000;
const ACL: &[u8] = b"system.posix_acl_";

pub(crate) fn facts(metadata: &Metadata) -> Facts {
    let kind = match FileType::from_raw_mode(metadata.mode() as _) {
        FileType::RegularFile => Some(Kind::File),
        FileType::Directory => Some(Kind::Folder),
        FileType::Symlink => Some(Kind::Symlink),
        FileType::Fifo => Some(Kind::Fifo),
        FileType::CharacterDevice => Some(Kind::CharacterDevice),
        FileType::BlockDevice => Some(Kind::BlockDevice),
        FileType::Socket | FileType::Unknown => None,
    };
    let device = if kind.is_some_and(Kind::is_device) { metadata.rdev() as _ } else { 0 };
    Facts {
        kind,
        id: (metadata.dev(), metadata.ino()),
        links: metadata.nlink(),
        mode: metadata.mode() & 0o7777,
        uid: metadata.uid(),
        gid: metadata.gid(),
        size: if kind == Some(Kind::File) { metadata.len() } else { 0 },
        modified: (metadata.mtime(), metadata.mtime_nsec() as u32),
        changed: (metadata.ctime(), metadata.ctime_nsec() as u32),
        device: (rustix::fs::major(device), rustix::fs::minor(device)),
        may_have_holes: metadata.blocks() < metadata.len() / 512,
    }
}

/// Where a file has data, in whole blocks of a tar. `None` if it has no holes, or cannot tell.
pub(crate) fn extents(file: &File, size: u64) -> Option<Vec<Range<u64>>> {
    let (mut extents, mut offset) = (Vec::<Range<u64>>::new(), 0);
    while offset < size {
        let start = match rustix::fs::seek(file, SeekFrom::Data(offset)) {
            Ok(start) if start < size => (start - start % 512).max(offset),
            Ok(_) | Err(Errno::NXIO) => break,
            Err(_) => return None,
        };
        offset = if extents.len() + 1 == limits::EXTENTS {
            size
        } else {
            let hole = rustix::fs::seek(file, SeekFrom::Hole(start)).ok()?;
            hole.max(start + 1).next_multiple_of(512).min(size)
        };
        extents.push(start..offset);
    }
    (extents.first() != Some(&(0..size))).then_some(extents)
}

pub(crate) fn read_link(folder: &Dir, leaf: &Path) -> io::Result<Vec<u8>> {
    Ok(folder.read_link_contents(leaf)?.into_os_string().into_vec())
}

/// No call takes a folder's handle and a name for extended attributes, but Linux has this path.
fn through_proc(folder: &Dir, leaf: &Path) -> PathBuf {
    Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(leaf)
}

pub(crate) fn attributes(handle: Handle) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
    let names = match handle {
        Handle::Open(file) => file.list_xattr(),
        Handle::Named(folder, leaf) => xattr::list(through_proc(folder, leaf)),
    };
    let names = match names {
        // The file system has none, or there is no `/proc`.
        Err(error)
            if matches!(
                Errno::from_io_error(&error),
                Some(Errno::NOTSUP | Errno::NOSYS | Errno::NOENT)
            ) =>
        {
            return Ok(Vec::new());
        }
        names => names?,
    };
    let mut attributes = Vec::new();
    for name in names {
        let value = match handle {
            Handle::Open(file) => file.get_xattr(&name)?,
            Handle::Named(folder, leaf) => xattr::get(through_proc(folder, leaf), &name)?,
        };
        attributes.extend(value.map(|value| (name.into_vec(), value)));
    }
    attributes.sort();
    Ok(attributes)
}

/// Who owns what, and whether this process may say so.
pub(crate) struct Owners {
    users: Accounts,
    groups: Accounts,
    is_root: bool,
}

impl Owners {
    pub fn new(by_name: bool) -> Self {
        let read = |path| if by_name { Accounts::read(path) } else { Accounts::default() };
        let is_root = rustix::process::geteuid().is_root();
        Self { users: read("/etc/passwd"), groups: read("/etc/group"), is_root }
    }

    pub fn names(&self, facts: &Facts) -> (Vec<u8>, Vec<u8>) {
        (self.users.name(facts.uid), self.groups.name(facts.gid))
    }

    fn restore(&self, handle: Handle, entry: &Entry) -> rustix::io::Result<()> {
        let uid = Some(Uid::from_raw(self.users.number(&entry.user).unwrap_or(entry.uid)));
        let gid = Some(Gid::from_raw(self.groups.number(&entry.group).unwrap_or(entry.gid)));
        match handle {
            Handle::Open(file) => rustix::fs::fchown(file, uid, gid),
            Handle::Named(folder, leaf) => {
                rustix::fs::chownat(folder, leaf, uid, gid, AtFlags::SYMLINK_NOFOLLOW)
            }
        }
    }
}

/// Sets all that it can, and reports each part that it cannot.
///
/// Users' attributes go first, while the file is still ours to write. A change of owner clears
/// capabilities and set-id bits, so those follow it. ACLs follow the mode, which sets their mask.
pub(crate) fn restore(
    handle: Handle,
    member: &Member,
    owners: &Owners,
    report: &mut dyn FnMut(&'static str, io::Error),
) {
    let entry = &member.entry;
    if let (Handle::Named(folder, leaf), Kind::Folder) = (handle, entry.kind) {
        // Others may reach a folder by now, and could put a link in its place.
        return match facts::open(folder, leaf) {
            Ok(file) => restore(Handle::Open(&file), member, owners, report),
            Err(error) => report("metadata", error),
        };
    }
    let mut attempt = |part, result: io::Result<()>| result.map_err(|it| report(part, it)).is_ok();
    let set_attribute = |name: &[u8], value: &[u8]| match handle {
        Handle::Open(file) => file.set_xattr(OsStr::from_bytes(name), value),
        Handle::Named(folder, leaf) => {
            xattr::set(through_proc(folder, leaf), OsStr::from_bytes(name), value)
        }
    };
    let is_privileged =
        |name: &[u8]| name.starts_with(b"security.") || name.starts_with(b"trusted.");
    let attributes = || member.attributes.iter().filter(|(name, _)| !name.starts_with(ACL));
    for (name, value) in attributes().filter(|(name, _)| !is_privileged(name)) {
        attempt("extended attributes", set_attribute(name, value));
    }
    let is_owned =
        owners.is_root && attempt("owner", owners.restore(handle, entry).map_err(Into::into));
    for (name, value) in attributes().filter(|(name, _)| owners.is_root && is_privileged(name)) {
        attempt("extended attributes", set_attribute(name, value));
    }
    let mode = Mode::from_raw_mode(if is_owned { entry.mode } else { entry.mode & !SET_ID } as _);
    let moded = match handle {
        Handle::Open(file) => rustix::fs::fchmod(file, mode),
        Handle::Named(..) if entry.kind == Kind::Symlink => Ok(()),
        Handle::Named(folder, leaf) => rustix::fs::chmodat(folder, leaf, mode, AtFlags::empty()),
    };
    attempt("mode", moded.map_err(Into::into));
    for (name, value) in member.attributes.iter().filter(|(name, _)| name.starts_with(ACL)) {
        attempt("ACL", set_attribute(name, value));
    }

    let times = Timestamps {
        last_access: Timespec { tv_sec: 0, tv_nsec: rustix::fs::UTIME_OMIT },
        last_modification: Timespec { tv_sec: entry.modified.0, tv_nsec: entry.modified.1 as _ },
    };
    let timed = match handle {
        Handle::Open(file) => rustix::fs::futimens(file, &times),
        Handle::Named(folder, leaf) => {
            rustix::fs::utimensat(folder, leaf, &times, AtFlags::SYMLINK_NOFOLLOW)
        }
    };
    attempt("time", timed.map_err(Into::into));
}

/// A name's component as the system takes it.
pub(crate) fn component(bytes: &[u8]) -> io::Result<&Path> {
    Ok(Path::new(OsStr::from_bytes(bytes)))
}

pub(crate) fn create_private_folder(folder: &Dir, leaf: &Path) -> io::Result<()> {
    folder.create_dir_with(leaf, DirBuilder::new().mode(0o700))
}

pub(crate) fn create_private_file(folder: &Dir, leaf: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    Ok(folder.open_with(leaf, options.write(true).create_new(true).mode(0o600))?.into_std())
}

/// Makes a symbolic link, a FIFO or a device.
pub(crate) fn create_special(
    folder: &Dir,
    leaf: &Path,
    entry: &Entry,
    owners: &Owners,
) -> io::Result<()> {
    match entry.kind {
        Kind::Symlink => folder.symlink_contents(OsStr::from_bytes(&entry.target), leaf),
        kind if kind.is_device() && !owners.is_root => {
            Err(io::Error::new(ErrorKind::PermissionDenied, "only root restores devices"))
        }
        #[cfg(not(target_vendor = "apple"))]
        kind => {
            let kind = match kind {
                Kind::CharacterDevice => FileType::CharacterDevice,
                Kind::BlockDevice => FileType::BlockDevice,
                _ => FileType::Fifo,
            };
            let device = rustix::fs::makedev(entry.device.0, entry.device.1);
            Ok(rustix::fs::mknodat(folder, leaf, kind, Mode::RUSR | Mode::WUSR, device)?)
        }
        #[cfg(target_vendor = "apple")]
        _ => Err(ErrorKind::Unsupported.into()),
    }
}

pub(crate) fn remove_tree(folder: &Dir, path: &Path) -> io::Result<()> {
    folder.remove_dir_all(path)
}

/// Whether `sync_folder` covers all files of the file system, so that they need no sync each.
pub(crate) const SYNCS_AT_ONCE: bool = cfg!(target_os = "linux");

pub(crate) fn sync_folder(folder: &Dir) -> io::Result<()> {
    let file = facts::open(folder, Path::new("."))?;
    #[cfg(target_os = "linux")]
    return Ok(rustix::fs::syncfs(file)?);
    #[cfg(not(target_os = "linux"))]
    return file.sync_all();
}
