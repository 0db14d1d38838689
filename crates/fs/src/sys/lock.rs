//! Locks on open files, on Linux, macOS and their relatives.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};

use super::linux;

pub fn lock(file: &File) -> io::Result<()> {
    file.lock()
}

pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    file.try_lock().map_err(|error| match error {
        // That is how SMB's client says that the server has another holder.
        TryLockError::Error(cause)
            if cause.kind() == ErrorKind::PermissionDenied && linux::is_smb(file) =>
        {
            TryLockError::WouldBlock
        }
        error => error,
    })
}
