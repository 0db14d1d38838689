//! The few calls that no crate wraps safely. This is all the `unsafe` in the crate.

use std::fs::File;
use std::io;
use std::os::fd::{FromRawFd, IntoRawFd, RawFd};

fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Dropping a file would hide the error.
pub fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor is ours, and is not used again.
    checked(unsafe { libc::close(file.into_raw_fd()) }).map(drop)
}

/// A copy of a descriptor that the process was started with. Its own ones all close on exec.
pub fn duplicate_inherited(number: RawFd) -> io::Result<File> {
    // SAFETY: both calls take any number, and the second gives a descriptor that nothing owns.
    unsafe {
        if checked(libc::fcntl(number, libc::F_GETFD))? & libc::FD_CLOEXEC != 0 {
            return Err(io::Error::from_raw_os_error(libc::EBADF));
        }
        Ok(File::from_raw_fd(checked(libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 3))?))
    }
}

/// A length of 0 means up to the end.
#[cfg(target_os = "linux")]
pub fn sync_file_range(file: &File, start: u64, len: u64, flags: libc::c_uint) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    // SAFETY: takes only numbers, and the descriptor is open.
    checked(unsafe { libc::sync_file_range(file.as_raw_fd(), start as _, len as _, flags) })
        .map(drop)
}
