//! What the file objects of `sivcrypt.open` rest on.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Once;

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sivcrypt_format::{self as format, LogWriter, SEGMENT_SIZE};
use sivcrypt_fs::LogFile;
use sivcrypt_ops::{About, Session, Sink};

use crate::caller::run;
use crate::credentials::{Keys, Locks};
use crate::handle::Handle;
use crate::places::{Input, Named, Output, Rules};
use crate::raw::as_slice;

#[pyclass(frozen, module = "sivcrypt._native")]
pub struct Reader {
    #[pyo3(get)]
    seekable: bool,
    inner: Handle<format::Reader<'static>>,
    session: Session,
    has_warned: Once,
}

fn fill(reader: &mut format::Reader, bytes: &mut [u8]) -> io::Result<usize> {
    // A small buffer touches one segment, and a pipe gives what it has.
    let (fills, mut filled) =
        (reader.is_seekable() && bytes.len() > SEGMENT_SIZE, reader.read(bytes)?);
    while fills && filled < bytes.len() {
        // A reader stays failed, so the next call reports an error.
        let Ok(count @ 1..) = reader.read(&mut bytes[filled..]) else { break };
        filled += count;
    }
    Ok(filled)
}

impl Reader {
    fn warn_if_mended(&self) {
        let report =
            self.inner.with(|reader| Ok(reader.findings().repair().cloned())).ok().flatten();
        if report.as_ref().is_some_and(|it| it.was_mended()) {
            self.has_warned
                .call_once(|| self.session.warn_if_mended(report.as_ref(), &self.inner.name));
        }
    }
}

#[pymethods]
impl Reader {
    #[new]
    fn new(py: Python<'_>, input: Input, keys: &Keys) -> PyResult<Self> {
        let name = input.name.clone();
        let reader = run(py, || keys.0.reader(input.into()))?;
        let (seekable, session) = (reader.is_seekable(), keys.0.session().clone());
        Ok(Self { seekable, inner: Handle::new(reader, name), session, has_warned: Once::new() })
    }

    fn readinto(&self, py: Python<'_>, mut buffer: PyBuffer<u8>) -> PyResult<usize> {
        let bytes = as_slice(&mut buffer)?;
        run(py, || {
            let count = self.inner.with(|reader| fill(reader, bytes))?;
            if count == 0 {
                self.warn_if_mended();
            }
            Ok(count)
        })
    }

    fn seek(&self, py: Python<'_>, offset: i64, whence: i32) -> PyResult<u64> {
        let target = match (whence, u64::try_from(offset)) {
            (0, Ok(offset)) => SeekFrom::Start(offset),
            (1, _) => SeekFrom::Current(offset),
            (2, _) => SeekFrom::End(offset),
            _ => return Err(PyValueError::new_err("negative position, or invalid whence")),
        };
        run(py, || self.inner.with(|reader| reader.seek(target)))
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        run(py, || {
            if !self.inner.is_inherited() {
                self.warn_if_mended();
            }
            self.inner.close();
            Ok(())
        })
    }
}

#[pyclass(frozen, module = "sivcrypt._native")]
pub struct Writer(Handle<format::Writer<Sink>>);

#[pymethods]
impl Writer {
    #[new]
    fn new(py: Python<'_>, output: Output, rules: Rules, locks: &Locks) -> PyResult<Self> {
        let (name, outputs) =
            (output.name.clone(), locks.0.session().outputs(rules.into(), locks.0.content(), []));
        run(py, || Ok(Self(Handle::new(locks.0.writer(output.into(), &outputs)?, name))))
    }

    fn write(&self, py: Python<'_>, bytes: &[u8]) -> PyResult<()> {
        run(py, || self.0.with(|writer| writer.write_all(bytes)))
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        run(py, || self.0.take()?.finish().about(&self.0.name)?.commit().map(drop))
    }

    fn abort(&self, py: Python<'_>) {
        py.detach(|| self.0.close());
    }
}

/// A run of a log, behind the mode `ab`.
#[pyclass(frozen, module = "sivcrypt._native")]
pub struct Run(Handle<LogWriter<LogFile>>);

#[pymethods]
impl Run {
    #[new]
    fn new(py: Python<'_>, output: Named<PathBuf>, rules: Rules, locks: &Locks) -> PyResult<Self> {
        let outputs = locks.0.session().outputs(rules.into(), locks.0.content(), []);
        run(py, || {
            Ok(Self(Handle::new(
                locks.0.append(&output.name, &output.place, &outputs)?,
                output.name,
            )))
        })
    }

    fn write(&self, py: Python<'_>, bytes: &[u8]) -> PyResult<()> {
        run(py, || self.0.with(|log| log.write_all(bytes)))
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        run(py, || self.0.with(Write::flush))
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        run(py, || self.0.take()?.finish().about(&self.0.name)?.close().about(&self.0.name))
    }

    fn abort(&self, py: Python<'_>) {
        py.detach(|| self.0.close());
    }
}
