//! Comparing the walk with the last snapshot, and making the next.

use std::fs::File;
use std::iter::Peekable;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use sivcrypt_fs::FileInfo;

use crate::entry::Kind;
use crate::index::{self, Role};
use crate::limits::Limit;
use crate::name;
use crate::snapshot::{self, Names, Snapshot, Stamp};

pub(super) struct Changes<'a> {
    earlier: Option<Peekable<Names<'a>>>,
    pub next: snapshot::Builder,
    /// Names that could not be read. What lay below one is not deleted. Each is below the last.
    unknown: Vec<Vec<u8>>,
    pub deleted: u64,
}

impl<'a> Changes<'a> {
    pub fn new(earlier: Option<&'a Snapshot>) -> Self {
        let earlier = earlier.map(|snapshot| snapshot.names().peekable());
        Self { earlier, next: snapshot::Builder::new(), unknown: Vec::new(), deleted: 0 }
    }

    /// Settles the names before `key`, or all that are left, and gives the stamp that `key` had.
    pub fn pass(
        &mut self,
        key: Option<&[u8]>,
        index: &mut index::Builder,
    ) -> Result<Option<Stamp>, Limit> {
        let Some(earlier) = &mut self.earlier else { return Ok(None) };
        while let Some((old, stamp)) =
            earlier.next_if(|(old, _)| key.is_none_or(|key| name::compare(old, key).is_le()))
        {
            if key == Some(&old[..]) {
                return Ok(Some(stamp));
            } else if self.unknown.iter().any(|unknown| name::is_below(&old, unknown)) {
                self.next.add(&old, &stamp);
            } else {
                index.note(&old, Role::Deleted)?;
                self.deleted += 1;
            }
        }
        Ok(None)
    }

    /// Whether the chain has names below the one that was passed last.
    pub fn has_below(&mut self, key: &[u8]) -> bool {
        self.earlier
            .as_mut()
            .and_then(Peekable::peek)
            .is_some_and(|(next, _)| name::is_below(next, key))
    }

    /// Keeps what lay below the name that was passed last.
    pub fn keep_below(&mut self, key: &[u8]) {
        self.unknown.retain(|unknown| name::is_below(key, unknown));
        self.unknown.push(key.to_vec());
    }
}

/// The file system's number is left out, since it can differ after each mount.
pub(super) fn stamp(info: &FileInfo) -> Stamp {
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
    let age = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().abs_diff(changed);
    let is_coarse = nanoseconds.is_multiple_of(10_000_000);
    std::thread::sleep(KERNEL_TICK.saturating_sub(age) * u32::from(!is_coarse));
    let is_clean = cfg!(windows)
        || age > LONGEST_DIRTY
        || info.len == 0
        || sivcrypt_fs::write_back(file).is_ok();
    is_clean && (!is_coarse || age > FAT_TICK)
}
