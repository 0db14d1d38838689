//! Inputs: a path, or an adapter from `sivcrypt._places`.

use std::io::{self, IoSliceMut, Read};
use std::path::PathBuf;
use std::time::SystemTime;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sivcrypt_format::{Input, ReadAt};
use sivcrypt_fs::{InputFile, Location, Reading};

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
}
