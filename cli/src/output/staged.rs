//! A file that gets its name only when it is complete.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::cleanup::TemporaryName;
use crate::platform;

pub struct Staged {
    pub file: File,
    path: PathBuf,
    /// Only where the file system has no unnamed files.
    temporary: Option<TemporaryName>,
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

impl Staged {
    /// Creates a private file beside `path`.
    pub fn create(path: &Path) -> io::Result<Self> {
        let (file, temporary) = match platform::create_unnamed(folder_of(path)) {
            Some(file) => (file, None),
            None => TemporaryName::create(folder_of(path), create_private)
                .map(|(file, name)| (file, Some(name)))?,
        };
        Ok(Self { file, path: path.into(), temporary })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Takes the name if it is free, and else fails with `AlreadyExists`.
    pub fn publish_new(&mut self, sync: bool) -> io::Result<()> {
        platform::yield_to_fatal_signal();
        match &self.temporary {
            None => platform::give_name(&self.file, &self.path)?,
            Some(temporary) => rename_unless_taken(temporary.path(), &self.path)?,
        }
        self.temporary = None;
        // A name that may not last must not pass for a finished file.
        self.sync_name(sync).inspect_err(|_| drop(fs::remove_file(&self.path)))
    }

    /// Takes the name in one step, whatever has it.
    pub fn replace(&mut self, sync: bool) -> io::Result<()> {
        let temporary = match self.temporary.take() {
            Some(temporary) => temporary,
            // No call both names an unnamed file and replaces another.
            None => {
                TemporaryName::create(folder_of(&self.path), |name| {
                    platform::give_name(&self.file, name)
                })?
                .1
            }
        };
        platform::yield_to_fatal_signal();
        fs::rename(temporary.path(), &self.path)?;
        self.sync_name(sync)
    }

    fn sync_name(&self, sync: bool) -> io::Result<()> {
        if sync { platform::sync_folder(folder_of(&self.path), &self.file) } else { Ok(()) }
    }
}

fn rename_unless_taken(from: &Path, to: &Path) -> io::Result<()> {
    // Looks first: on Windows, a failed attempt below leaves the file marked as temporary.
    match fs::symlink_metadata(to) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) => return Err(error),
        Ok(_) => return Err(ErrorKind::AlreadyExists.into()),
    }
    let mut source = tempfile::TempPath::try_from_path(from)?;
    source.disable_cleanup(true);
    platform::yield_to_fatal_signal();
    match source.persist_noclobber(to).map_err(io::Error::from) {
        // With neither an exclusive rename nor hard links, having looked is all there is.
        Err(error)
            if platform::is_unsupported(&error) || error.kind() == ErrorKind::PermissionDenied =>
        {
            fs::rename(from, to)
        }
        result => result,
    }
}
