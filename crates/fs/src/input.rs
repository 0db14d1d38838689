use std::fs::File;
use std::io::{self, IoSliceMut, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use sivcrypt_format::{Container, Foreign, Input, ReadAt, is_bad_sector};

use crate::cache::Visit;
use crate::error::{Error, cannot};
use crate::info::{FileInfo, FileKind};
use crate::location::Location;
use crate::pipe::PipeReader;

/// How an input is going to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reading {
    /// Nothing vouches for plaintext, so any sign of a write counts as a change.
    Plaintext,
    /// Only a new size counts as a change.
    Container,
}

/// An open input of any kind.
#[derive(Debug)]
pub struct InputFile {
    file: Arc<File>,
    info: FileInfo,
    /// Unless it came open.
    path: Option<PathBuf>,
}

impl InputFile {
    /// Opens a file, a device or a FIFO.
    pub fn open(location: &Location) -> Result<Self, Error> {
        Ok(Self { path: Some(location.path().into()), ..Self::adopt(location.open()?)? })
    }

    /// Takes an open file, such as stdin, from its position on.
    pub fn adopt(file: File) -> Result<Self, Error> {
        let info = FileInfo::of(&file).map_err(cannot("open"))?;
        if info.kind == FileKind::Folder {
            return Err(Error::InputIsFolder);
        }
        Ok(Self { file: file.into(), info, path: None })
    }

    /// What is known of it.
    pub fn info(&self) -> FileInfo {
        self.info
    }

    /// Whether it was opened by name.
    pub fn is_named(&self) -> bool {
        self.path.is_some()
    }

    /// Reads it in order.
    pub fn into_stream(self) -> PipeReader<Arc<File>> {
        PipeReader::new(self.file)
    }

    /// For a file that [has its true size](Self::has_true_size). `progress` gets the size of each
    /// read, and may cancel.
    pub fn into_positioned(
        mut self,
        reading: Reading,
        progress: impl Fn(usize) -> io::Result<()> + Send + Sync + 'static,
    ) -> Result<Input<'static>, Error> {
        let (mut start, mut device_size) = (0, None);
        let is_device = self.info.kind != FileKind::File;
        if self.path.is_none() || is_device {
            start = self.file.stream_position().map_err(cannot("open"))?;
            // This also leaves a shared stdin consumed, as reading it would.
            let end = self.file.seek(SeekFrom::End(0)).map_err(cannot("open"))?;
            device_size = is_device.then_some(end);
        }
        let visit = Mutex::new(Visit::new(self.file.clone(), &self.info));
        Ok(Input::positioned(Positioned {
            input: self,
            visit,
            start,
            device_size,
            reading,
            progress,
        }))
    }

    /// Whether it can be read at any position. Files under /proc and /sys are regular, but claim
    /// a size that they do not have.
    pub fn has_true_size(&self) -> bool {
        let byte_at = |offset| self.file.read_at(&mut [IoSliceMut::new(&mut [0])], offset);
        match self.info.len {
            _ if self.info.kind != FileKind::File => self.info.kind == FileKind::BlockDevice,
            0 => matches!(byte_at(0), Ok(0)),
            _ if self.info.blocks > 0 => true,
            // A real file that has just shrunk says so when asked again.
            len => {
                byte_at(len - 1).map_or_else(|error| is_bad_sector(&error), |count| count == 1)
                    || self.file.size().ok() != Some(len)
            }
        }
    }
}

struct Positioned<P> {
    input: InputFile,
    visit: Mutex<Visit<Arc<File>>>,
    start: u64,
    device_size: Option<u64>,
    reading: Reading,
    progress: P,
}

impl<P: Fn(usize) -> io::Result<()> + Sync> ReadAt for Positioned<P> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.device_size.map_or_else(|| self.input.file.size(), Ok)?.saturating_sub(self.start))
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        self.visit.lock().unwrap_or_else(PoisonError::into_inner).reach(self.start + offset);
        let count = self.input.file.read_at(buffers, self.start + offset)?;
        (self.progress)(count).map(|()| count)
    }

    fn was_modified(&self) -> io::Result<bool> {
        let InputFile { file, info, path } = &self.input;
        if self.reading != Reading::Plaintext || info.kind != FileKind::File {
            return Ok(false);
        }
        let is_elsewhere = |path: &PathBuf| !FileInfo::at(path).is_ok_and(|now| now.id == info.id);
        let now = FileInfo::of(file)?;
        // A rename changes its status too.
        let was_only_moved = || {
            (now.len, now.modified) == (info.len, info.modified)
                && path.as_ref().is_some_and(is_elsewhere)
        };
        Ok(now.was_written_since(info) && !was_only_moved())
    }
}

/// Whether an earlier run can have written this file, perhaps in part. Its name alone does not say.
pub fn may_be_a_container(location: &Location) -> bool {
    location.open().is_ok_and(|file| match Container::open(Input::positioned(&file)) {
        Err(sivcrypt_format::Error::NotSivcrypt(kind)) => kind == Foreign::Empty,
        Err(sivcrypt_format::Error::Read(_)) => false,
        _ => true,
    })
}
