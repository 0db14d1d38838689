//! Windows. New files take the access list of their folder, so keys belong in a private one.

use std::fs::{self, File, FileType, Metadata};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use zeroize::Zeroizing;

use super::{FileId, Standard};
use crate::failure::Status;

/// `FILE_FLAG_BACKUP_SEMANTICS`, without which a folder cannot be opened.
const ALSO_FOLDERS: u32 = 0x0200_0000;

static IS_ENDING: AtomicBool = AtomicBool::new(false);

/// The console and its normal mode, while a prompt has echo off.
static PROMPT: Mutex<Option<(File, u32)>> = Mutex::new(None);

fn prompt() -> MutexGuard<'static, Option<(File, u32)>> {
    PROMPT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Windows writes no dump of a process's memory unless an administrator asks for one.
pub fn prepare_process() {}

/// Calls `clean_up` when Ctrl-C is about to end the process. Its result is held until the end.
pub fn on_fatal_signal<T: 'static>(clean_up: fn() -> T) -> io::Result<()> {
    let end = move || {
        IS_ENDING.store(true, Ordering::SeqCst);
        let (_held, prompt) = (clean_up(), prompt());
        if let Some((console, normal)) = &*prompt {
            let _ = winapi_util::console::set_mode(console, *normal);
        }
        std::process::exit(Status::Io as i32);
    };
    ctrlc::set_handler(end).map_err(io::Error::other)
}

/// Never returns once Ctrl-C has been caught. The caller must hold no lock that the clean-up takes.
pub fn yield_to_fatal_signal() {
    while IS_ENDING.load(Ordering::SeqCst) {
        std::thread::park();
    }
}

/// One line, or `None` if there is no console.
pub fn ask_hidden(question: &str) -> io::Result<Option<Zeroizing<Vec<u8>>>> {
    let Ok(console) = File::options().read(true).write(true).open("CONIN$") else {
        return Ok(None);
    };
    // rpassword restores the mode only if it returns, which Ctrl-C prevents.
    let normal = winapi_util::console::mode(&console)?;
    crate::cleanup::arm();
    *prompt() = Some((console, normal));
    let line = rpassword::prompt_password(question);
    *prompt() = None;
    Ok(Some(Zeroizing::new(line?.into_bytes())))
}

/// Stdin or stdout without the standard library's buffer, or `None` if there is none.
pub fn standard(stream: Standard) -> io::Result<Option<File>> {
    let handle = match stream {
        Standard::Input => io::stdin().as_handle().try_clone_to_owned()?,
        Standard::Output => io::stdout().as_handle().try_clone_to_owned()?,
    };
    Ok((!handle.as_raw_handle().is_null()).then(|| handle.into()))
}

pub fn file_id(file: &File) -> io::Result<FileId> {
    let information = winapi_util::file::information(file)?;
    Ok(FileId(information.volume_serial_number(), information.file_index()))
}

/// Follows links.
pub fn path_id(path: &Path) -> io::Result<FileId> {
    file_id(&File::options().access_mode(0).custom_flags(ALSO_FOLDERS).open(path)?)
}

/// `None` for a pipe, a console or `NUL`, which Windows either calls files or cannot describe.
pub fn metadata(file: &File) -> io::Result<Option<Metadata>> {
    winapi_util::file::typ(file)?.is_disk().then(|| file.metadata()).transpose()
}

pub fn is_device_name(path: &Path) -> bool {
    std::path::absolute(path)
        .is_ok_and(|path| path.as_os_str().as_encoded_bytes().starts_with(br"\\.\"))
}

pub fn link_count(file: &File) -> io::Result<u64> {
    Ok(winapi_util::file::information(file)?.number_of_links())
}

pub fn is_block_device(_kind: FileType) -> bool {
    false
}

/// It shows only when a write fails.
pub fn is_on_read_only_storage(_file: &File) -> bool {
    false
}

pub fn set_privacy(_file: &File, _private: bool) {}

pub fn copy_access(from: &Metadata, to: &File) -> io::Result<()> {
    to.set_permissions(from.permissions())
}

pub fn create_folder(path: &Path, _private: bool) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn is_unsupported(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::Unsupported
}

/// `ERROR_CRC`, `ERROR_SECTOR_NOT_FOUND`, `ERROR_READ_FAULT` or `ERROR_IO_DEVICE`.
pub fn is_bad_medium(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(23 | 27 | 30 | 1117))
}

pub fn sync_file(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// Closing a handle reports nothing about writes.
pub fn check_delayed_writes(_file: &File) -> io::Result<()> {
    Ok(())
}

/// Flushing a file after its rename commits the rename too.
pub fn sync_folder(_folder: &Path, inside: &File) -> io::Result<()> {
    inside.sync_all()
}

/// The journal commits a new folder no later than the first file in it.
pub fn sync_new_folder(_folder: &Path) -> io::Result<()> {
    Ok(())
}

/// Reads and writes simply block.
pub fn wait_until_ready(_file: &File, _direction: Standard) -> bool {
    true
}
