use std::fs::{File, TryLockError};
use std::io::{self, IoSlice, Write};
use std::path::Path;

use sivcrypt_format::LogEnd;

use crate::error::{Error, cannot};
use crate::info::{FileInfo, FileKind};
use crate::location::Location;
use crate::staged::sync_file;
use crate::sys;
use crate::writer::FileWriter;

/// A log that is locked for appending. Its `flush` waits for stable storage.
///
/// ```
/// use std::io::Write;
/// use sivcrypt_format::{Encryptor, Key};
/// use sivcrypt_fs::{Error, LogFile};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("app.siv");
/// let file = LogFile::open(&path, true)?;
/// assert!(matches!(LogFile::open(&path, true), Err(Error::OtherWriter)));
/// let encryptor = Encryptor::builder().key(Key::generate()?).build()?;
/// let mut run = encryptor.log_writer(file.end(), file)?;
/// writeln!(run, "started")?;
/// run.finish()?.close()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct LogFile {
    writer: FileWriter<File>,
    end: LogEnd,
    sync: bool,
}

impl LogFile {
    /// Creates the file, or checks that it is a log. Without `sync`, nothing waits for the disk.
    pub fn open(path: &Path, sync: bool) -> Result<Self, Error> {
        // Opening a device can set it going.
        if FileInfo::at(path).is_ok_and(|info| info.kind != FileKind::File) {
            return Err(Error::NotRegular);
        }
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)
            .map_err(cannot("open"))?;
        sys::lock::try_lock(&file).map_err(|error| match error {
            TryLockError::WouldBlock => Error::OtherWriter,
            TryLockError::Error(error) => cannot("lock")(error),
        })?;
        // The new run names the file's last bytes, so those must outlast it. So must the name.
        if sync {
            sync_file(&file)?;
            let real = Location::named(sys::file::resolve(path).map_err(cannot("open"))?);
            real.folder_and_name()?.0.sync(&file).map_err(Error::SyncFolder)?;
        }
        let end = LogEnd::of(&file).map_err(Error::CannotAppend)?;
        let len = FileInfo::of(&file).map_err(cannot("open"))?.len;
        let writer = if sync { FileWriter::writing_back(file, len) } else { FileWriter::new(file) };
        Ok(Self { writer, end, sync })
    }

    /// How the file ended when it was opened.
    pub fn end(&self) -> LogEnd {
        self.end
    }

    /// Some file systems report a failed write only here.
    pub fn close(self) -> Result<(), Error> {
        sys::file::finish_writing(self.writer.file()).map_err(cannot("write"))
    }
}

impl Write for LogFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        self.writer.write_vectored(pieces)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.sync { sync_file(self.writer.file()).map_err(io::Error::other) } else { Ok(()) }
    }
}
