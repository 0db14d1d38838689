//! Open files on Windows.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf, Prefix};

use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_BACKUP_SEMANTICS;

use crate::info::{FileId, FileInfo, FileKind};

pub(super) const ALSO_FOLDERS: u32 = FILE_FLAG_BACKUP_SEMANTICS;

/// All that is known of a pipe, a console or `NUL`.
const DEVICE: FileInfo = FileInfo {
    kind: FileKind::CharacterDevice,
    id: FileId { device: 0, inode: 0 },
    len: 0,
    modified: (0, 0),
    changed: (0, 0),
    links: 1,
    mode: 0,
    owner: (0, 0),
    device: (0, 0),
    blocks: u64::MAX,
};

/// Windows counts tenths of microseconds from 1601.
fn time(ticks: u64) -> (i64, u32) {
    const TICKS: u64 = 10_000_000;
    const SECONDS_TO_1970: i64 = 11_644_473_600;
    ((ticks / TICKS) as i64 - SECONDS_TO_1970, (ticks % TICKS * 100) as u32)
}

impl FileInfo {
    /// Describes an open file.
    pub fn of(file: &File) -> io::Result<Self> {
        let mut info = DEVICE;
        // Windows either calls a pipe, a console or `NUL` a file, or cannot describe it.
        if winapi_util::file::typ(file)?.is_disk() {
            let (metadata, more) = (file.metadata()?, winapi_util::file::information(file)?);
            (info.kind, info.mode, info.len) = match metadata.file_type() {
                kind if kind.is_symlink() => (FileKind::Link, 0o777, 0),
                kind if kind.is_dir() => (FileKind::Folder, 0o755, 0),
                _ if metadata.permissions().readonly() => (FileKind::File, 0o444, metadata.len()),
                _ => (FileKind::File, 0o644, metadata.len()),
            };
            info.id = FileId { device: more.volume_serial_number(), inode: more.file_index() };
            info.modified = time(metadata.last_write_time());
            info.changed = info.modified;
            info.links = more.number_of_links();
        }
        Ok(info)
    }

    /// Describes what a path leads to, through any links.
    pub fn at(path: &Path) -> io::Result<Self> {
        // Opening a named pipe, even to look at it, uses up its connection.
        if is_device_name(path) {
            return Ok(DEVICE);
        }
        Self::of(&File::options().access_mode(0).custom_flags(ALSO_FOLDERS).open(path)?)
    }
}

pub fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(ALSO_FOLDERS).open(path)
}

/// Some drivers cannot tell a file's own path, which only a link needs.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|error| match path.symlink_metadata()?.is_symlink() {
        true => Err(error),
        false => std::path::absolute(path),
    })
}

/// `NUL` and `\\.\pipe\name` are devices, and `\\.\C:\name` is a file.
pub fn is_device_name(path: &Path) -> bool {
    let Ok(path) = std::path::absolute(path) else { return false };
    let Some(Component::Prefix(prefix)) = path.components().next() else { return false };
    matches!(prefix.kind(), Prefix::DeviceNS(device)
        if path.file_name().is_none() || device.eq_ignore_ascii_case("pipe"))
}

/// Windows has no paths that name open files.
pub enum Descriptor {}

impl Descriptor {
    pub fn named_by(_path: &Path) -> Option<Self> {
        None
    }

    pub fn open(&self, _path: &Path) -> io::Result<File> {
        match *self {}
    }
}

/// It shows only when a write fails.
pub fn is_on_read_only_storage(_file: &File) -> bool {
    false
}

/// It cannot tell.
pub fn capacity(_file: &File) -> Option<u64> {
    None
}

pub fn make_private(_file: &File) {}

/// `ERROR_INVALID_FUNCTION` and `ERROR_NOT_SUPPORTED` are how drivers say it.
pub fn is_unsupported(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::Unsupported || matches!(error.raw_os_error(), Some(1 | 50))
}

pub fn is_lock_unavailable(error: &io::Error) -> bool {
    is_unsupported(error)
}

pub fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// Closing a handle reports nothing about writes.
pub fn finish_writing(_file: &File) -> io::Result<()> {
    Ok(())
}

/// Reads and writes simply block.
pub fn wait_to_read(_file: &File) -> bool {
    true
}

pub fn wait_to_write(_file: &File) {}
