//! Comparing the walk with the last snapshot, and making the next.

use std::iter::Peekable;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::index::{self, Role};
use crate::limits::Limit;
use crate::name;
use crate::snapshot::{self, Names, Snapshot, Stamp};
use crate::system::facts::Facts;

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

    /// Keeps what lay below the name that was passed last.
    pub fn keep_below(&mut self, key: &[u8]) {
        self.unknown.retain(|unknown| name::is_below(key, unknown));
        self.unknown.push(key.to_vec());
    }
}

/// The file system's number is left out, since it can differ after each mount.
pub(super) fn stamp(facts: &Facts) -> Stamp {
    let Facts { id: (_, inode), size, modified, changed, device, .. } = *facts;
    let kind = facts.kind.map_or(u32::MAX, |kind| kind as u32);
    let short = [kind, facts.mode, facts.uid, facts.gid, modified.1, changed.1, device.0, device.1];
    let long = [inode, size, modified.0 as u64, changed.0 as u64];
    hash(short.map(u32::to_le_bytes).as_flattened(), long.map(u64::to_le_bytes).as_flattened())
}

/// A hard link is stored again whenever its target is, or has another name.
pub(super) fn hash(first: &[u8], second: &[u8]) -> Stamp {
    let hash = blake3::Hasher::new().update(first).update(second).finalize();
    *hash.as_bytes().first_chunk().expect("a hash is longer")
}

/// A write in the same tick of the file system's clock as the last would leave the stamp as it
/// is. This waits out a short tick, and says whether a later write is then sure to show.
pub(super) fn settle(facts: &Facts) -> bool {
    const KERNEL_TICK: Duration = Duration::from_millis(20);
    const FAT_TICK: Duration = Duration::from_secs(2);
    let (seconds, nanoseconds) = facts.changed;
    let changed = Duration::new(seconds.max(0) as u64, nanoseconds);
    let age = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().abs_diff(changed);
    if nanoseconds.is_multiple_of(10_000_000) {
        return age > FAT_TICK;
    }
    std::thread::sleep(KERNEL_TICK.saturating_sub(age));
    true
}
