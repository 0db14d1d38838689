//! Inputs: a path, or an adapter from `sivcrypt._places`.

use std::io::{self, IoSliceMut, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::SystemTime;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sivcrypt_format::{Error, Input, ReadAt};
use sivcrypt_fs::{InputFile, Location, PipeReader, Reading};

use crate::failure::{About, calling};

#[derive(FromPyObject)]
pub struct Source {
    pub name: String,
    pub place: Place,
}

#[derive(FromPyObject)]
pub enum Place {
    Path(PathBuf),
    Positioned(Positioned),
    Stream(Stream),
}

#[derive(FromPyObject)]
pub struct Positioned {
    size: u64,
    read_at: Py<PyAny>,
}

#[derive(FromPyObject)]
pub struct Stream {
    pub read: Py<PyAny>,
}

impl ReadAt for Positioned {
    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_at(&self, buffers: &mut [IoSliceMut<'_>], offset: u64) -> io::Result<usize> {
        let wanted: usize = buffers.iter().map(|buffer| buffer.len()).sum();
        calling(|py| {
            let answer = self.read_at.bind(py).call1((offset, wanted))?;
            let (window, start): (Bound<PyBytes>, usize) = answer.extract()?;
            Ok(window.as_bytes().get(start..).unwrap_or_default().read_vectored(buffers)?)
        })
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        calling(|py| {
            let piece = self.read.bind(py).call1((buffer.len(),))?;
            Ok(piece.cast::<PyBytes>()?.as_bytes().read(buffer)?)
        })
    }
}

/// An input for a `Reader`.
pub enum Cursor {
    Positioned(Box<dyn ReadAt + Send>, u64),
    Stream(Box<dyn Read + Send>),
}

impl Source {
    pub fn path(&self) -> Option<PathBuf> {
        if let Place::Path(path) = &self.place { Some(path.clone()) } else { None }
    }

    /// Also gives a file's modification time.
    pub fn open(self, reading: Reading) -> PyResult<(Input<'static>, Option<SystemTime>)> {
        match self.place {
            Place::Path(path) => {
                let file = InputFile::open(&Location::named(path)).about(&self.name)?;
                let modified = file.modified();
                Ok((file.into_input(reading, |_| {}).about(&self.name)?, modified))
            }
            Place::Positioned(object) => Ok((Input::positioned(object), None)),
            Place::Stream(object) => Ok((Input::stream(object), None)),
        }
    }

    pub fn cursor(self) -> PyResult<Cursor> {
        Ok(match self.place {
            Place::Path(path) => {
                let file = Location::named(path).open().about(&self.name)?;
                match file.metadata().about(&self.name)?.is_file() {
                    true => Cursor::Positioned(Box::new(file), 0),
                    false => Cursor::Stream(Box::new(PipeReader::new(file))),
                }
            }
            Place::Positioned(object) => Cursor::Positioned(Box::new(object), 0),
            Place::Stream(object) => Cursor::Stream(Box::new(object)),
        })
    }
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        match self {
            Self::Positioned(source, position) => {
                source.read_at(buffers, *position).inspect(|&count| *position += count as u64)
            }
            Self::Stream(stream) => stream.read_vectored(buffers),
        }
    }
}

impl Seek for Cursor {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let Self::Positioned(source, position) = self else {
            return Err(Error::NotSeekable.into());
        };
        let moved = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => position.checked_add_signed(step),
            SeekFrom::End(step) => source.size()?.checked_add_signed(step),
        };
        *position = moved.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(*position)
    }
}
