//! Knowing a file again in a later run, after it was emptied, renamed or mounted anew.

use std::fs::File;
use std::io;
use std::time::UNIX_EPOCH;

use crate::info::{FileInfo, gap};

/// What outlasts a file's contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileTrace {
    /// Its number in its file system.
    pub inode: u64,
    /// When it was created, in nanoseconds since 1970, or 0 if that is not kept.
    pub created: u64,
}

impl FileTrace {
    /// Looks at an open file.
    pub fn of(file: &File) -> io::Result<Self> {
        let created =
            file.metadata()?.created().map_or(0, |time| gap(time, UNIX_EPOCH).as_nanos() as u64);
        Ok(Self { inode: FileInfo::of(file)?.id.inode, created })
    }

    /// A number is given out again as soon as it is free. FAT numbers its files anew at each mount,
    /// and its times have no digits below 10 ms.
    pub fn may_be(&self, other: &Self) -> bool {
        match (self.created, other.created) {
            (0, _) | (_, 0) => self.inode == other.inode,
            (ours, theirs) => {
                ours == theirs && (self.inode == other.inode || ours.is_multiple_of(10_000_000))
            }
        }
    }
}
