//! A file that gets its name only when it is complete. Its steps, in order:
//!
//! | For a free name | To replace a file |
//! |---|---|
//! | `sync`, `finish_writing` | the same |
//! | `claim_name` | `take_temporary_name`, `sync_links` if that was needed, `replace` |
//! | `sync_name` | the same |
//!
//! A sync before the name keeps a power cut from showing a name without its data. One after it is
//! needed too: btrfs skips the sync of a file without links, and FAT's rename writes an entry of
//! size 0.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use crate::error::{Error, cannot};
use crate::info::{Access, FileId, FileInfo};
use crate::shutdown::{self, TemporaryName};
use crate::sys;
use crate::sys::folder::Folder;
use crate::sys::node::Node;

pub struct StagedFile {
    pub file: Arc<File>,
    pub id: FileId,
    pub folder: Arc<Folder>,
    pub name: OsString,
    /// From the start only where the file system has no unnamed files.
    temporary: Option<TemporaryName>,
}

pub fn sync_file(file: &File) -> Result<(), Error> {
    sys::file::sync(file).map_err(Error::Sync)
}

impl StagedFile {
    /// Creates the file that is to become `name`.
    pub fn create(folder: Arc<Folder>, name: &OsStr, access: Access) -> io::Result<Self> {
        let described = |file: File| FileInfo::of(&file).map(|info| (file, info));
        let unnamed = folder.create_unnamed(access).map(described).transpose()?;
        // Before Linux 6.0, an unnamed file escapes the umask on a file system without ACLs.
        let ((file, info), temporary) = match unnamed.filter(|(_, info)| info.mode != 0o666) {
            Some(unnamed) => (unnamed, None),
            None => {
                let (file, name) =
                    TemporaryName::create(&folder, |name| folder.create_file(name, access))?;
                (described(file)?, Some(name))
            }
        };
        if access == Access::Private && info.mode != 0o600 {
            sys::file::make_private(&file);
        }
        Ok(Self { file: file.into(), id: info.id, folder, name: name.into(), temporary })
    }

    pub fn sync(&self) -> Result<(), Error> {
        sync_file(&self.file)
    }

    pub fn finish_writing(&self) -> Result<(), Error> {
        sys::file::finish_writing(&self.file).map_err(cannot("write"))
    }

    /// What has the name now.
    pub fn rival(&self) -> io::Result<Option<FileInfo>> {
        match self.folder.info(&self.name) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            info => info.map(Some),
        }
    }

    /// Takes the name if it is free, and else fails with `AlreadyExists`.
    pub fn claim_name(&mut self) -> io::Result<()> {
        let Some(temporary) = &self.temporary else {
            shutdown::halt_if_begun();
            return self.link_as(&self.name);
        };
        let (folder, name) = (&self.folder, &*self.name);
        let rename = |call: fn(&Folder, &OsStr, &OsStr) -> io::Result<()>| {
            temporary.settle(|from| {
                let result = call(folder, from, name);
                let is_gone = result.is_ok();
                (result, is_gone)
            })
        };
        match rename(Folder::rename_unless_taken) {
            Err(error)
                if sys::file::is_unsupported(&error)
                    || error.kind() == ErrorKind::PermissionDenied => {}
            result => return result,
        }
        let link_and_unlink = |from: &OsStr| {
            let result = folder.link(from, folder, name);
            let is_gone = result.is_ok() && folder.remove(from).is_ok();
            (result, is_gone)
        };
        match temporary.settle(link_and_unlink) {
            // Drivers without hard links refuse them with all sorts of errors, even EIO. With no
            // exclusive rename either, looking first is all there is.
            Err(error) if error.kind() != ErrorKind::AlreadyExists => match self.rival()? {
                Some(_) => Err(ErrorKind::AlreadyExists.into()),
                None => rename(|folder, from, to| folder.rename(from, folder, to)),
            },
            result => result.inspect(|()| self.temporary = None),
        }
    }

    fn link_as(&self, name: &OsStr) -> io::Result<()> {
        self.folder.name_unnamed(&self.file, name)
    }

    /// No call both names an unnamed file and replaces another. Says whether the file was unnamed.
    pub fn take_temporary_name(&mut self) -> io::Result<bool> {
        let was_unnamed = self.temporary.is_none();
        if was_unnamed {
            let ((), name) = TemporaryName::create(&self.folder, |name| self.link_as(name))?;
            self.temporary = Some(name);
        }
        Ok(was_unnamed)
    }

    /// Takes the name in one step, from the file that has it.
    pub fn replace(&self) -> Result<(), Error> {
        let temporary = self.temporary.as_ref().expect("it has taken a temporary name");
        temporary.settle(|from| {
            let Err(source) = self.folder.rename(from, &self.folder, &self.name) else {
                return (Ok(()), true);
            };
            if self.rival().is_ok_and(|old| old.is_some_and(|old| old.links > 0)) {
                return (Err(cannot("replace")(source)), false);
            }
            // SMB and rclone remove the old file first, so this may be the last copy.
            let retried = self.folder.rename(from, &self.folder, &self.name);
            let result = retried.map_err(|_| match self.folder.info(from) {
                Err(error) if error.kind() == ErrorKind::NotFound => cannot("replace")(source),
                _ => Error::Stranded { kept_as: from.into(), source },
            });
            (result, true)
        })
    }

    /// Makes the count of links durable, after the file got one.
    pub fn sync_links(&self) -> Result<(), Error> {
        // ext4 without a journal does not count a new link as a reason to write the inode.
        let _ = FileInfo::of(&self.file)
            .and_then(|it| Node::Open(&self.file).set_modified(it.modified));
        self.sync()
    }

    /// Makes the final name durable.
    pub fn sync_name(&self) -> Result<(), Error> {
        // A file that came by a rename had its link synced before.
        if self.temporary.is_none() { self.sync_links() } else { self.sync() }?;
        self.folder.sync(&self.file).map_err(Error::SyncFolder)
    }
}
