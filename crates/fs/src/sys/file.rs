//! Open files on Linux, macOS and their relatives.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{FileType, Mode, Stat, StatVfsMountFlags};

use super::raw;
use crate::info::{FileId, FileInfo, FileKind};

// The fields' types differ between systems.
#[allow(clippy::unnecessary_cast)]
pub(super) fn describe(stat: Stat) -> FileInfo {
    let kind = match FileType::from_raw_mode(stat.st_mode as _) {
        FileType::RegularFile => FileKind::File,
        FileType::Directory => FileKind::Folder,
        FileType::Symlink => FileKind::Link,
        FileType::BlockDevice => FileKind::BlockDevice,
        FileType::CharacterDevice => FileKind::CharacterDevice,
        FileType::Fifo => FileKind::Fifo,
        FileType::Socket | FileType::Unknown => FileKind::Socket,
    };
    let is_device = matches!(kind, FileKind::BlockDevice | FileKind::CharacterDevice);
    let device = if is_device { stat.st_rdev as _ } else { 0 };
    FileInfo {
        kind,
        id: FileId { device: stat.st_dev as u64, inode: stat.st_ino as u64 },
        len: if kind == FileKind::File { stat.st_size as u64 } else { 0 },
        modified: (stat.st_mtime as i64, stat.st_mtime_nsec as u32),
        changed: (stat.st_ctime as i64, stat.st_ctime_nsec as u32),
        links: stat.st_nlink as u64,
        mode: stat.st_mode as u32 & 0o7777,
        owner: (stat.st_uid, stat.st_gid),
        device: (rustix::fs::major(device), rustix::fs::minor(device)),
        blocks: stat.st_blocks as u64,
    }
}

impl FileInfo {
    /// Describes an open file.
    pub fn of(file: &File) -> io::Result<Self> {
        Ok(describe(rustix::fs::fstat(file)?))
    }

    /// Describes what a path leads to, through any links.
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(describe(rustix::fs::stat(path)?))
    }
}

/// Opens whatever a path leads to, for reading.
pub fn open(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// The path of the file itself, if this one is a link.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

/// Here a device is known by its kind, not its name.
pub fn is_device_name(_path: &Path) -> bool {
    false
}

/// A file that is open already, named by a path such as /dev/fd/3.
pub enum Descriptor {
    Ours(i32),
    /// Of another process.
    Foreign,
}

impl Descriptor {
    /// Follows links, but stops at the one that leads to the open file.
    pub fn named_by(path: &Path) -> Option<Self> {
        const MOST_LINKS: usize = 40;
        let mut path = Path::new(".").join(path);
        for _ in 0..MOST_LINKS {
            let folder = fs::canonicalize(path.parent()?).ok()?;
            let is_table = folder.starts_with("/proc") && folder.ends_with("fd");
            if is_table || folder == Path::new("/dev/fd") {
                let number = path.file_name()?.to_str()?.parse().ok()?;
                let is_ours = !is_table || folder.starts_with(fs::canonicalize("/proc/self").ok()?);
                return Some(if is_ours { Self::Ours(number) } else { Self::Foreign });
            }
            path = folder.join(fs::read_link(&path).ok()?);
        }
        None
    }

    /// For writing after what it holds.
    pub fn open(&self, path: &Path) -> io::Result<File> {
        match self {
            Self::Ours(number) => raw::duplicate_inherited(*number),
            Self::Foreign => File::options().append(true).open(path),
        }
    }
}

pub fn is_on_read_only_storage(file: &File) -> bool {
    rustix::fs::fstatvfs(file).is_ok_and(|system| system.f_flag.contains(StatVfsMountFlags::RDONLY))
}

/// The size of the file system that a file is on. It is 0 for those that make their files up, such
/// as /proc.
pub fn capacity(file: &File) -> Option<u64> {
    rustix::fs::fstatvfs(file).ok().map(|system| system.f_blocks.saturating_mul(system.f_frsize))
}

/// Gives a file mode 0600, where the file system has modes.
pub fn make_private(file: &File) {
    let _ = rustix::fs::fchmod(file, Mode::RUSR | Mode::WUSR);
}

/// Whether the file system lacks an operation. On macOS, these are four different numbers.
pub fn is_unsupported(error: &io::Error) -> bool {
    let codes = [libc::ENOSYS, libc::ENOTSUP, libc::EOPNOTSUPP, libc::EINVAL];
    error.kind() == ErrorKind::Unsupported
        || error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

/// NFS may have no lock manager, and locks only files that are open for writing.
pub fn is_lock_unavailable(error: &io::Error) -> bool {
    is_unsupported(error) || matches!(error.raw_os_error(), Some(libc::ENOLCK | libc::EBADF))
}

pub fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // That was F_FULLFSYNC, which network shares and some drivers refuse.
        Err(error)
            if cfg!(target_vendor = "apple")
                && (is_unsupported(&error) || error.raw_os_error() == Some(libc::ENOTTY)) =>
        {
            Ok(rustix::io::retry_on_intr(|| rustix::fs::fsync(file))?)
        }
        result => result,
    }
}

/// NFS and FUSE may report a failed write only at a close, even after a sync. Closing a copy gets
/// that report. Nothing may be written afterwards: rclone ends its upload at any close.
pub fn finish_writing(file: &File) -> io::Result<()> {
    match raw::close(file.try_clone()?) {
        Err(error) if error.kind() == ErrorKind::Interrupted => Ok(()),
        result => result,
    }
}

const MOMENT: Duration = Duration::from_millis(100);

/// Waits a moment at most, and says whether a read would go ahead.
pub fn wait_to_read(file: &File) -> bool {
    readable([file.as_fd()], Some(MOMENT)).map_or(true, |[is_ready]| is_ready)
}

pub fn wait_to_write(file: &File) {
    let _ = raw::poll([file.as_fd()], libc::POLLOUT, Some(MOMENT));
}

/// Waits until a read of any would go ahead, a signal comes or the time is up, and says which would.
pub fn readable<const N: usize>(
    files: [BorrowedFd; N],
    timeout: Option<Duration>,
) -> io::Result<[bool; N]> {
    match raw::poll(files, libc::POLLIN, timeout) {
        Err(error) if error.kind() == ErrorKind::Interrupted => Ok([false; N]),
        result => result,
    }
}
