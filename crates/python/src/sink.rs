//! Outputs: a path, which gets the safe output, or a function that takes bytes.

use std::io::{self, IoSlice, Write};
use std::path::PathBuf;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant, SystemTime};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sivcrypt_fs::{Access, FileInfo, IfExists, Location, Output, OutputPolicy, Protected, Role};

use crate::failure::{About, calling, warn};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(FromPyObject)]
pub struct Target {
    pub name: String,
    place: Place,
    force: bool,
    skip_existing: bool,
    update: bool,
    no_sync: bool,
    credential_files: Vec<PathBuf>,
}

#[derive(FromPyObject)]
enum Place {
    Path(PathBuf),
    Object { write: Py<PyAny>, flush: Py<PyAny> },
}

pub struct Sink {
    name: String,
    body: Body,
    caller: ThreadId,
    signals_checked: Instant,
}

enum Body {
    File(Box<Output>),
    Object { write: Py<PyAny>, flush: Py<PyAny> },
}

impl Target {
    /// `None` means that the output exists, and is to be skipped.
    pub fn create(
        self,
        access: Access,
        inputs: impl IntoIterator<Item = PathBuf>,
        modified: Option<SystemTime>,
    ) -> PyResult<Option<Sink>> {
        let if_exists = match self {
            Self { force: true, .. } => IfExists::Replace,
            Self { skip_existing: true, .. } => IfExists::Skip,
            Self { update: true, .. } => IfExists::Update,
            _ => IfExists::Fail,
        };
        let body = match self.place {
            Place::Object { write, flush } => Body::Object { write, flush },
            Place::Path(path) => {
                let mut protected = Protected::default();
                self.credential_files.into_iter().for_each(|path| protected.add_credential(path));
                for input in inputs.into_iter().filter_map(|path| FileInfo::at(&path).ok()) {
                    protected.add(input.id, Role::Input);
                }
                let policy = OutputPolicy::new(access).protect(protected);
                let policy = policy.if_exists(if_exists).sync(!self.no_sync);
                match policy.create(&Location::named(path), modified).about(&self.name)? {
                    Some(output) => Body::File(output.into()),
                    None => return Ok(None),
                }
            }
        };
        let (caller, signals_checked) = (thread::current().id(), Instant::now());
        Ok(Some(Sink { name: self.name, body, caller, signals_checked }))
    }
}

impl Sink {
    /// For an output that must not pass for the original.
    pub fn forget_modified(&mut self) {
        if let Body::File(output) = &mut self.body {
            output.set_modified(None);
        }
    }

    /// Says whether the output is in its place, and was not skipped at the last moment.
    pub fn commit(mut self) -> PyResult<bool> {
        self.flush().about(&self.name)?;
        let Body::File(output) = self.body else { return Ok(true) };
        let saved = output.commit().about(&self.name)?;
        for what in &saved.not_kept {
            warn(format_args!("{}: {what}", self.name))?;
        }
        if let Some(end) = saved.end_on_device {
            warn(format_args!("{}: the output ends at byte {end} of the device", self.name))?;
        }
        Ok(!saved.skipped)
    }

    /// Lets Ctrl-C end long work. Python runs handlers only on its own thread.
    fn check_signals(&mut self) -> io::Result<()> {
        if self.signals_checked.elapsed() < SIGNAL_INTERVAL || thread::current().id() != self.caller
        {
            return Ok(());
        }
        self.signals_checked = Instant::now();
        calling(|py| py.check_signals())
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        self.check_signals()?;
        match &mut self.body {
            Body::File(output) => output.write_vectored(pieces),
            Body::Object { write, .. } => calling(|py| {
                let len = pieces.iter().map(|piece| piece.len()).sum();
                let join = |mut room: &mut [u8]| Ok(room.write_vectored(pieces).map(drop)?);
                write.call1(py, (PyBytes::new_with(py, len, join)?,)).map(|_| len)
            }),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match &mut self.body {
            Body::File(output) => output.flush(),
            Body::Object { flush, .. } => calling(|py| flush.call0(py).map(drop)),
        }
    }
}
