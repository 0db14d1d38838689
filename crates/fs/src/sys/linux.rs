//! What only Linux has: files without a name, early write-back, shared syncs, larger pipes
//! and a view of the page cache.

use std::fs::File;
use std::io;
use std::num::NonZero;
use std::ops::Range;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::path::Path;
use std::sync::LazyLock;

use rustix::fs::{AtFlags, CWD, OFlags, linkat};
use rustix::io::Errno;

use super::{file, raw};

const PIPE_SIZE: usize = 1 << 20;
const BTRFS: u32 = 0x9123_683e;

/// `None` if such a file could not be given a name.
pub fn unnamed_file_flags() -> Option<OFlags> {
    static CAN_NAME: LazyLock<bool> = LazyLock::new(|| Path::new("/proc/self/fd").exists());
    CAN_NAME.then_some(OFlags::TMPFILE | OFlags::WRONLY)
}

pub fn name_unnamed(file: &File, folder: BorrowedFd, path: &Path) -> io::Result<()> {
    match linkat(file, "", folder, path, AtFlags::EMPTY_PATH) {
        // Before Linux 6.10, the direct way is for root only.
        Err(Errno::NOENT | Errno::PERM) => {
            let link = format!("/proc/self/fd/{}", file.as_raw_fd());
            Ok(linkat(CWD, link, folder, path, AtFlags::SYMLINK_FOLLOW)?)
        }
        result => Ok(result?),
    }
}

/// Starts writing `fresh` to the disk, and waits for `old`. Neither may be empty.
pub fn write_back(file: &File, fresh: Range<u64>, old: Option<Range<u64>>) -> io::Result<()> {
    let call = |range: Range<u64>, flags| {
        raw::sync_file_range(file, range.start, range.end - range.start, flags)
    };
    let wait = |old| call(old, libc::SYNC_FILE_RANGE_WAIT_BEFORE);
    let is_refusal = |error: &io::Error| {
        file::is_unsupported(error)
            || matches!(error.raw_os_error(), Some(libc::ESPIPE | libc::EINTR | libc::EPERM))
    };
    // A disk error is reported only once, so one seen here would be missed by the final sync.
    match call(fresh, libc::SYNC_FILE_RANGE_WRITE).and_then(|()| old.map_or(Ok(()), wait)) {
        Err(error) if is_refusal(&error) => Ok(()),
        result => result,
    }
}

fn file_system_type(file: &File) -> Option<u32> {
    rustix::fs::fstatfs(file).ok().map(|system| system.f_type as u32)
}

pub fn is_btrfs(file: &File) -> bool {
    file_system_type(file) == Some(BTRFS)
}

pub fn is_fat(file: &File) -> bool {
    const MSDOS: u32 = 0x4d44;
    const EXFAT: u32 = 0x2011_bab0;
    matches!(file_system_type(file), Some(MSDOS | EXFAT))
}

pub fn is_overlay(file: &File) -> bool {
    const OVERLAY: u32 = 0x794c_7630;
    file_system_type(file) == Some(OVERLAY)
}

pub fn is_smb(file: &File) -> bool {
    const CIFS: u32 = 0xff53_4d42;
    const SMB2: u32 = 0xfe53_4d42;
    matches!(file_system_type(file), Some(CIFS | SMB2))
}

pub fn is_smb_or_fuse(file: &File) -> bool {
    const FUSE: u32 = 0x6573_5546;
    is_smb(file) || file_system_type(file) == Some(FUSE)
}

/// `None` on systems that have no such call.
pub fn sync_file_system(file: &File) -> Option<io::Result<()>> {
    Some(rustix::fs::syncfs(file).map_err(io::Error::from))
}

/// Whether syncing the file system is known to do all that syncing each file would. On FUSE, for
/// one, it never reaches the driver.
pub fn syncs_as_a_whole(file: &File) -> bool {
    const EXT: u32 = 0xef53;
    const XFS: u32 = 0x5846_5342;
    const F2FS: u32 = 0xf2f5_2010;
    matches!(file_system_type(file), Some(EXT | BTRFS | XFS | F2FS))
}

/// Before Linux 5.8, syncing a file system succeeds whatever the disk said.
pub fn whole_sync_reports_errors() -> bool {
    let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    let numbers =
        release.split(|it: char| !it.is_ascii_digit()).map_while(|it| it.parse::<u32>().ok());
    numbers.take(2).ge([5, 8])
}

/// Starts writing all of a file's changed pages to the disk.
pub fn write_back_all(file: &File) -> io::Result<()> {
    let flags = libc::SYNC_FILE_RANGE_WAIT_BEFORE | libc::SYNC_FILE_RANGE_WRITE;
    raw::sync_file_range(file, 0, 0, flags)
}

/// Whether the disk took this file's data. Before Linux 5.8, syncing a file system does not say.
pub fn check_written(file: &File) -> io::Result<()> {
    let flags = libc::SYNC_FILE_RANGE_WAIT_BEFORE;
    match raw::sync_file_range(file, 0, 0, flags) {
        Err(error) if file::is_unsupported(&error) || error.raw_os_error() == Some(libc::EPERM) => {
            file::sync(file)
        }
        result => result,
    }
}

/// Does nothing to other files, or past the user's quota.
pub fn grow_pipe(file: &File) {
    if rustix::pipe::fcntl_getpipe_size(file).is_ok_and(|size| size < PIPE_SIZE) {
        let _ = rustix::pipe::fcntl_setpipe_size(file, PIPE_SIZE);
    }
}

/// The parts of a range, which starts on a page, that are surely not in the page cache. Linux tells
/// only root and those who may write to the file.
pub fn uncached(file: &File, range: Range<u64>) -> Vec<Range<u64>> {
    const GLANCE: u64 = 16;
    let (page, mut absent) = (raw::page_size() as u64, Vec::<Range<u64>>::new());
    let count = (range.end - range.start).div_ceil(page);
    let cached = |first, count| raw::cached_pages(file, range.start + first * page, count as usize);
    // Looking at every page of a cached file would cost a twentieth of reading it.
    if count > 4 * GLANCE && cached(count - GLANCE, GLANCE).all(|is_cached| is_cached) {
        return absent;
    }
    let starts = range.clone().step_by(page as usize);
    for (start, _) in starts.zip(cached(0, count)).filter(|(_, is_cached)| !is_cached) {
        let joined = absent.pop_if(|last| last.end == start).map_or(start, |last| last.start);
        absent.push(joined..start + page);
    }
    absent
}

/// Drops clean pages from the cache.
pub fn forget(file: &File, range: &Range<u64>) {
    if let len @ Some(_) = NonZero::new(range.end.saturating_sub(range.start)) {
        let _ = rustix::fs::fadvise(file, range.start, len, rustix::fs::Advice::DontNeed);
    }
}

/// Starts reading into the cache.
pub fn fetch(file: &File, range: &Range<u64>) {
    let len = NonZero::new(range.end - range.start);
    let _ = rustix::fs::fadvise(file, range.start, len, rustix::fs::Advice::WillNeed);
}

/// Reads what needs no disk, and gives the count, or `None` if the system cannot tell.
pub fn read_cached(file: &File, buffer: &mut [u8]) -> Option<usize> {
    use rustix::io::{ReadWriteFlags, preadv2};
    const AT_ITS_POSITION: u64 = u64::MAX;
    match preadv2(file, &mut [io::IoSliceMut::new(buffer)], AT_ITS_POSITION, ReadWriteFlags::NOWAIT)
    {
        Err(Errno::AGAIN) => Some(0),
        result => result.ok(),
    }
}
