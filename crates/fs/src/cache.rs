//! Reading through a file without pushing other programs' pages out of the cache.

use std::borrow::Borrow;
use std::collections::VecDeque;
use std::fs::File;
use std::ops::Range;

use crate::info::{FileInfo, FileKind};
use crate::sys::linux;

const WINDOW: u64 = 8 << 20;
/// A window is looked at before the kernel's read-ahead can reach it.
const WINDOWS_AHEAD: u64 = 4;
/// Other threads may still be reading this far behind.
const LAG: u64 = 2 << 20;

/// Drops from the page cache what reading has brought in and passed, and leaves what was there.
#[derive(Debug)]
pub struct Visit<F: Borrow<File>> {
    file: F,
    len: u64,
    /// The number of the first of `absent`.
    first: u64,
    /// For each window, what was not in the cache.
    absent: VecDeque<Vec<Range<u64>>>,
    /// Since the last jump.
    has_passed_one: bool,
}

impl<F: Borrow<File>> Visit<F> {
    /// Call it before the first read.
    pub fn new(file: F, info: &FileInfo) -> Self {
        let len = match info.kind {
            FileKind::BlockDevice => u64::MAX,
            // Those in /proc and /sys have no blocks, and are better not mapped.
            FileKind::File if info.blocks > 0 => info.len,
            _ => 0,
        };
        Self { file, len, first: 0, absent: VecDeque::new(), has_passed_one: false }
    }

    /// Call it before each read.
    pub fn reach(&mut self, offset: u64) {
        let (file, needed) = (self.file.borrow(), offset.saturating_sub(LAG) / WINDOW);
        if offset + 2 * LAG < self.first * WINDOW || needed >= self.first + self.absent.len() as u64
        {
            // A reader that only jumps about may come back, so what it read stays.
            let is_finished = std::mem::take(&mut self.has_passed_one);
            let left = self.absent.drain(..).flatten().filter(|_| is_finished);
            left.for_each(|it| linux::forget(file, &it));
            self.first = needed;
        }
        while self.first < needed {
            self.absent.pop_front().iter().flatten().for_each(|it| linux::forget(file, it));
            (self.first, self.has_passed_one) = (self.first + 1, true);
        }
        let end = (needed + 1 + WINDOWS_AHEAD).min(self.len.div_ceil(WINDOW));
        for start in (self.first + self.absent.len() as u64..end).map(|number| number * WINDOW) {
            self.absent.push_back(linux::uncached(file, start..self.len.min(start + WINDOW)));
        }
    }
}

impl Visit<File> {
    /// Has the disk fetch the start of a file that will soon be read. There is none if that is in
    /// the cache already.
    pub fn ahead(file: File, info: &FileInfo) -> Option<Self> {
        const START: u64 = 256 << 10;
        let mut visit = Self::new(file, info);
        visit.reach(0);
        let first = visit.absent.front()?.first()?;
        linux::fetch(&visit.file, &(first.start..first.end.min(first.start + START)));
        Some(visit)
    }
}

impl<F: Borrow<File>> Drop for Visit<F> {
    fn drop(&mut self) {
        self.absent.iter().flatten().for_each(|it| linux::forget(self.file.borrow(), it));
    }
}
