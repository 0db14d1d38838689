use std::fs::File;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// FAT's.
pub(crate) const COARSEST_TICK: Duration = Duration::from_secs(2);

/// The numbers of a file. They can be those of a file that is gone, or of one in another subvolume
/// behind NFS or FUSE: see [`FileInfo::is_same_as`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId {
    /// Its file system's, which can differ after each mount.
    pub device: u64,
    /// Its own.
    pub inode: u64,
}

/// The kinds of file that are treated differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A regular file.
    File,
    /// A folder.
    Folder,
    /// A symbolic link.
    Link,
    /// A disk or a partition.
    BlockDevice,
    /// A terminal, `/dev/null` and the like. On Windows, also a pipe.
    CharacterDevice,
    /// A pipe, named or not.
    Fifo,
    /// A socket, or something that only one system has.
    Socket,
}

/// What is known of a file. Times are seconds since 1970, and nanoseconds after that second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileInfo {
    /// Its kind.
    pub kind: FileKind,
    /// Its numbers.
    pub id: FileId,
    /// Its size if it is a regular file, and else 0.
    pub len: u64,
    /// When its contents last changed, by its own account.
    pub modified: (i64, u32),
    /// When anything about it last changed. Nobody can set this, but on Windows it is `modified`.
    pub changed: (i64, u32),
    /// How many names it has.
    pub links: u64,
    /// Its permissions, with the set-id and sticky bits.
    pub mode: u32,
    /// Its user and its group.
    pub owner: (u32, u32),
    /// A device's major and minor number.
    pub device: (u32, u32),
    /// The room that it takes, in units of 512 bytes: less than its size if it has holes, and none
    /// in /proc and /sys.
    pub blocks: u64,
}

/// Who may read a new file or folder. On Windows, its folder decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Its owner alone.
    Private,
    /// Whoever the umask, or the folder's default ACL, allows.
    Usual,
}

pub(crate) fn system_time((seconds, nanoseconds): (i64, u32)) -> Option<SystemTime> {
    let whole = Duration::from_secs(seconds.unsigned_abs());
    if seconds < 0 { UNIX_EPOCH.checked_sub(whole) } else { UNIX_EPOCH.checked_add(whole) }?
        .checked_add(Duration::from_nanos(nanoseconds.into()))
}

impl FileInfo {
    /// Whether some file system would store the two modification times alike.
    pub fn may_have_time_of(&self, other: &Self) -> bool {
        self.modified_time()
            .zip(other.modified_time())
            .is_some_and(|(ours, theirs)| gap(ours, theirs) < COARSEST_TICK)
    }

    /// Whether it is sure that nothing about this file has changed since `later` was created.
    pub fn is_older_than(&self, later: &File) -> bool {
        let created = later.metadata().and_then(|metadata| metadata.created()).ok();
        let created = created.or_else(|| system_time(Self::of(later).ok()?.changed));
        let Some((changed, created)) = system_time(self.changed).zip(created) else { return false };
        let is_coarse = gap(changed, UNIX_EPOCH).subsec_nanos().is_multiple_of(10_000_000);
        created > changed && (!is_coarse || gap(created, changed) > COARSEST_TICK)
    }

    /// Whether both describe one file, with no change between the two looks. A time of birth would
    /// not do: the snapshots of a subvolume share it, as they share their numbers.
    pub fn is_same_as(&self, other: &Self) -> bool {
        // Blocks are counted anew as data reaches the disk.
        *self == Self { blocks: self.blocks, ..*other }
    }

    /// Whether the contents may differ from those at `before`. A modification time can be put
    /// back, so a change of status counts too, unless other metadata explains it.
    pub fn was_written_since(&self, before: &Self) -> bool {
        let status = |info: &Self| (info.mode, info.owner, info.links);
        (self.len, self.modified) != (before.len, before.modified)
            || (self.changed != before.changed && status(self) == status(before))
    }

    /// The modification time, if the system's type can hold it.
    pub fn modified_time(&self) -> Option<SystemTime> {
        system_time(self.modified)
    }

    /// Whether it keeps what is written to it.
    pub(crate) fn is_storage(&self) -> bool {
        matches!(self.kind, FileKind::File | FileKind::BlockDevice)
    }
}

/// The inverse of [`system_time`].
pub(crate) fn seconds_of(time: SystemTime) -> (i64, u32) {
    const BILLION: i128 = 1_000_000_000;
    let nanoseconds = gap(time, UNIX_EPOCH).as_nanos() as i128;
    let nanoseconds = if time < UNIX_EPOCH { -nanoseconds } else { nanoseconds };
    (nanoseconds.div_euclid(BILLION) as i64, nanoseconds.rem_euclid(BILLION) as u32)
}

pub(crate) fn gap(first: SystemTime, second: SystemTime) -> Duration {
    first.duration_since(second).unwrap_or_else(|early| early.duration())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_before_1970_and_after_2038_convert_both_ways() {
        for time in [(0, 0), (-2, 500_000_000), (-1, 0), (1 << 31, 100)] {
            assert_eq!(system_time(time).map(seconds_of), Some(time));
        }
    }
}
