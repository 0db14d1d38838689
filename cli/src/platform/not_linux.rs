//! Other systems lack Linux's extras. Output goes to a temporary name, and is synced at the end.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

pub fn create_unnamed(_folder: &Path) -> Option<File> {
    None
}

pub fn give_name(_file: &File, _path: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn write_back(_file: &File, _fresh: Range<u64>, _old: Option<Range<u64>>) -> io::Result<()> {
    Ok(())
}

pub fn grow_pipe(_file: &File) {}
