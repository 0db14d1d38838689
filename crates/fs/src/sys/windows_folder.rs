//! Folders on Windows, by path. A link is refused when it is met, but one planted later is not seen.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_DELETE_ON_CLOSE, FILE_FLAG_OPEN_REPARSE_POINT,
};

use super::file::ALSO_FOLDERS;
use crate::info::{Access, FileInfo, FileKind};

const LINK_ITSELF: u32 = FILE_FLAG_OPEN_REPARSE_POINT;
const PATIENCE: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(10);

fn is(code: u32, error: &io::Error) -> bool {
    error.raw_os_error() == Some(code as i32)
}

/// A virus scanner or another run may have a file open for a moment, which looks like a refusal.
fn patiently<T>(step: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let may_pass = |error: &_| is(ERROR_ACCESS_DENIED, error) || is(ERROR_SHARING_VIOLATION, error);
    let start = Instant::now();
    loop {
        match step() {
            Err(error) if may_pass(&error) && start.elapsed() < PATIENCE => {
                std::thread::sleep(PAUSE)
            }
            result => return result,
        }
    }
}

/// The same in every release, and for a name in any case. It has the form of a temporary name, so
/// that walks leave it out. The hash is FNV-1a.
fn lock_name(name: &OsStr) -> String {
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = name.to_string_lossy().to_uppercase().bytes().fold(0xcbf2_9ce4_8422_2325, mix);
    format!(".sivcrypt-{:010x}", (hash ^ hash >> 40) & 0xff_ffff_ffff)
}

pub struct Folder(PathBuf);

impl Folder {
    /// An empty path is the current folder.
    pub fn at(path: &Path) -> Self {
        Self(Path::new(".").join(path))
    }

    pub fn exists(&self) -> bool {
        self.0.is_dir()
    }

    pub fn subfolder(&self, name: &OsStr) -> io::Result<Self> {
        match self.info(name)?.kind {
            FileKind::Folder => Ok(Self(self.0.join(name))),
            _ => Err(ErrorKind::NotADirectory.into()),
        }
    }

    pub fn create_subfolder(&self, name: &OsStr, _access: Access) -> io::Result<()> {
        fs::create_dir(self.0.join(name))
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        fs::read_dir(&self.0)?.map(|entry| Ok(entry?.file_name())).collect()
    }

    pub fn info(&self, name: &OsStr) -> io::Result<FileInfo> {
        // A stream could be written, but not given its name in the end.
        if name.as_encoded_bytes().contains(&b':') {
            return Err(io::Error::new(ErrorKind::InvalidFilename, "a colon names a stream"));
        }
        let mut options = File::options();
        options.access_mode(0).custom_flags(ALSO_FOLDERS | LINK_ITSELF);
        FileInfo::of(&options.open(self.0.join(name))?)
    }

    pub fn target_of(&self, name: &OsStr) -> Option<FileInfo> {
        FileInfo::at(&self.0.join(name)).ok()
    }

    pub fn open_file(&self, name: &OsStr, also_to_write: bool) -> io::Result<File> {
        if self.info(name)?.kind == FileKind::Link {
            return Err(ErrorKind::InvalidInput.into());
        }
        File::options().read(true).write(also_to_write).open(self.0.join(name))
    }

    pub fn create_file(&self, name: &OsStr, _access: Access) -> io::Result<File> {
        File::create_new(self.0.join(name))
    }

    pub fn create_unnamed(&self, _access: Access) -> Option<File> {
        None
    }

    pub fn name_unnamed(&self, _file: &File, _name: &OsStr) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    pub fn link(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        fs::hard_link(self.0.join(from), self.0.join(to))
    }

    pub fn rename(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        patiently(|| fs::rename(self.0.join(from), self.0.join(to)))
    }

    pub fn rename_unless_taken(&self, _from: &OsStr, _to: &OsStr) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    pub fn remove(&self, name: &OsStr) -> io::Result<()> {
        fs::remove_file(self.0.join(name))
    }

    /// Flushing a file after its rename commits the rename too, and any folder made before it.
    pub fn sync(&self, _inside: &File) -> io::Result<()> {
        Ok(())
    }

    /// A folder takes no lock, so this waits for a file that only one can have open, and that goes
    /// away however its holder ends.
    pub fn lockable(&self, name: &OsStr) -> io::Result<File> {
        let mut options = File::options();
        options.write(true).create(true).share_mode(0);
        options.custom_flags(FILE_FLAG_DELETE_ON_CLOSE | LINK_ITSELF);
        let path = self.0.join(lock_name(name));
        loop {
            // While it is going away, it is denied.
            let opened = patiently(|| match options.open(&path) {
                Err(error) if is(ERROR_SHARING_VIOLATION, &error) => Ok(None),
                result => result.map(Some),
            });
            match opened? {
                Some(file) => return Ok(file),
                None => std::thread::sleep(PAUSE),
            }
        }
    }

    /// Only NTFS can, in later versions.
    pub fn cannot_replace_open_files(&self) -> bool {
        true
    }
}
