//! What the file objects of `sivcrypt.open` rest on.

use std::io::{Read, Seek, SeekFrom, Write};

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sivcrypt_format::{self as format, SEGMENT_SIZE};
use sivcrypt_fs::{Access, Reading};

use crate::failure::About;
use crate::handle::Handle;
use crate::keys::Keys;
use crate::locks::Locks;
use crate::raw::fill_detached;
use crate::sink::{Sink, Target};
use crate::source::Source;

#[pyclass(frozen, module = "sivcrypt._native")]
pub struct Reader {
    #[pyo3(get)]
    seekable: bool,
    inner: Handle<format::Reader<'static>>,
}

#[pymethods]
impl Reader {
    #[new]
    fn new(py: Python<'_>, source: Source, keys: &Keys) -> PyResult<Self> {
        py.detach(|| {
            let (name, (input, _)) = (source.name.clone(), source.open(Reading::Container)?);
            let reader = keys.0.reader(input).about(&name)?;
            Ok(Self { seekable: reader.is_seekable(), inner: Handle::new(reader, name) })
        })
    }

    fn readinto(&self, py: Python<'_>, buffer: PyBuffer<u8>) -> PyResult<usize> {
        // A small buffer touches one segment, and a pipe gives what it has.
        let fills = self.seekable && buffer.len_bytes() > SEGMENT_SIZE;
        fill_detached(py, buffer, |bytes| {
            self.inner.with(|reader| {
                let mut filled = reader.read(bytes)?;
                while fills && filled < bytes.len() {
                    // A reader stays failed, so the next call reports an error.
                    let Ok(count @ 1..) = reader.read(&mut bytes[filled..]) else { break };
                    filled += count;
                }
                Ok(filled)
            })
        })?
    }

    fn seek(&self, py: Python<'_>, offset: i64, whence: i32) -> PyResult<u64> {
        let target = match (whence, u64::try_from(offset)) {
            (0, Ok(offset)) => SeekFrom::Start(offset),
            (1, _) => SeekFrom::Current(offset),
            (2, _) => SeekFrom::End(offset),
            _ => return Err(PyValueError::new_err("negative position, or invalid whence")),
        };
        py.detach(|| self.inner.with(|reader| reader.seek(target)))
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| self.inner.close());
    }
}

#[pyclass(frozen, module = "sivcrypt._native")]
pub struct Writer(Handle<format::Writer<Sink>>);

#[pymethods]
impl Writer {
    #[new]
    fn new(py: Python<'_>, target: Target, locks: &Locks) -> PyResult<Self> {
        py.detach(|| {
            let name = target.name.clone();
            let sink = target.create(Access::Usual, None, None)?.expect("nothing is skipped");
            Ok(Self(Handle::new(locks.0.writer(sink).about(&name)?, name)))
        })
    }

    fn write(&self, py: Python<'_>, bytes: &[u8]) -> PyResult<()> {
        py.detach(|| self.0.with(|writer| writer.write_all(bytes)))
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.0.take()?.finish().about(&self.0.name)?.commit().map(drop))
    }

    fn abort(&self, py: Python<'_>) {
        py.detach(|| self.0.close());
    }
}
