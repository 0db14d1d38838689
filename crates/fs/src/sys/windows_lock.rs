//! Locks on open files, on Windows.

use std::fs::{File, TryLockError};
use std::io;

use windows_sys::Win32::Foundation::ERROR_LOCK_VIOLATION;

use super::raw;

pub fn lock(file: &File) -> io::Result<()> {
    raw::lock(file, true)
}

pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    raw::lock(file, false).map_err(|error| match error.raw_os_error() {
        Some(code) if code == ERROR_LOCK_VIOLATION as i32 => TryLockError::WouldBlock,
        _ => TryLockError::Error(error),
    })
}
