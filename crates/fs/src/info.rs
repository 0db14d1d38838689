use std::fs::File;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// FAT's.
pub(crate) const COARSEST_TICK: Duration = Duration::from_secs(2);

/// What makes a file the same file under any name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId {
    pub(crate) device: u64,
    pub(crate) inode: u64,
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
    /// A pipe, named or not.
    Fifo,
    /// A terminal, another character device, or a socket.
    Other,
}

/// What is known of a file.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FileInfo {
    /// Its kind.
    pub kind: FileKind,
    /// Its identity.
    pub id: FileId,
    /// Its size, if it is a regular file.
    pub len: u64,
    /// When its contents last changed, by its own account.
    pub modified: Option<SystemTime>,
    /// When anything about it last changed. Nobody can set this.
    pub(crate) status_changed: Option<SystemTime>,
    pub(crate) links: u64,
    pub(crate) mode: u32,
    pub(crate) owner: (u32, u32),
    /// False for the files of /proc and /sys, and for those that are one hole.
    pub(crate) has_blocks: bool,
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

impl FileInfo {
    /// Whether some file system would store the two modification times alike.
    pub fn may_have_time_of(&self, other: &Self) -> bool {
        self.modified.zip(other.modified).is_some_and(|(ours, theirs)| gap(ours, theirs) < COARSEST_TICK)
    }

    /// Whether it is sure that nothing about this file has changed since `later` was created.
    pub fn is_older_than(&self, later: &File) -> bool {
        let created = later.metadata().and_then(|metadata| metadata.created()).ok();
        let created = created.or_else(|| Self::of(later).ok()?.status_changed);
        let Some((changed, created)) = self.status_changed.or(self.modified).zip(created) else { return false };
        let is_coarse = gap(changed, UNIX_EPOCH).subsec_nanos().is_multiple_of(10_000_000);
        created > changed && (!is_coarse || gap(created, changed) > COARSEST_TICK)
    }

    /// Whether it keeps what is written to it.
    pub(crate) fn is_storage(&self) -> bool {
        matches!(self.kind, FileKind::File | FileKind::BlockDevice)
    }

    /// Whether the contents may differ from those at `before`. A modification time can be put
    /// back, so a change of status counts too, unless something else explains it.
    pub(crate) fn was_written_since(&self, before: &Self, was_moved: impl Fn() -> bool) -> bool {
        let status = |info: &Self| (info.mode, info.owner, info.links);
        (self.len, self.modified) != (before.len, before.modified)
            || (self.status_changed != before.status_changed
                && status(self) == status(before)
                && !was_moved())
    }
}

pub(crate) fn gap(first: SystemTime, second: SystemTime) -> Duration {
    first.duration_since(second).unwrap_or_else(|early| early.duration())
}
