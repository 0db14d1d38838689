//! The one call that the standard library does not wrap. On Windows, this is all the crate's `unsafe`.

use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::Storage::FileSystem::{
    LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx,
};
use windows_sys::Win32::System::IO::OVERLAPPED;

/// Locks one byte far past any file's end, since nobody else can read a byte that is locked.
pub fn lock(file: &File, waits: bool) -> io::Result<()> {
    let flags = LOCKFILE_EXCLUSIVE_LOCK | if waits { 0 } else { LOCKFILE_FAIL_IMMEDIATELY };
    let mut place = OVERLAPPED::default();
    place.Anonymous.Anonymous.OffsetHigh = 1 << 30;
    // SAFETY: the handle is open, and not for overlapped I/O, so `place` is not used after the call.
    match unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut place) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
