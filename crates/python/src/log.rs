//! A run of a log, behind the mode `ab`.

use std::io::{self, Write};
use std::path::PathBuf;

use pyo3::prelude::*;
use sivcrypt_format::LogWriter;
use sivcrypt_fs::LogFile;

use crate::failure::About;
use crate::handle::Handle;
use crate::locks::Locks;

#[pyclass(frozen, module = "sivcrypt._native")]
pub struct Run(Handle<LogWriter<LogFile>>);

#[pymethods]
impl Run {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, locks: &Locks, no_sync: bool) -> PyResult<Self> {
        py.detach(|| {
            let name = format!("{path:?}");
            // Options that no log takes are refused before the file is made.
            drop(locks.0.log_writer(Default::default(), io::sink()).about(&name)?);
            let file = LogFile::open(&path, !no_sync).about(&name)?;
            Ok(Self(Handle::new(locks.0.log_writer(file.end(), file).about(&name)?, name)))
        })
    }

    fn write(&self, py: Python<'_>, bytes: &[u8]) -> PyResult<()> {
        py.detach(|| self.0.with(|run| run.write_all(bytes)))
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.0.with(Write::flush))
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        let name = &self.0.name;
        py.detach(|| self.0.take()?.finish().about(name)?.close().about(name))
    }

    fn abort(&self, py: Python<'_>) {
        py.detach(|| self.0.close());
    }
}
