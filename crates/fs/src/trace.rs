//! Knowing a file again in a later run, after it was emptied, renamed or mounted anew.

use std::fs::File;
use std::io;
use std::time::UNIX_EPOCH;

use crate::info::{COARSEST_TICK, FileInfo, gap};
use crate::sys::folder::Folder;
use crate::sys::{file, linux};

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

    /// A time as traces hold it.
    pub fn time_of((seconds, nanoseconds): (i64, u32)) -> u64 {
        (seconds.max(0) as u64).saturating_mul(1_000_000_000).saturating_add(nanoseconds.into())
    }

    /// Whether it may have been there at such a time.
    pub fn may_be_from_before(&self, time: u64) -> bool {
        let tick =
            if time.is_multiple_of(10_000_000) { COARSEST_TICK.as_nanos() as u64 } else { 0 };
        self.created <= time.saturating_add(tick)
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

/// What it proves that a file's times and number are as they were in an earlier run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Timekeeping {
    /// That it has not changed.
    Sound,
    /// Nothing, if its time is in whole seconds: an image is built with any times.
    Image,
    /// Nothing, once these bytes differ: FAT keeps no time of change, and numbers its files anew.
    UntilRestart(Vec<u8>),
}

impl Timekeeping {
    /// Of the file system that holds a folder.
    pub fn of(folder: &Folder) -> Self {
        match folder.open_itself() {
            Ok(open) if linux::is_fat(&open) => Self::UntilRestart(
                std::fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default(),
            ),
            Ok(open) if file::is_on_read_only_storage(&open) || linux::is_overlay(&open) => {
                Self::Image
            }
            _ => Self::Sound,
        }
    }
}
