//! Making many files durable. A whole file system is synced in one call only where that is known
//! to do all that syncing each file would.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

use crate::error::{Error, cannot};
use crate::info::{FileInfo, FileKind};
use crate::sys::folder::Folder;
use crate::sys::{self, linux};

/// Syncs the file system of `inside`, which is in `folder`. `None` if that is not to be relied on.
pub(crate) fn whole_file_system(folder: &Folder, inside: &File) -> Option<io::Result<()>> {
    let result = linux::syncs_as_a_whole(inside).then(|| linux::sync_file_system(inside))??;
    // Without a journal, ext4 writes its last blocks after it has flushed the disk's cache.
    Some(result.and_then(|()| folder.sync(inside)))
}

/// Makes a tree durable whose files are too many to keep open.
#[derive(Debug, Default)]
pub struct TreeSync {
    /// By device: a folder, if it is synced as a whole. A sync reports only the errors since the
    /// folder was opened.
    devices: BTreeMap<u64, Option<(Folder, File)>>,
}

impl TreeSync {
    /// Takes a folder before anything is written below it. Says whether [`finish`](Self::finish)
    /// covers all that. If not, each file and folder needs [`alone`](Self::alone).
    pub fn covers(&mut self, folder: &Folder) -> io::Result<bool> {
        let device = folder.info(".".as_ref())?.id.device;
        let open = || {
            let file = folder.open_itself().ok()?;
            (linux::syncs_as_a_whole(&file) && linux::whole_sync_reports_errors())
                .then(|| Some((folder.subfolder(".".as_ref()).ok()?, file)))?
        };
        Ok(self.devices.entry(device).or_insert_with(open).is_some())
    }

    /// Syncs one file, or the entries of one folder if its file system has a way to.
    pub fn alone(file: &File) -> io::Result<()> {
        let is_folder = || FileInfo::of(file).is_ok_and(|it| it.kind == FileKind::Folder);
        if cfg!(windows) && is_folder() {
            return Ok(());
        }
        match sys::file::sync(file) {
            Err(error) if sys::file::is_unsupported(&error) && is_folder() => Ok(()),
            result => result,
        }
    }

    /// Syncs all that it covers. It can be called again.
    pub fn finish(&self) -> io::Result<()> {
        let mut covered = self.devices.values().flatten();
        covered.try_for_each(|(folder, file)| whole_file_system(folder, file).unwrap_or(Ok(())))
    }
}

/// Puts a file that another program wrote, and its name, on stable storage.
pub fn sync_existing(path: &Path) -> Result<(), Error> {
    let folder = Folder::at(path.parent().unwrap_or(path));
    // Windows syncs only what is open for writing.
    let file =
        File::options().read(true).write(cfg!(windows)).open(path).map_err(cannot("open"))?;
    sys::file::sync(&file).and_then(|()| folder.sync(&file)).map_err(Error::Sync)
}

/// Sends what others wrote to a file on to its disk, so that their next write through `mmap` moves
/// its times.
pub fn write_back(file: &File) -> io::Result<()> {
    let result =
        if linux::syncs_as_a_whole(file) { linux::write_back_all(file) } else { file.sync_data() };
    // Read-only images have no way to, and no need.
    result.or_else(|error| {
        if sys::file::is_unsupported(&error) || sys::file::is_on_read_only_storage(file) {
            Ok(())
        } else {
            Err(error)
        }
    })
}
