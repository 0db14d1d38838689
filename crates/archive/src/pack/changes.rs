//! Comparing the walk with the last snapshot, and making the next.

use std::collections::BTreeMap;
use std::fs::File;
use std::iter::Peekable;
use std::time::{Duration, UNIX_EPOCH};

use sivcrypt_fs::{FileInfo, FileKind, Timekeeping};

use super::options::{Continuation, Packer};
use super::tables::Tables;
use super::walk::Seen;
use crate::entry::Kind;
use crate::index::{self, Role};
use crate::limits::Limit;
use crate::name;
use crate::rows::{self, Row, Rows, STALE, Stamp};

pub(super) struct Changes<'a> {
    earlier: Peekable<Rows<'a>>,
    /// If not, the earlier rows tell only what was named and mounted.
    pub is_increment: bool,
    pub rows: rows::Builder,
    pub tables: Tables<'a>,
    pub keeps_tables: bool,
    rechecks: bool,
    /// When this run began.
    start: (i64, u32),
    /// By file system.
    timekeeping: BTreeMap<u64, Timekeeping>,
    /// Names that could not be read. What lay below one is not deleted. Each is below the last.
    unknown: Vec<Vec<u8>>,
    /// Paths that held files, and are gone.
    pub emptied: Vec<Vec<u8>>,
    pub deleted: u64,
}

impl<'a> Changes<'a> {
    pub fn new(
        packer: &Packer,
        Continuation { snapshot, file, next, .. }: Continuation<'a>,
    ) -> Self {
        let now = sivcrypt_format::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let (rows, timekeeping, unknown, emptied, deleted) = Default::default();
        Self {
            earlier: snapshot.rows().peekable(),
            is_increment: snapshot.base.is_some(),
            rows,
            tables: Tables::new(snapshot, file, next),
            keeps_tables: !packer.whole_files,
            rechecks: packer.rechecks,
            start: (now.as_secs() as i64, now.subsec_nanos()),
            timekeeping,
            unknown,
            emptied,
            deleted,
        }
    }

    /// Settles the names before `key`, or all that are left, and gives the row that `key` had.
    pub fn pass(
        &mut self,
        key: Option<&[u8]>,
        index: &mut index::Builder,
    ) -> Result<Option<Row>, Limit> {
        let is_due = |row: &Row| key.is_none_or(|key| name::compare(&row.key, key).is_le());
        while let Some(row) = self.earlier.next_if(is_due) {
            if key == Some(&row.key[..]) {
                return Ok(Some(row));
            } else if self.unknown.iter().any(|unknown| name::is_below(&row.key, unknown)) {
                if self.is_increment {
                    self.carry(row);
                }
                continue;
            }
            if row.is_root && self.has_below(&row.key) {
                self.emptied.push(row.key.clone());
            }
            if self.is_increment {
                index.note(&row.key, Role::Deleted)?;
                self.deleted += 1;
            }
        }
        Ok(None)
    }

    /// Adds a row whose table, if it has one, is in the last state.
    pub fn carry(&mut self, mut row: Row) {
        let table = row.table.filter(|_| self.keeps_tables && self.is_increment);
        row.table = table.map(|(range, identity)| (self.tables.carry(range), identity));
        self.rows.add(&row);
    }

    /// Whether the chain has names below the one that was passed last.
    pub fn has_below(&mut self, key: &[u8]) -> bool {
        self.earlier.peek().is_some_and(|next| name::is_below(&next.key, key))
    }

    /// Keeps what lay below the name that was passed last.
    pub fn keep_below(&mut self, key: &[u8]) {
        self.unknown.retain(|unknown| name::is_below(key, unknown));
        self.unknown.push(key.to_vec());
    }

    /// A stamp, and whether it proves that an entry which had the same is unchanged.
    pub fn stamp(&mut self, Seen { info, folder, .. }: &Seen) -> (Stamp, bool) {
        if !matches!(info.kind, FileKind::File | FileKind::Link) {
            return (stamp(info), true);
        } else if info.changed >= self.start {
            return (STALE, false);
        } else if !is_coarse(info.changed) {
            return (stamp(info), !self.rechecks);
        }
        match self.timekeeping.entry(info.id.device).or_insert_with(|| Timekeeping::of(folder)) {
            Timekeeping::Image if info.changed.1 == 0 => (STALE, false),
            Timekeeping::UntilRestart(boot) => (hash(&stamp(info), boot), !self.rechecks),
            _ => (stamp(info), !self.rechecks),
        }
    }
}

/// Whether a time may be from a clock whose ticks are 10 ms or longer.
pub(super) fn is_coarse((_, nanoseconds): (i64, u32)) -> bool {
    nanoseconds.is_multiple_of(10_000_000)
}

/// The file system's number is left out, since it can differ after each mount.
fn stamp(info: &FileInfo) -> Stamp {
    let FileInfo { id, len, modified, changed, device, mode, owner: (uid, gid), .. } = *info;
    let kind = Kind::of(info.kind).map_or(u32::MAX, |kind| kind as u32);
    let short = [kind, mode, uid, gid, modified.1, changed.1, device.0, device.1];
    let long = [id.inode, len, modified.0 as u64, changed.0 as u64];
    hash(short.map(u32::to_le_bytes).as_flattened(), long.map(u64::to_le_bytes).as_flattened())
}

/// A hard link is stored again whenever its target is, or has another name.
pub(super) fn hash(first: &[u8], second: &[u8]) -> Stamp {
    let hash = blake3::Hasher::new().update(first).update(second).finalize();
    *hash.as_bytes().first_chunk().expect("a hash is longer")
}

/// A write in the same tick of the file system's clock as the last would leave the stamp as it
/// is, and so would one through `mmap` to a page that is still dirty. This waits out a short tick,
/// cleans the pages, and says whether a later write is then sure to show.
pub(super) fn settle(file: &File, info: &FileInfo) -> bool {
    const KERNEL_TICK: Duration = Duration::from_millis(20);
    const FAT_TICK: Duration = Duration::from_secs(2);
    /// Linux writes pages back within 35 seconds, or in its laptop mode, ten minutes.
    const LONGEST_DIRTY: Duration = Duration::from_secs(900);
    let (seconds, nanoseconds) = info.changed;
    let changed = Duration::new(seconds.max(0) as u64, nanoseconds);
    let age =
        sivcrypt_format::now().duration_since(UNIX_EPOCH).unwrap_or_default().abs_diff(changed);
    let is_coarse = is_coarse(info.changed);
    std::thread::sleep(KERNEL_TICK.saturating_sub(age) * u32::from(!is_coarse));
    let is_clean = cfg!(windows)
        || age > LONGEST_DIRTY
        || info.len == 0
        || sivcrypt_fs::write_back(file).is_ok();
    is_clean && (!is_coarse || age > FAT_TICK)
}
