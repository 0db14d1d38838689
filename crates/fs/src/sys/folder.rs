//! Folder handles on Linux, macOS and their relatives. Only `target_of` follows a link at a name.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, CWD, Mode, OFlags};

use super::{file, linux};
use crate::info::{Access, FileInfo, FileKind};

/// Opens a folder that may be passed through, but not listed.
#[cfg(target_os = "linux")]
const PASS_THROUGH: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const PASS_THROUGH: OFlags = OFlags::RDONLY;

/// A folder, in which all is done by name and no link is followed.
#[derive(Debug)]
pub struct Folder(Reach);

#[derive(Debug)]
enum Reach {
    /// Named by the user, and so trusted.
    Path(PathBuf),
    /// Stays the same folder, whatever becomes of its name.
    Handle(OwnedFd),
}

fn file_mode(access: Access) -> Mode {
    Mode::from_raw_mode(if access == Access::Private { 0o600 } else { 0o666 })
}

/// Only a file's owner and root may read it without moving its access time.
fn quietly<T>(open: impl Fn(OFlags) -> io::Result<T>) -> io::Result<T> {
    #[cfg(target_os = "linux")]
    match open(OFlags::RDONLY | OFlags::NOATIME) {
        Err(error) if error.raw_os_error() == Some(libc::EPERM) => {}
        result => return result,
    }
    open(OFlags::RDONLY)
}

impl Folder {
    /// Goes by this path each time, and opens nothing yet. An empty one is the current folder.
    pub fn at(path: &Path) -> Self {
        Self(Reach::Path(path.into()))
    }

    /// Opens the folder that a path leads to, through any links.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::at(path).subfolder(".".as_ref())
    }

    pub(super) fn base(&self) -> BorrowedFd<'_> {
        if let Reach::Handle(handle) = &self.0 { handle.as_fd() } else { CWD }
    }

    pub(super) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        if let Reach::Path(path) = &self.0 { path.join(name) } else { name.as_ref().into() }
    }

    fn open_name(&self, name: impl AsRef<Path>, flags: OFlags, mode: Mode) -> io::Result<OwnedFd> {
        let (path, flags) = (self.path(name), flags | OFlags::CLOEXEC | OFlags::NOFOLLOW);
        Ok(rustix::io::retry_on_intr(|| fs::openat(self.base(), &path, flags, mode))?)
    }

    /// No call takes a folder's handle and a name for extended attributes, but Linux has this path.
    pub(super) fn path_through_proc(&self, name: &OsStr) -> PathBuf {
        match &self.0 {
            Reach::Path(path) => path.join(name),
            Reach::Handle(it) => Path::new(&format!("/proc/self/fd/{}", it.as_raw_fd())).join(name),
        }
    }

    /// Opens it for its metadata, or to sync it.
    pub fn open_itself(&self) -> io::Result<File> {
        self.open_name(".", OFlags::RDONLY | OFlags::DIRECTORY, Mode::empty()).map(File::from)
    }

    pub(crate) fn exists(&self) -> bool {
        matches!(self.0, Reach::Handle(_)) || self.info(OsStr::new(".")).is_ok()
    }

    /// Opens a folder in it.
    pub fn subfolder(&self, name: &OsStr) -> io::Result<Self> {
        Ok(Self(Reach::Handle(self.open_name(
            name,
            PASS_THROUGH | OFlags::DIRECTORY,
            Mode::empty(),
        )?)))
    }

    /// Fails if the name is taken.
    pub fn create_subfolder(&self, name: &OsStr, access: Access) -> io::Result<()> {
        let mode = Mode::from_raw_mode(if access == Access::Private { 0o700 } else { 0o777 });
        Ok(fs::mkdirat(self.base(), self.path(name), mode)?)
    }

    /// The names in it, in no order.
    pub fn listing(&self) -> io::Result<impl Iterator<Item = io::Result<OsString>> + use<>> {
        let open = |flags| self.open_name(".", flags | OFlags::DIRECTORY, Mode::empty());
        Ok(fs::Dir::new(quietly(open)?)?
            .map(|entry| Ok(OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned()))
            .filter(|name| !matches!(name, Ok(name) if name == "." || name == "..")))
    }

    /// Describes what has a name, or with `.` the folder itself.
    pub fn info(&self, name: &OsStr) -> io::Result<FileInfo> {
        Ok(file::describe(fs::statat(self.base(), self.path(name), AtFlags::SYMLINK_NOFOLLOW)?))
    }

    /// What a link leads to.
    pub(crate) fn target_of(&self, name: &OsStr) -> Option<FileInfo> {
        fs::statat(self.base(), self.path(name), AtFlags::empty()).ok().map(file::describe)
    }

    /// Opens a file to read. It does not wait for the other end of a FIFO.
    pub fn open_file(&self, name: &OsStr, also_to_write: bool) -> io::Result<File> {
        self.open_now(name, if also_to_write { OFlags::RDWR } else { OFlags::RDONLY })
    }

    /// Opens a file to read, and leaves its access time alone where that is allowed. It does not
    /// wait if a FIFO has taken the name.
    pub fn open_quietly(&self, name: &OsStr) -> io::Result<File> {
        quietly(|flags| self.open_now(name, flags))
    }

    fn open_now(&self, name: &OsStr, flags: OFlags) -> io::Result<File> {
        let flags = flags | OFlags::NOCTTY;
        match self.open_name(name, flags | OFlags::NONBLOCK, Mode::empty()) {
            // A regular file on which a file server holds a lease, which it is now giving up.
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                self.open_name(name, flags, Mode::empty())
            }
            result => result,
        }
        .map(File::from)
    }

    /// Creates a file to write. Fails if the name is taken.
    pub fn create_file(&self, name: &OsStr, access: Access) -> io::Result<File> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
        self.open_name(name, flags, file_mode(access)).map(File::from)
    }

    /// A symbolic link's target.
    pub fn read_link(&self, name: &OsStr) -> io::Result<Vec<u8>> {
        Ok(fs::readlinkat(self.base(), self.path(name), Vec::new())?.into_bytes())
    }

    /// Creates a symbolic link.
    pub fn create_link(&self, name: &OsStr, target: &[u8]) -> io::Result<()> {
        Ok(fs::symlinkat(target, self.base(), self.path(name))?)
    }

    /// Creates a private FIFO or device.
    pub fn create_special(
        &self,
        name: &OsStr,
        kind: FileKind,
        device: (u32, u32),
    ) -> io::Result<()> {
        let kind = match kind {
            FileKind::CharacterDevice => fs::FileType::CharacterDevice,
            FileKind::BlockDevice => fs::FileType::BlockDevice,
            _ => fs::FileType::Fifo,
        };
        let (mode, device) = (file_mode(Access::Private), fs::makedev(device.0, device.1));
        #[cfg(not(target_vendor = "apple"))]
        return Ok(fs::mknodat(self.base(), self.path(name), kind, mode, device)?);
        #[cfg(target_vendor = "apple")]
        return Err((name, kind, mode, device, ErrorKind::Unsupported).4.into());
    }

    /// A file that vanishes unless it is given a name, where the file system has such.
    pub(crate) fn create_unnamed(&self, access: Access) -> Option<File> {
        self.open_name(".", linux::unnamed_file_flags()?, file_mode(access)).ok().map(File::from)
    }

    /// Fails if the name is taken.
    pub(crate) fn name_unnamed(&self, file: &File, name: &OsStr) -> io::Result<()> {
        linux::name_unnamed(file, self.base(), &self.path(name))
    }

    /// Gives a file a further name in the folder `into`. Fails if that is taken.
    pub fn link(&self, from: &OsStr, into: &Self, to: &OsStr) -> io::Result<()> {
        Ok(fs::linkat(self.base(), self.path(from), into.base(), into.path(to), AtFlags::empty())?)
    }

    /// Moves anything to a name in the folder `into`, and replaces a file that has it.
    pub fn rename(&self, from: &OsStr, into: &Self, to: &OsStr) -> io::Result<()> {
        Ok(fs::renameat(self.base(), self.path(from), into.base(), into.path(to))?)
    }

    pub(crate) fn rename_unless_taken(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        let (base, from, to) = (self.base(), self.path(from), self.path(to));
        #[cfg(any(target_os = "linux", target_vendor = "apple"))]
        return Ok(fs::renameat_with(base, from, base, to, fs::RenameFlags::NOREPLACE)?);
        #[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
        return Err((base, from, to, rustix::io::Errno::NOSYS).3.into());
    }

    /// Removes anything but a folder.
    pub fn remove(&self, name: &OsStr) -> io::Result<()> {
        Ok(fs::unlinkat(self.base(), self.path(name), AtFlags::empty())?)
    }

    /// Removes an empty folder.
    pub fn remove_folder(&self, name: &OsStr) -> io::Result<()> {
        Ok(fs::unlinkat(self.base(), self.path(name), AtFlags::REMOVEDIR)?)
    }

    /// Makes the entries durable. `inside` is any open file in the folder.
    pub(crate) fn sync(&self, inside: &File) -> io::Result<()> {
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
    pub(crate) fn lockable(&self, _name: &OsStr) -> io::Result<File> {
        self.open_itself()
    }

    /// Whether a rename over an open file may fail here, or lose a version: SMB removes the old
    /// file, and rclone's cache mixes up the two.
    pub(crate) fn cannot_replace_open_files(&self) -> bool {
        self.open_name(".", PASS_THROUGH, Mode::empty())
            .is_ok_and(|it| linux::is_smb_or_fuse(&it.into()))
    }
}
