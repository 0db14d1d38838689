use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::error::{Error, NotKept, cannot};
use crate::info::{Access, FileInfo, FileKind};
use crate::location::{Location, open_regular};
use crate::staged::StagedFile;
use crate::sys;
use crate::sys::folder::Folder;
use crate::sys::node::Node;

const PAUSE: Duration = Duration::from_millis(50);

/// A regular file that is about to be replaced, locked against others who do the same.
///
/// ```
/// use std::io::Write;
/// use sivcrypt_fs::{Location, LockedFile};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("file");
/// std::fs::write(&path, "old")?;
/// let locked = LockedFile::open(&Location::named(&path))?;
/// let replacement = locked.start_replacement()?;
/// replacement.file().write_all(b"new")?;
/// locked.replace_with(replacement.keep_times())?;
/// assert_eq!(std::fs::read(&path)?, b"new");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct LockedFile {
    file: File,
    info: FileInfo,
    folder: Arc<Folder>,
    name: OsString,
    /// Whether nobody may have it open during the rename, not even a run that waits for its lock.
    must_close: bool,
    /// Stands in where the file's lock cannot be had.
    folder_lock: Option<File>,
}

/// The new contents of a [`LockedFile`]. Dropping them leaves nothing.
pub struct Replacement {
    staged: StagedFile,
    sync: bool,
    /// How much later than the old file's its modification time is, if it keeps the times.
    time_shift: Option<Duration>,
}

fn lock(file: &File) -> io::Result<()> {
    loop {
        match sys::lock::lock(file) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

fn try_lock(file: &File) -> io::Result<()> {
    Ok(sys::lock::try_lock(file)?)
}

/// Waits until no other run holds a folder, and holds it until the result is dropped.
pub fn lock_folder(path: &Path) -> Result<File, Error> {
    lock_for(&Folder::open(path).map_err(cannot("open"))?, "folder".as_ref())
}

fn lock_for(folder: &Folder, name: &OsStr) -> Result<File, Error> {
    folder.lockable(name).and_then(|file| lock(&file).map(|()| file)).map_err(cannot("lock"))
}

/// Where a file must be closed for its rename, this keeps that apart from others' tries at its lock.
/// It is held only briefly, since it may cover the whole folder.
fn take_turn(folder: &Folder, name: &OsStr, is_needed: bool) -> Result<Option<File>, Error> {
    match is_needed.then(|| lock_for(folder, name)) {
        // Nobody can replace it there.
        Some(Err(error)) if error.io_kind() == Some(ErrorKind::ReadOnlyFilesystem) => Ok(None),
        result => result.transpose(),
    }
}

impl LockedFile {
    /// Waits for the lock. A named link stays, and the file that it leads to is replaced.
    pub fn open(location: &Location) -> Result<Self, Error> {
        let real = match location.is_named() {
            true => &Location::named(sys::file::resolve(location.path()).map_err(cannot("open"))?),
            false => location,
        };
        let (folder, name) = real.folder_and_name()?;
        // Opening a device can set it going.
        if folder.info(name).map_err(cannot("open"))?.kind != FileKind::File {
            return Err(Error::NotRegular);
        }
        let must_close = folder.cannot_replace_open_files();
        let mut folder_lock = None;
        loop {
            let turn = take_turn(&folder, name, must_close && folder_lock.is_none())?;
            // Only to read: an rclone mount lets nobody read a file that is open for writing.
            let (mut file, _) = open_regular(&folder, name, false)?;
            let lock = if must_close { try_lock } else { lock };
            let mut locking = lock(&file);
            // NFS gives this lock only on a file that is open for writing.
            if locking.as_ref().is_err_and(sys::file::is_lock_unavailable)
                && let Ok((writable, _)) = open_regular(&folder, name, true)
            {
                (locking, file) = (lock(&writable), writable);
            }
            match locking {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    drop((file, turn));
                    std::thread::sleep(PAUSE);
                    continue;
                }
                Err(error) if !sys::file::is_lock_unavailable(&error) => {
                    return Err(cannot("lock")(error));
                }
                Err(_) if must_close => folder_lock = folder_lock.or(turn),
                Err(_) if folder_lock.is_none() => folder_lock = Some(lock_for(&folder, name)?),
                _ => {}
            }
            // Whoever held the lock has most likely put another file under the name.
            let info = FileInfo::of(&file).map_err(cannot("open"))?;
            if folder.info(name).map_err(cannot("open"))?.id == info.id {
                let (folder, name) = (folder.into(), name.into());
                return Ok(Self { file, info, folder, name, must_close, folder_lock });
            }
        }
    }

    /// The old file, to read.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// The old file's size when it was locked.
    pub fn size(&self) -> u64 {
        self.info.len
    }

    /// Whether another name would keep the old contents.
    pub fn has_other_links(&self) -> bool {
        self.info.links > 1
    }

    /// Creates an empty, private file beside this one.
    pub fn start_replacement(&self) -> Result<Replacement, Error> {
        let staged = StagedFile::create(self.folder.clone(), &self.name, Access::Private)
            .map_err(cannot("create its replacement"))?;
        Ok(Replacement { staged, sync: true, time_shift: None })
    }

    /// Puts the replacement in this file's place, in one step, with its owner, mode, ACL and
    /// extended attributes. Returns what of these could not be kept.
    pub fn replace_with(self, replacement: Replacement) -> Result<Vec<NotKept>, Error> {
        let Replacement { mut staged, sync, time_shift } = replacement;
        let mut not_kept =
            sys::attributes::copy(&self.file, &staged.file).map_err(cannot("replace"))?;
        if let Some(Err(source)) = time_shift.map(|shift| self.copy_times(&staged.file, shift)) {
            not_kept.push(NotKept { what: "the modification time", source });
        }
        if sync {
            staged.sync()?;
        }
        staged.finish_writing()?;
        if staged.take_temporary_name().map_err(cannot("replace"))? && sync {
            staged.sync_links()?;
        }
        self.check_untouched()?;

        let Self { file, folder, name, must_close, folder_lock, .. } = self;
        let _turn = take_turn(&folder, &name, must_close && folder_lock.is_none())?;
        let _held = (!must_close && folder_lock.is_none()).then_some(file);
        staged.replace()?;
        if sync {
            staged.sync_name()?;
        }
        // Before the lock goes, so that the next holder does not find it open.
        drop(staged);
        Ok(not_kept)
    }

    fn copy_times(&self, to: &File, shift: Duration) -> io::Result<()> {
        let (seconds, nanoseconds) = FileInfo::of(&self.file)?.modified;
        Node::Open(to).set_modified((seconds.saturating_add_unsigned(shift.as_secs()), nanoseconds))
    }

    fn check_untouched(&self) -> Result<(), Error> {
        let now = FileInfo::of(&self.file).map_err(cannot("replace"))?;
        let is_in_place = self.folder.info(&self.name).map_err(cannot("replace"))?.id == now.id;
        // A server or a driver may replace the times that the kernel gave a file just written.
        let was_written = now.len != self.info.len
            || (now.was_written_since(&self.info) && !sys::linux::is_smb_or_fuse(&self.file));
        if is_in_place && !was_written { Ok(()) } else { Err(Error::Changed) }
    }
}

impl Replacement {
    /// The new file, to write.
    pub fn file(&self) -> &File {
        &self.staged.file
    }

    /// Sets whether replacing waits for stable storage, as it does at first.
    #[must_use]
    pub fn sync(self, sync: bool) -> Self {
        Self { sync, ..self }
    }

    /// Gives it the old file's times too.
    #[must_use]
    pub fn keep_times(self) -> Self {
        Self { time_shift: Some(Duration::ZERO), ..self }
    }

    /// The same, but two seconds later, which every file system shows. rsync and rclone go by size
    /// and time, and would keep the old copy.
    #[must_use]
    pub fn nudge_times(self) -> Self {
        Self { time_shift: Some(Duration::from_secs(2)), ..self }
    }
}
