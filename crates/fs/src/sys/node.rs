//! Metadata and holes on Linux, macOS and their relatives.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use rustix::fs::{self, AtFlags, Gid, Mode, SeekFrom, Uid};
use rustix::io::Errno;
use xattr::FileExt;

use super::file::is_unsupported;
use super::folder::Folder;
use super::raw;

/// A file of any kind, for its metadata.
#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    /// An open file or folder.
    Open(&'a File),
    /// A name in a folder. If it is a link, that is the link itself.
    Named(&'a Folder, &'a OsStr),
}

impl Node<'_> {
    /// Its extended attributes, in the order of their names. Linux keeps ACLs among them.
    pub fn attributes(self) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let names = match self {
            Self::Open(file) => file.list_xattr(),
            Self::Named(folder, name) => xattr::list(folder.path_through_proc(name)),
        };
        let names = match names {
            // The file system has none, or there is no /proc.
            Err(error) if is_unsupported(&error) || error.kind() == io::ErrorKind::NotFound => {
                return Ok(Vec::new());
            }
            names => names?,
        };
        let mut attributes = Vec::new();
        for attribute in names {
            let value = match self {
                Self::Open(file) => file.get_xattr(&attribute)?,
                Self::Named(folder, name) => {
                    xattr::get(folder.path_through_proc(name), &attribute)?
                }
            };
            attributes.extend(value.map(|value| (attribute.into_vec(), value)));
        }
        attributes.sort();
        Ok(attributes)
    }

    /// Sets an extended attribute, or with `None` removes it.
    pub fn set_attribute(self, attribute: &[u8], value: Option<&[u8]>) -> io::Result<()> {
        let attribute = OsStr::from_bytes(attribute);
        match (self, value) {
            (Self::Open(file), Some(value)) => file.set_xattr(attribute, value),
            (Self::Open(file), None) => file.remove_xattr(attribute),
            (Self::Named(folder, name), Some(value)) => {
                xattr::set(folder.path_through_proc(name), attribute, value)
            }
            (Self::Named(folder, name), None) => {
                xattr::remove(folder.path_through_proc(name), attribute)
            }
        }
    }

    /// Sets its group, and its user if one is given.
    pub fn set_owner(self, user: Option<u32>, group: u32) -> io::Result<()> {
        let (user, group) = (user.map(Uid::from_raw), Some(Gid::from_raw(group)));
        Ok(match self {
            Self::Open(file) => fs::fchown(file, user, group),
            Self::Named(folder, name) => fs::chownat(
                folder.base(),
                folder.path(name),
                user,
                group,
                AtFlags::SYMLINK_NOFOLLOW,
            ),
        }?)
    }

    /// Sets its permissions. Only this would follow a link, so a name must be in a private folder.
    pub fn set_mode(self, mode: u32) -> io::Result<()> {
        let mode = Mode::from_raw_mode(mode as _);
        Ok(match self {
            Self::Open(file) => fs::fchmod(file, mode),
            Self::Named(folder, name) => {
                fs::chmodat(folder.base(), folder.path(name), mode, AtFlags::empty())
            }
        }?)
    }

    /// Sets its modification time, and its access time to now: drivers on libfuse 2, such as bindfs,
    /// ignore a call that sets only one.
    pub fn set_modified(self, time: (i64, u32)) -> io::Result<()> {
        match self {
            Self::Open(file) => raw::set_times(file.as_fd(), None, time),
            Self::Named(folder, name) => {
                raw::set_times(folder.base(), Some(&folder.path(name)), time)
            }
        }
    }
}

/// The first stretch from `offset` on that is no hole, if any. It moves the file's position.
pub fn next_data(file: &File, offset: u64) -> io::Result<Option<Range<u64>>> {
    match fs::seek(file, SeekFrom::Data(offset)) {
        Err(Errno::NXIO) => Ok(None),
        start => Ok(Some(start?..fs::seek(file, SeekFrom::Hole(start?))?)),
    }
}
