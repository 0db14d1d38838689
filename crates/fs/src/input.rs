use std::fs::File;
use std::io::{self, IoSliceMut, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::SystemTime;

use sivcrypt_format::{Input, ReadAt, is_bad_sector};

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
    file: File,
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
        Ok(Self { file, info, path: None })
    }

    /// The modification time, if it is a regular file that was opened by name.
    pub fn modified(&self) -> Option<SystemTime> {
        self.info.modified.filter(|_| self.info.kind == FileKind::File && self.path.is_some())
    }

    /// A positioned input if the size is known, and else a stream. `progress` gets the size of each read.
    pub fn into_input(
        mut self,
        reading: Reading,
        progress: fn(usize),
    ) -> Result<Input<'static>, Error> {
        if !self.has_true_size() {
            return Ok(Input::stream(Counted(PipeReader::new(self.file), progress)));
        }
        let (mut start, mut device_size) = (0, None);
        let is_device = self.info.kind != FileKind::File;
        if self.path.is_none() || is_device {
            start = self.file.stream_position().map_err(cannot("open"))?;
            // This also leaves a shared stdin consumed, as reading it would.
            let end = self.file.seek(SeekFrom::End(0)).map_err(cannot("open"))?;
            device_size = is_device.then_some(end);
        }
        Ok(Input::positioned(Positioned { input: self, start, device_size, reading, progress }))
    }

    /// Files under /proc and /sys are regular, but claim a size that they do not have.
    fn has_true_size(&self) -> bool {
        let byte_at = |offset| self.file.read_at(&mut [IoSliceMut::new(&mut [0])], offset);
        match self.info.len {
            _ if self.info.kind != FileKind::File => self.info.kind == FileKind::BlockDevice,
            0 => matches!(byte_at(0), Ok(0)),
            _ if self.info.has_blocks => true,
            // A real file that has just shrunk says so when asked again.
            len => {
                byte_at(len - 1).map_or_else(|error| is_bad_sector(&error), |count| count == 1)
                    || self.file.size().ok() != Some(len)
            }
        }
    }
}

struct Counted(PipeReader, fn(usize));

impl io::Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        self.0.read_vectored(buffers).inspect(|&count| self.1(count))
    }
}

struct Positioned {
    input: InputFile,
    start: u64,
    device_size: Option<u64>,
    reading: Reading,
    progress: fn(usize),
}

impl ReadAt for Positioned {
    fn size(&self) -> io::Result<u64> {
        Ok(self.device_size.map_or_else(|| self.input.file.size(), Ok)?.saturating_sub(self.start))
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        self.input
            .file
            .read_at(buffers, self.start + offset)
            .inspect(|&count| (self.progress)(count))
    }

    fn was_modified(&self) -> io::Result<bool> {
        let InputFile { file, info, path } = &self.input;
        if self.reading != Reading::Plaintext || info.kind != FileKind::File {
            return Ok(false);
        }
        let is_elsewhere = |path: &PathBuf| !FileInfo::at(path).is_ok_and(|now| now.id == info.id);
        Ok(FileInfo::of(file)?.was_written_since(info, || path.as_ref().is_some_and(is_elsewhere)))
    }
}
