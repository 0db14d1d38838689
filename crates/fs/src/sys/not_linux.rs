//! Other systems lack Linux's extras. Output goes to a temporary name, and is synced at the end.

use std::fs::File;
use std::io;
use std::ops::Range;

#[cfg(unix)]
pub fn unnamed_file_flags() -> Option<rustix::fs::OFlags> {
    None
}

#[cfg(unix)]
pub fn name_unnamed(_: &File, _: std::os::fd::BorrowedFd, _: &std::path::Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn write_back(_file: &File, _fresh: Range<u64>, _old: Option<Range<u64>>) -> io::Result<()> {
    Ok(())
}

pub fn is_btrfs(_file: &File) -> bool {
    false
}

pub fn is_fat(_file: &File) -> bool {
    false
}

pub fn is_overlay(_file: &File) -> bool {
    false
}

pub fn is_smb(_file: &File) -> bool {
    false
}

pub fn is_smb_or_fuse(_file: &File) -> bool {
    false
}

pub fn sync_file_system(_file: &File) -> Option<io::Result<()>> {
    None
}

pub fn syncs_as_a_whole(_file: &File) -> bool {
    false
}

pub fn whole_sync_reports_errors() -> bool {
    false
}

pub fn write_back_all(file: &File) -> io::Result<()> {
    file.sync_data()
}

pub fn check_written(file: &File) -> io::Result<()> {
    super::file::sync(file)
}

pub fn grow_pipe(_file: &File) {}

pub fn uncached(_file: &File, _range: Range<u64>) -> Vec<Range<u64>> {
    Vec::new()
}

pub fn forget(_file: &File, _range: &Range<u64>) {}

pub fn fetch(_file: &File, _range: &Range<u64>) {}

/// Reads what needs no disk, and gives the count, or `None` if the system cannot tell.
pub fn read_cached(_file: &File, _buffer: &mut [u8]) -> Option<usize> {
    None
}
