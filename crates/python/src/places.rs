//! Inputs and outputs: a path, or an adapter from `sivcrypt._places`.

use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sivcrypt_format::ReadAt;
use sivcrypt_fs::{FileInfo, FileKind, Location};
use sivcrypt_ops::{
    About, Failure, OutputOptions, Session, Shelf, Shelved, Source, Target, cannot,
};

use crate::caller::calling;

#[derive(FromPyObject)]
pub struct Named<Place> {
    pub name: String,
    pub place: Place,
}

pub type Input = Named<InputPlace>;
pub type Output = Named<OutputPlace>;

#[derive(FromPyObject)]
pub enum InputPlace {
    Path(PathBuf),
    Positioned(Positioned),
    Stream(Stream),
    Folder { files: Vec<StoredFile> },
}

/// A file in a store's folder.
#[derive(FromPyObject)]
pub struct StoredFile {
    name: String,
    leaf: String,
    size: u64,
    modified: Option<i64>,
    open: Py<PyAny>,
}

/// A folder in a store, for new archives.
#[derive(FromPyObject)]
pub struct Store {
    name: String,
    list: Py<PyAny>,
    start: Py<PyAny>,
    confirm: Py<PyAny>,
}

#[derive(FromPyObject)]
pub enum OutputPlace {
    Path(PathBuf),
    Object(Writable),
}

#[derive(FromPyObject)]
pub struct Positioned {
    size: u64,
    read_at: Py<PyAny>,
}

#[derive(FromPyObject)]
pub struct Stream {
    read: Py<PyAny>,
    is_pipe: bool,
}

#[derive(FromPyObject)]
pub struct Writable {
    write: Py<PyAny>,
    flush: Py<PyAny>,
}

/// `force`, `skip_existing`, `update` and `no_sync`.
#[derive(Clone, Copy, FromPyObject)]
pub struct Rules(bool, bool, bool, bool);

impl From<Rules> for OutputOptions {
    fn from(Rules(force, skip_existing, update, no_sync): Rules) -> Self {
        Self { force, skip_existing, update, no_sync }
    }
}

impl Input {
    /// Only the calling thread sees Ctrl-C, so no other may wait for a pipe.
    pub fn threads(&self, session: &Session) -> usize {
        match &self.place {
            InputPlace::Path(path)
                if FileInfo::at(path).is_ok_and(|it| it.kind == FileKind::Fifo) =>
            {
                1
            }
            InputPlace::Stream(Stream { is_pipe: true, .. }) => 1,
            _ => session.threads,
        }
    }
}

impl From<Input> for Source {
    fn from(Named { name, place }: Input) -> Self {
        match place {
            InputPlace::Path(path) => Self::file(name, Location::named(path)),
            InputPlace::Positioned(object) => Self::positioned(name, object),
            InputPlace::Stream(object @ Stream { is_pipe, .. }) => {
                Self::stream(name, object, is_pipe)
            }
            InputPlace::Folder { files } => {
                Self::folder(name, files.into_iter().map(Shelved::from).collect())
            }
        }
    }
}

impl From<Output> for Target {
    fn from(Named { name, place }: Output) -> Self {
        match place {
            OutputPlace::Path(path) => Self::file(name, Location::named(path)),
            OutputPlace::Object(object) => Self::writer(name, object),
        }
    }
}

impl From<StoredFile> for Shelved {
    fn from(StoredFile { name, leaf, size, modified, open }: StoredFile) -> Self {
        let about = name.clone();
        let open = move || {
            calling(|py| open.call0(py)?.extract::<Input>(py))
                .map(Source::from)
                .map_err(cannot("open"))
                .about(&about)
        };
        Self { name, leaf, path: None, size, modified, changed: None, open: Arc::new(open) }
    }
}

impl Shelf for Store {
    fn list(&self) -> Result<Option<Source>, Failure> {
        let listed = calling(|py| self.list.call0(py)?.extract::<Input>(py));
        listed.map(|it| Some(it.into())).map_err(cannot("list")).about(&self.name)
    }

    fn start(&mut self, name: &str) -> Result<Target, Failure> {
        let output = calling(|py| self.start.call1(py, (name,))?.extract::<Output>(py));
        output.map(Target::from).map_err(cannot("create")).about(&self.name)
    }

    fn confirm(&mut self) -> Result<(), Failure> {
        calling(|py| self.confirm.call0(py).map(drop)).map_err(cannot("write")).about(&self.name)
    }
}

pub fn sources(inputs: Vec<Input>) -> Vec<Source> {
    inputs.into_iter().map(Source::from).collect()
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

impl Write for Writable {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        calling(|py| {
            let len = pieces.iter().map(|piece| piece.len()).sum();
            let join = |mut room: &mut [u8]| Ok(room.write_vectored(pieces).map(drop)?);
            self.write.call1(py, (PyBytes::new_with(py, len, join)?,)).map(|_| len)
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        calling(|py| self.flush.call0(py).map(drop))
    }
}
