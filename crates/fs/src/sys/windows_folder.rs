//! Folders on Windows, by path. A link is refused when it is met, but one planted later is not seen.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_DELETE_ON_CLOSE, FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES,
    FILE_WRITE_ATTRIBUTES,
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

/// A folder, in which all is done by name and no link is followed.
#[derive(Debug)]
pub struct Folder(PathBuf);

impl Folder {
    /// An empty path is the current folder.
    pub fn at(path: &Path) -> Self {
        Self(Path::new(".").join(path))
    }

    /// Opens the folder that a path leads to, through any links.
    pub fn open(path: &Path) -> io::Result<Self> {
        let folder = Self::at(path);
        if folder.0.metadata()?.is_dir() {
            Ok(folder)
        } else {
            Err(ErrorKind::NotADirectory.into())
        }
    }

    /// Opens it for its metadata.
    pub fn open_itself(&self) -> io::Result<File> {
        let open =
            |access| File::options().access_mode(access).custom_flags(ALSO_FOLDERS).open(&self.0);
        open(FILE_READ_ATTRIBUTES | FILE_WRITE_ATTRIBUTES).or_else(|_| open(0))
    }

    pub(super) fn open_for_times(&self, name: &OsStr) -> io::Result<File> {
        let mut options = File::options();
        options.access_mode(FILE_WRITE_ATTRIBUTES).custom_flags(ALSO_FOLDERS | LINK_ITSELF);
        options.open(self.0.join(name))
    }

    pub(crate) fn exists(&self) -> bool {
        self.0.is_dir()
    }

    /// Opens a folder in it.
    pub fn subfolder(&self, name: &OsStr) -> io::Result<Self> {
        match self.info(name)?.kind {
            FileKind::Folder => Ok(Self(self.0.join(name))),
            _ => Err(ErrorKind::NotADirectory.into()),
        }
    }

    /// Fails if the name is taken.
    pub fn create_subfolder(&self, name: &OsStr, _access: Access) -> io::Result<()> {
        fs::create_dir(self.0.join(name))
    }

    /// The names in it, in no order.
    pub fn listing(&self) -> io::Result<impl Iterator<Item = io::Result<OsString>> + use<>> {
        Ok(fs::read_dir(&self.0)?.map(|entry| Ok(entry?.file_name())))
    }

    /// Describes what has a name, or with `.` the folder itself.
    pub fn info(&self, name: &OsStr) -> io::Result<FileInfo> {
        // A stream could be written, but not given its name in the end.
        if name.as_encoded_bytes().contains(&b':') {
            return Err(io::Error::new(ErrorKind::InvalidFilename, "a colon names a stream"));
        } else if name == "." {
            return FileInfo::at(&self.0);
        }
        let mut options = File::options();
        options.access_mode(0).custom_flags(ALSO_FOLDERS | LINK_ITSELF);
        FileInfo::of(&options.open(self.0.join(name))?)
    }

    pub(crate) fn target_of(&self, name: &OsStr) -> Option<FileInfo> {
        FileInfo::at(&self.0.join(name)).ok()
    }

    /// Opens a file to read.
    pub fn open_file(&self, name: &OsStr, also_to_write: bool) -> io::Result<File> {
        if self.info(name)?.kind == FileKind::Link {
            return Err(ErrorKind::InvalidInput.into());
        }
        File::options().read(true).write(also_to_write).open(self.0.join(name))
    }

    /// Creates a file to write. Fails if the name is taken.
    pub fn create_file(&self, name: &OsStr, _access: Access) -> io::Result<File> {
        File::create_new(self.0.join(name))
    }

    /// Opens a file to read.
    pub fn open_quietly(&self, name: &OsStr) -> io::Result<File> {
        self.open_file(name, false)
    }

    /// A symbolic link's target, with `/` between its components.
    pub fn read_link(&self, name: &OsStr) -> io::Result<Vec<u8>> {
        Ok(fs::read_link(self.0.join(name))?.to_string_lossy().replace('\\', "/").into_bytes())
    }

    /// Creates a link to a file, by a relative path: another could lead to a server.
    pub fn create_link(&self, name: &OsStr, target: &[u8]) -> io::Result<()> {
        let target = String::from_utf8_lossy(target).replace('/', "\\");
        if target.starts_with('\\') || target.contains(':') {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "its target is not relative"));
        }
        std::os::windows::fs::symlink_file(target, self.0.join(name))
    }

    /// Windows has no FIFOs or devices in folders.
    pub fn create_special(&self, _: &OsStr, _: FileKind, _: (u32, u32)) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    pub(crate) fn create_unnamed(&self, _access: Access) -> Option<File> {
        None
    }

    pub(crate) fn name_unnamed(&self, _file: &File, _name: &OsStr) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    /// Gives a file a further name in the folder `into`. Fails if that is taken.
    pub fn link(&self, from: &OsStr, into: &Self, to: &OsStr) -> io::Result<()> {
        fs::hard_link(self.0.join(from), into.0.join(to))
    }

    /// Moves anything to a name in the folder `into`, and replaces a file that has it.
    pub fn rename(&self, from: &OsStr, into: &Self, to: &OsStr) -> io::Result<()> {
        patiently(|| fs::rename(self.0.join(from), into.0.join(to)))
    }

    pub(crate) fn rename_unless_taken(&self, _from: &OsStr, _to: &OsStr) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    /// Removes anything but a folder.
    pub fn remove(&self, name: &OsStr) -> io::Result<()> {
        let path = self.0.join(name);
        // A link to a folder is removed as a folder is.
        fs::remove_file(&path)
            .or_else(|error| if path.is_symlink() { fs::remove_dir(&path) } else { Err(error) })
    }

    /// Removes an empty folder.
    pub fn remove_folder(&self, name: &OsStr) -> io::Result<()> {
        fs::remove_dir(self.0.join(name))
    }

    /// Flushing a file after its rename commits the rename too, and any folder made before it.
    pub(crate) fn sync(&self, _inside: &File) -> io::Result<()> {
        Ok(())
    }

    /// A folder takes no lock, so this waits for a file that only one can have open, and that goes
    /// away however its holder ends.
    pub(crate) fn lockable(&self, name: &OsStr) -> io::Result<File> {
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
    pub(crate) fn cannot_replace_open_files(&self) -> bool {
        true
    }
}
