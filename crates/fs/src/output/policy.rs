use std::ffi::OsString;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, PoisonError};
use std::time::{Instant, SystemTime};

use super::file::Output;
use super::rules::{IfExists, Rules};
use crate::error::{Error, cannot};
use crate::info::{Access, FileInfo, FileKind};
use crate::location::Location;
use crate::protected::Protected;
use crate::staged::StagedFile;
use crate::sys;
use crate::sys::file::Descriptor;
use crate::sys::folder::Folder;

/// The rules for any number of outputs, from any number of threads.
#[derive(Clone, Debug)]
pub struct OutputPolicy(Rules);

/// Where an output's bytes really go.
enum Target {
    Descriptor(Descriptor),
    Device,
    File(Arc<Folder>, OsString),
    InMissingFolder,
}

/// Whether the name ends in `/`, `/.` or `..`, which no file's can.
fn is_folder_name(path: &Path) -> bool {
    let text = path.as_os_str().as_encoded_bytes();
    path.file_name().is_none_or(|name| !text.ends_with(name.as_encoded_bytes()))
}

impl OutputPolicy {
    /// Outputs that replace nothing, and are synced.
    pub fn new(access: Access) -> Self {
        Self(Rules {
            access,
            if_exists: IfExists::Fail,
            sync: true,
            protected: Arc::default(),
            new_folders: Arc::default(),
            ticks: Arc::default(),
        })
    }

    /// Sets what happens when a name is taken, also by a file that appears during the work.
    #[must_use]
    pub fn if_exists(self, if_exists: IfExists) -> Self {
        Self(Rules { if_exists, ..self.0 })
    }

    /// Sets whether a commit waits for stable storage.
    #[must_use]
    pub fn sync(self, sync: bool) -> Self {
        Self(Rules { sync, ..self.0 })
    }

    /// Sets the files that are never an output.
    #[must_use]
    pub fn protect(self, protected: Protected) -> Self {
        Self(Rules { protected: protected.into(), ..self.0 })
    }

    /// Says whether [`create`](Self::create) would give an output, without making one.
    pub fn is_needed(&self, at: &Location, modified: Option<SystemTime>) -> Result<bool, Error> {
        Ok(self.locate(at, modified)?.is_some())
    }

    /// Starts an output, which will get the time `modified`. `None` means that it is to be skipped.
    ///
    /// A named device, FIFO or descriptor (`/dev/fd/3`) is written directly. For a location below a
    /// root, missing folders are made.
    pub fn create(
        &self,
        at: &Location,
        modified: Option<SystemTime>,
    ) -> Result<Option<Output>, Error> {
        let direct = |file: std::io::Result<File>| self.adopt(file.map_err(cannot("open"))?.into());
        let (folder, name) = match self.locate(at, modified)? {
            None => return Ok(None),
            Some(Target::Descriptor(open)) => return direct(open.open(at.path())).map(Some),
            Some(Target::Device) => {
                return direct(File::options().write(true).open(at.path())).map(Some);
            }
            Some(Target::File(folder, name)) => (folder, name),
            Some(Target::InMissingFolder) => {
                let mut new = self.0.new_folders.lock().unwrap_or_else(PoisonError::into_inner);
                at.create_folders(self.0.access, |folder| new.push((folder, Instant::now())))?;
                at.folder_and_name().map(|(folder, name)| (folder.into(), name.into()))?
            }
        };
        let staged = StagedFile::create(folder, &name, self.0.access).map_err(cannot("create"))?;
        Ok(Some(Output::staged(self.0.clone(), staged, modified)))
    }

    /// Refuses an open file that is protected.
    pub fn check_open(&self, file: &File) -> Result<FileInfo, Error> {
        let info = FileInfo::of(file).map_err(cannot("look at it"))?;
        if info.is_storage() {
            self.0.protected.check(info.id)?;
        }
        Ok(info)
    }

    /// Writes directly to an open file, such as stdout. It is shared, not duplicated, since an
    /// rclone mount takes the close of any duplicate for the end of the file.
    pub fn adopt(&self, file: Arc<File>) -> Result<Output, Error> {
        let info = self.check_open(&file)?;
        Ok(Output::direct(self.0.clone(), file, info))
    }

    fn locate(&self, at: &Location, modified: Option<SystemTime>) -> Result<Option<Target>, Error> {
        if at.is_named() {
            return self.locate_named(at.path(), modified);
        }
        let (folder, name) = match at.folder_and_name() {
            Err(error) if error.io_kind() == Some(ErrorKind::NotFound) => {
                return Ok(Some(Target::InMissingFolder));
            }
            found => found.map(|(folder, name)| (Arc::new(folder), name))?,
        };
        let is_needed = match folder.info(name) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(cannot("look at it")(error));
            }
            Err(_) if !folder.exists() => return Ok(Some(Target::InMissingFolder)),
            Err(_) => true,
            Ok(rival) => match rival.kind {
                FileKind::Folder => return Err(Error::OutputIsFolder),
                FileKind::File | FileKind::Link => {
                    self.0.may_replace(&folder, (name, &rival), modified)?
                }
                _ => return Err(Error::NotRegular),
            },
        };
        Ok(is_needed.then(|| Target::File(folder, name.into())))
    }

    fn locate_named(
        &self,
        path: &Path,
        modified: Option<SystemTime>,
    ) -> Result<Option<Target>, Error> {
        let split = |path: &Path| {
            let folder = Folder::at(path.parent().unwrap_or(path));
            (Arc::new(folder), path.file_name().unwrap_or_default().to_owned())
        };
        if sys::file::is_device_name(path) {
            return Ok(Some(Target::Device));
        } else if is_folder_name(path) {
            return Err(Error::OutputIsFolder);
        }
        let (mut folder, mut name) = split(path);
        let mut rival = match folder.info(&name) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Some(Target::File(folder, name)));
            }
            rival => rival.map_err(cannot("look at it"))?,
        };
        // Only on Linux is such a name a link.
        let may_be_open = rival.kind == FileKind::Link || path.starts_with("/dev/fd");
        let descriptor = may_be_open.then(|| Descriptor::named_by(path)).flatten();
        if rival.kind == FileKind::Link
            && let Some(target) = folder.target_of(&name)
        {
            rival = target;
            if rival.kind == FileKind::File && descriptor.is_none() {
                (folder, name) = split(&fs::canonicalize(path).map_err(cannot("look at it"))?);
            }
        }
        // Skipping says that the work is done, which naming the input itself cannot mean. And the
        // reader of a FIFO would wait for its writer for ever.
        if !matches!(rival.kind, FileKind::CharacterDevice | FileKind::Socket) {
            self.0.protected.check(rival.id)?;
        }
        let may_replace = || self.0.may_replace(&folder, (&name, &rival), modified);
        Ok(match (rival.kind, descriptor) {
            (FileKind::Folder, _) => return Err(Error::OutputIsFolder),
            (_, Some(descriptor)) => Some(Target::Descriptor(descriptor)),
            (FileKind::File | FileKind::Link, _) => {
                may_replace()?.then_some(Target::File(folder, name))
            }
            (FileKind::BlockDevice, _) => may_replace()?.then_some(Target::Device),
            _ => Some(Target::Device),
        })
    }
}
