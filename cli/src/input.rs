//! Opening an input: as a file that threads read side by side, or as a stream.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, IoSliceMut, Read, Seek, SeekFrom};
use std::time::SystemTime;

use sivcrypt_format::{Input, ReadAt};

use crate::failure::{Attempt, Failure};
use crate::plan::Origin;
use crate::platform::{self, Standard};
use crate::producer::Producer;
use crate::ui::progress;

/// How an input is going to be read.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// Nothing vouches for plaintext, so a new modification time counts as a change.
    Plaintext,
    Container,
    /// Sectors that cannot be read count as zeros, and so as damaged segments.
    Salvage,
}

pub struct Opened {
    pub input: Input<'static>,
    /// For a named, regular file.
    pub modified: Option<SystemTime>,
}

pub fn stdin() -> Result<File, Failure> {
    platform::standard(Standard::Input)
        .or_cannot("open", Origin::Stdin)?
        .ok_or_else(|| Failure::io("standard input is closed"))
}

pub fn open(origin: &Origin, reading: Reading) -> Result<Opened, Failure> {
    let file = match origin {
        Origin::Stdin => stdin()?,
        Origin::Path(path) => File::open(path).or_cannot("open", origin)?,
        Origin::Command(command) => {
            return Ok(Opened { input: Input::stream(Producer::start(command)?), modified: None });
        }
    };
    let metadata = platform::metadata(&file).or_cannot("open", origin)?;
    if metadata.as_ref().is_some_and(Metadata::is_dir) {
        return Err(Failure::io("it is a folder")
            .about(origin)
            .hint("add --recursive, or pipe it through tar"));
    }
    let named_file = metadata
        .as_ref()
        .filter(|metadata| metadata.is_file() && matches!(origin, Origin::Path(_)));
    let modified = named_file.and_then(|metadata| metadata.modified().ok());
    let input = match metadata.filter(|metadata| has_true_size(&file, metadata)) {
        Some(metadata) => Input::positioned(
            Positioned::new(file, &metadata, origin, reading).or_cannot("open", origin)?,
        ),
        None => Input::stream(Stream::new(file)),
    };
    Ok(Opened { input, modified })
}

/// Files under /proc and /sys are regular, but claim a size that they do not have.
fn has_true_size(file: &File, metadata: &Metadata) -> bool {
    let byte_at = |offset| file.read_at(&mut [IoSliceMut::new(&mut [0])], offset).ok();
    match metadata.len() {
        _ if !metadata.is_file() => platform::is_block_device(metadata.file_type()),
        0 => byte_at(0) == Some(0),
        // They claim one page. A real file that has just shrunk says so when asked again.
        len @ (4096 | 16384 | 65536) => {
            byte_at(len - 1) != Some(0) || file.size().ok() != Some(len)
        }
        _ => true,
    }
}

struct Positioned {
    file: File,
    /// A redirected stdin may have been read from already.
    start: u64,
    device_size: Option<u64>,
    modified: Option<SystemTime>,
    reading: Reading,
}

impl Positioned {
    fn new(
        mut file: File,
        metadata: &Metadata,
        origin: &Origin,
        reading: Reading,
    ) -> io::Result<Self> {
        let (mut start, mut device_size) = (0, None);
        if matches!(origin, Origin::Stdin) || !metadata.is_file() {
            start = file.stream_position()?;
            // This also leaves a shared stdin consumed, as reading it would.
            device_size = Some(file.seek(SeekFrom::End(0))?).filter(|_| !metadata.is_file());
        }
        let modified = metadata
            .modified()
            .ok()
            .filter(|_| reading == Reading::Plaintext && metadata.is_file());
        Ok(Self { file, start, device_size, modified, reading })
    }

    /// Reads up to the end of one sector, and gives zeros if the disk cannot.
    fn read_sector(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        const SECTOR: u64 = 4096;
        let Some(buffer) = buffers.iter_mut().find(|buffer| !buffer.is_empty()) else {
            return Ok(0);
        };
        let len =
            (SECTOR - offset % SECTOR).min((self.start + self.size()?).saturating_sub(offset));
        let len = buffer.len().min(len as usize);
        match self.file.read_at(&mut [IoSliceMut::new(&mut buffer[..len])], offset) {
            Err(error) if platform::is_bad_medium(&error) => {
                buffer[..len].fill(0);
                Ok(len)
            }
            result => result,
        }
    }
}

impl ReadAt for Positioned {
    fn size(&self) -> io::Result<u64> {
        Ok(self.device_size.map_or_else(|| self.file.size(), Ok)?.saturating_sub(self.start))
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        match self.file.read_at(buffers, self.start + offset) {
            Err(error) if self.reading == Reading::Salvage && platform::is_bad_medium(&error) => {
                self.read_sector(buffers, self.start + offset)
            }
            result => result,
        }
        .inspect(|&count| progress::advance(count))
    }

    fn was_modified(&self) -> io::Result<bool> {
        self.modified.map_or(Ok(false), |before| Ok(self.file.metadata()?.modified()? != before))
    }
}

/// A pipe or a device, blocking or not. A wait is cut into short ones, each of which ends in
/// `Interrupted`, so that a failure on another thread is noticed.
pub struct Stream(File);

impl Stream {
    pub fn new(file: File) -> Self {
        platform::grow_pipe(&file);
        Self(file)
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        if !platform::wait_until_ready(&self.0, Standard::Input) {
            return Err(ErrorKind::Interrupted.into());
        }
        let result = self.0.read_vectored(buffers);
        // Ctrl-C ends the program that feeds us too, which must not pass for the end of the input.
        platform::yield_to_fatal_signal();
        match result {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                Err(ErrorKind::Interrupted.into())
            }
            result => result.inspect(|&count| progress::advance(count)),
        }
    }
}
