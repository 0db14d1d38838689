//! What only Linux has: files without a name, early write-back, and larger pipes.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::LazyLock;

use rustix::fs::{AtFlags, CWD, linkat};
use rustix::io::Errno;

use super::raw;

const PIPE_SIZE: usize = 1 << 20;

/// A private file that vanishes unless it is given a name, where the file system has such.
pub fn create_unnamed(folder: &Path) -> Option<File> {
    static CAN_NAME: LazyLock<bool> = LazyLock::new(|| Path::new("/proc/self/fd").exists());
    CAN_NAME.then(|| {
        File::options().write(true).mode(0o600).custom_flags(libc::O_TMPFILE).open(folder).ok()
    })?
}

/// Fails if the name is taken.
pub fn give_name(file: &File, path: &Path) -> io::Result<()> {
    match linkat(file, "", CWD, path, AtFlags::EMPTY_PATH) {
        // Before Linux 6.10, the direct way is for root only.
        Err(Errno::NOENT | Errno::PERM) => Ok(linkat(
            CWD,
            format!("/proc/self/fd/{}", file.as_raw_fd()),
            CWD,
            path,
            AtFlags::SYMLINK_FOLLOW,
        )?),
        result => Ok(result?),
    }
}

/// Starts writing `fresh` to the disk, and waits for `old`. Neither may be empty.
pub fn write_back(file: &File, fresh: Range<u64>, old: Option<Range<u64>>) -> io::Result<()> {
    let started = raw::sync_file_range(file, fresh, libc::SYNC_FILE_RANGE_WRITE);
    let wait = |old| raw::sync_file_range(file, old, libc::SYNC_FILE_RANGE_WAIT_BEFORE);
    // A disk error is reported only once, so one seen here would be missed by the final sync.
    match started.and_then(|()| old.map_or(Ok(()), wait)) {
        Err(error)
            if matches!(
                error.raw_os_error(),
                Some(
                    libc::ENOSYS
                        | libc::EOPNOTSUPP
                        | libc::EINVAL
                        | libc::ESPIPE
                        | libc::EINTR
                        | libc::EPERM
                )
            ) =>
        {
            Ok(())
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
