//! From the libraries' errors to the exceptions of `sivcrypt._errors`.

use std::fmt::Display;
use std::io;

use pyo3::prelude::*;
use sivcrypt_archive::Fault;
use sivcrypt_format::{CredentialError, Error, ErrorKind};

pub struct Failure {
    status: u8,
    message: String,
    /// What a file object or a callback raised, or what the system said.
    cause: Option<PyErr>,
}

/// The command's exit status.
pub fn status(kind: ErrorKind) -> u8 {
    match kind {
        ErrorKind::Usage => 2,
        ErrorKind::NoMatch => 3,
        ErrorKind::Damaged => 4,
        ErrorKind::Limit => 5,
        ErrorKind::Incomplete => 6,
        _ => 1,
    }
}

impl Failure {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { status: status(kind), message: message.to_string(), cause: None }
    }

    fn caused_by(self, error: &io::Error) -> Self {
        let raised = error.get_ref().and_then(|inner| inner.downcast_ref::<PyErr>());
        let cause = match (raised, error.raw_os_error()) {
            (Some(raised), _) => Some(Python::attach(|py| raised.clone_ref(py))),
            (_, Some(code)) => Some(io::Error::from_raw_os_error(code).into()),
            _ => None,
        };
        Self { cause, ..self }
    }

    fn of_kind(self, kind: io::ErrorKind) -> Self {
        Self { cause: Some(io::Error::from(kind).into()), ..self }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let failure = Self::new(error.kind(), &error);
        match &error {
            Error::Read(cause) | Error::Write(cause) | Error::Plugin { cause, .. } => {
                failure.caused_by(cause)
            }
            Error::UntrustedGenerator => {
                Self::new(error.kind(), format!("{error}; give seed_file or trust_rng=True"))
            }
            Error::PluginNeedsTrust => {
                Self::new(error.kind(), format!("{error}; give trust_rng=True"))
            }
            _ => failure,
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Error>() {
            Ok(ours) => ours.into(),
            Err(error) => Self::new(ErrorKind::Io, &error).caused_by(&error),
        }
    }
}

impl From<CredentialError> for Failure {
    fn from(error: CredentialError) -> Self {
        Self::new(ErrorKind::Credential, error)
    }
}

impl From<sivcrypt_fs::Error> for Failure {
    fn from(error: sivcrypt_fs::Error) -> Self {
        use sivcrypt_fs::Error::{Exists, Io, Stranded, SyncUnsupported};
        let with = |hint: &str| Self::new(ErrorKind::Io, format!("{error}{hint}"));
        match &error {
            Io { source, .. } => with("").caused_by(source),
            Exists => with("").of_kind(io::ErrorKind::AlreadyExists),
            SyncUnsupported(_) => with("; no_sync=True does without"),
            Stranded { kept_as, .. } => with(&format!("; the whole new file is {kept_as:?}")),
            _ => with(""),
        }
    }
}

impl From<sivcrypt_archive::Error> for Failure {
    fn from(error: sivcrypt_archive::Error) -> Self {
        use sivcrypt_archive::Error::{Archive, Exists, Io};
        let failure = Self::new(error.kind(), &error);
        match error {
            Archive { fault: Fault::Container(cause), .. } => cause.into(),
            Io { source, .. } => failure.caused_by(&source),
            Exists(_) => failure.of_kind(io::ErrorKind::AlreadyExists),
            _ => failure,
        }
    }
}

impl From<Failure> for PyErr {
    fn from(Failure { status, message, cause }: Failure) -> Self {
        Python::attach(|py| {
            let arguments = (status, message, cause.map(|cause| cause.into_value(py)));
            let made = errors(py).and_then(|module| module.call_method1("exception", arguments));
            made.map_or_else(|error| error, PyErr::from_value)
        })
    }
}

fn errors(py: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    py.import("sivcrypt._errors")
}

/// It fails if warnings are set to be errors.
pub fn warn(message: impl Display) -> PyResult<()> {
    Python::attach(|py| errors(py)?.call_method1("warn", (message.to_string(),)).map(drop))
}

pub trait About<T> {
    /// Raises the error, with the name of what it is about.
    fn about(self, name: impl Display) -> PyResult<T>;
}

impl<T, E: Into<Failure>> About<T> for Result<T, E> {
    fn about(self, name: impl Display) -> PyResult<T> {
        self.map_err(|error| {
            let failure = error.into();
            Failure { message: format!("{name}: {}", failure.message), ..failure }.into()
        })
    }
}

/// Names the output if that is what failed, and else the input.
pub fn in_transfer<T>(result: Result<T, Error>, input: &str, output: &str) -> PyResult<T> {
    let name = if matches!(result, Err(Error::Write(_))) { output } else { input };
    result.about(name)
}

/// Calls into Python from an adapter. No exception counts as a reason to try again.
pub fn calling<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> io::Result<T> {
    Python::attach(call).map_err(io::Error::other)
}
