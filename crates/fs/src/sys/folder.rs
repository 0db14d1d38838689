//! Folder handles on Linux, macOS and their relatives. Only `target_of` follows a link at a name.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, CWD, Mode, OFlags};

use super::{file, linux};
use crate::info::{Access, FileInfo};

/// Opens a folder that may be passed through, but not listed.
#[cfg(target_os = "linux")]
const PASS_THROUGH: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const PASS_THROUGH: OFlags = OFlags::RDONLY;

pub enum Folder {
    /// Named by the user, and so trusted.
    Path(PathBuf),
    /// Stays the same folder, whatever becomes of its name.
    Handle(OwnedFd),
}

fn file_mode(access: Access) -> Mode {
    Mode::from_raw_mode(if access == Access::Private { 0o600 } else { 0o666 })
}

impl Folder {
    /// An empty path is the current folder.
    pub fn at(path: &Path) -> Self {
        Self::Path(path.into())
    }

    fn base(&self) -> BorrowedFd<'_> {
        if let Self::Handle(handle) = self { handle.as_fd() } else { CWD }
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        if let Self::Path(path) = self { path.join(name) } else { name.as_ref().into() }
    }

    fn open(&self, name: impl AsRef<Path>, flags: OFlags, mode: Mode) -> io::Result<OwnedFd> {
        let (path, flags) = (self.path(name), flags | OFlags::CLOEXEC | OFlags::NOFOLLOW);
        Ok(rustix::io::retry_on_intr(|| fs::openat(self.base(), &path, flags, mode))?)
    }

    fn open_itself(&self) -> io::Result<File> {
        self.open(".", OFlags::RDONLY | OFlags::DIRECTORY, Mode::empty()).map(File::from)
    }

    pub fn exists(&self) -> bool {
        matches!(self, Self::Handle(_)) || self.info(OsStr::new(".")).is_ok()
    }

    pub fn subfolder(&self, name: &OsStr) -> io::Result<Self> {
        self.open(name, PASS_THROUGH | OFlags::DIRECTORY, Mode::empty()).map(Self::Handle)
    }

    pub fn create_subfolder(&self, name: &OsStr, access: Access) -> io::Result<()> {
        let mode = Mode::from_raw_mode(if access == Access::Private { 0o700 } else { 0o777 });
        Ok(fs::mkdirat(self.base(), self.path(name), mode)?)
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        fs::Dir::new(self.open_itself()?)?
            .map(|entry| Ok(OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned()))
            .filter(|name| !matches!(name, Ok(name) if name == "." || name == ".."))
            .collect()
    }

    pub fn info(&self, name: &OsStr) -> io::Result<FileInfo> {
        Ok(file::describe(fs::statat(self.base(), self.path(name), AtFlags::SYMLINK_NOFOLLOW)?))
    }

    /// What a link leads to.
    pub fn target_of(&self, name: &OsStr) -> Option<FileInfo> {
        fs::statat(self.base(), self.path(name), AtFlags::empty()).ok().map(file::describe)
    }

    /// Does not wait for the other end of a FIFO.
    pub fn open_file(&self, name: &OsStr, also_to_write: bool) -> io::Result<File> {
        let flags = OFlags::NOCTTY | if also_to_write { OFlags::RDWR } else { OFlags::RDONLY };
        match self.open(name, flags | OFlags::NONBLOCK, Mode::empty()) {
            // A regular file on which a file server holds a lease, which it is now giving up.
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                self.open(name, flags, Mode::empty())
            }
            result => result,
        }
        .map(File::from)
    }

    pub fn create_file(&self, name: &OsStr, access: Access) -> io::Result<File> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
        self.open(name, flags, file_mode(access)).map(File::from)
    }

    /// A file that vanishes unless it is given a name, where the file system has such.
    pub fn create_unnamed(&self, access: Access) -> Option<File> {
        self.open(".", linux::unnamed_file_flags()?, file_mode(access)).ok().map(File::from)
    }

    /// Fails if the name is taken.
    pub fn name_unnamed(&self, file: &File, name: &OsStr) -> io::Result<()> {
        linux::name_unnamed(file, self.base(), &self.path(name))
    }

    /// Fails if the name is taken.
    pub fn link(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        Ok(fs::linkat(self.base(), self.path(from), self.base(), self.path(to), AtFlags::empty())?)
    }

    pub fn rename(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        Ok(fs::renameat(self.base(), self.path(from), self.base(), self.path(to))?)
    }

    pub fn rename_unless_taken(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        let (base, from, to) = (self.base(), self.path(from), self.path(to));
        #[cfg(any(target_os = "linux", target_vendor = "apple"))]
        return Ok(fs::renameat_with(base, from, base, to, fs::RenameFlags::NOREPLACE)?);
        #[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
        return Err((base, from, to, rustix::io::Errno::NOSYS).3.into());
    }

    pub fn remove(&self, name: &OsStr) -> io::Result<()> {
        Ok(fs::unlinkat(self.base(), self.path(name), AtFlags::empty())?)
    }

    /// Makes the entries durable. `inside` is any open file in the folder.
    pub fn sync(&self, inside: &File) -> io::Result<()> {
        match self.open_itself().and_then(|folder| file::sync(&folder)) {
            Err(error) if file::is_unsupported(&error) => Ok(()),
            // A drop box can be written, but not opened.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                linux::sync_file_system(inside).unwrap_or(Err(error))
            }
            result => result,
        }
    }

    /// Something to lock in place of the file of that name. It binds only this machine.
    pub fn lockable(&self, _name: &OsStr) -> io::Result<File> {
        self.open_itself()
    }

    /// Whether a rename over an open file may fail here, or lose a version: SMB removes the old
    /// file, and rclone's cache mixes up the two.
    pub fn cannot_replace_open_files(&self) -> bool {
        self.open(".", PASS_THROUGH, Mode::empty())
            .is_ok_and(|it| linux::is_smb_or_fuse(&it.into()))
    }
}
