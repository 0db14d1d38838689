//! The process on Windows.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle};

/// Windows writes no dump of a process's memory unless an administrator asks for one.
pub fn prepare() {}

fn unless_closed(stream: impl AsHandle) -> io::Result<Option<File>> {
    let handle = stream.as_handle().try_clone_to_owned()?;
    Ok((!handle.as_raw_handle().is_null()).then(|| handle.into()))
}

pub fn stdin() -> io::Result<Option<File>> {
    unless_closed(io::stdin())
}

pub fn stdout() -> io::Result<Option<File>> {
    unless_closed(io::stdout())
}

/// Writes simply block.
pub fn wait_for_stderr() {}

/// The limit on handles is in the millions.
pub fn allow_descriptors(wanted: u64) -> u64 {
    wanted
}
