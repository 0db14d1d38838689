//! The one place where errors get their status.

use std::fmt::Display;
use std::io;
use std::sync::Arc;

use sivcrypt_archive::Fault;
use sivcrypt_format::{CredentialError, Error, ErrorKind};

use crate::escape::escape;
use crate::remedy::Remedy;

/// The command's exit statuses. They are ordered from better to worse: by number, except that any
/// failure is worse than an incomplete success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// All is done and, for files, on stable storage.
    Done = 0,
    /// An input, an output or a credential could not be read or written.
    Io = 1,
    /// The options do not go together.
    Usage = 2,
    /// No credential, or the context or the signer, fits.
    NoMatch = 3,
    /// The input is damaged, or is no container.
    Damaged = 4,
    /// Memory ran out, a limit was met, or the file needs a newer release.
    Limit = 5,
    /// The output is kept and all of it is authentic, but something may be missing.
    Incomplete = 6,
}

impl Ord for Status {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        let rank =
            |status: &Self| (!matches!(status, Self::Done | Self::Incomplete), *status as u8);
        rank(self).cmp(&rank(other))
    }
}

impl PartialOrd for Status {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl From<ErrorKind> for Status {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Usage => Self::Usage,
            ErrorKind::NoMatch => Self::NoMatch,
            ErrorKind::Damaged => Self::Damaged,
            ErrorKind::Limit => Self::Limit,
            ErrorKind::Incomplete => Self::Incomplete,
            _ => Self::Io,
        }
    }
}

/// Why a verb failed. It can pass through a reader or a writer inside an [`io::Error`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// Its class.
    pub status: Status,
    /// It holds no secret, and outside text in it has been escaped.
    pub message: String,
    /// What would help.
    pub remedy: Option<Remedy>,
    /// What the system, or the caller's own reader or writer, said.
    #[source]
    pub cause: Option<Arc<io::Error>>,
}

impl Failure {
    /// One with no remedy and no cause.
    pub fn new(status: Status, message: impl Display) -> Self {
        Self { status, message: message.to_string(), remedy: None, cause: None }
    }

    pub(crate) fn cannot(action: &str, cause: io::Error) -> Self {
        Self::caused_by(format!("cannot {action}: {cause}"), cause.into())
    }

    /// Names what the failure is about.
    #[must_use]
    pub fn about(self, name: impl Display) -> Self {
        Self { message: format!("{name}: {}", self.message), ..self }
    }

    /// Options that do not go together.
    pub fn usage(message: impl Display) -> Self {
        Self::new(Status::Usage, message)
    }

    /// Something that could not be read or written.
    pub fn io(message: impl Display) -> Self {
        Self::new(Status::Io, message)
    }

    /// Adds advice in the caller's own words.
    #[must_use]
    pub fn hint(self, words: &'static str) -> Self {
        self.remedy(Remedy::Other(words))
    }

    pub(crate) fn remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    /// Puts a remedy that fits the verb in the place of the general one.
    pub(crate) fn instead_of(self, general: &Remedy, remedy: Remedy) -> Self {
        if self.remedy.as_ref() == Some(general) { self.remedy(remedy) } else { self }
    }

    /// Names the output if that is what failed, and else the input.
    pub fn in_transfer(error: Error, input: impl Display, output: impl Display) -> Self {
        match error {
            Error::Write(_) => Self::from(error).about(output),
            _ => Self::from(error).about(input),
        }
    }

    fn caused_by(message: impl Display, cause: Arc<io::Error>) -> Self {
        let inner = cause.get_ref();
        if let Some(ours) = inner.and_then(|inner| inner.downcast_ref::<Self>()) {
            return ours.clone();
        }
        let is_sync =
            inner.and_then(|inner| inner.downcast_ref()).is_some_and(sivcrypt_fs::Error::is_sync);
        let status =
            if cause.kind() == io::ErrorKind::OutOfMemory { Status::Limit } else { Status::Io };
        Self {
            remedy: is_sync.then_some(Remedy::NoSync),
            cause: Some(cause),
            ..Self::new(status, message)
        }
    }

    /// `names` are those of the archives that were given.
    pub(crate) fn of_archives(error: sivcrypt_archive::Error, names: &[String]) -> Self {
        use sivcrypt_archive::Error::*;
        let status = Status::from(error.kind());
        let about =
            |path, message, remedy| Self::new(status, message).remedy(remedy).about(escape(path));
        match error {
            Archive { number, fault, .. } => Self::from(fault).about(&names[number]),
            Output(error) => error.into(),
            Io { path, action, source, .. } => Self::cannot(action, source).about(escape(path)),
            File(path, error) => Self::from(error).about(escape(path)),
            Exists(path) => {
                Self { cause: exists(), ..about(path, "already exists", Remedy::Force) }
            }
            InTheWay(path) => about(
                path,
                "is in the way: a folder that is not empty, or no folder where one is needed",
                Remedy::MoveAway,
            ),
            Clash(path) => about(path, "two of the paths clash over this name", Remedy::AvoidClash),
            NoMatch(pattern) => {
                about(pattern, "nothing in the archive matches this", Remedy::ListNames)
            }
            NothingToPack(path, problem) => {
                let remedy = Remedy::of_entry(&problem, &path);
                Self { remedy, ..Self::io(format_args!("{problem}, so there is nothing to pack")) }
                    .about(escape(path))
            }
            Pattern { pattern, line, why, .. } => {
                let failure = Self::new(status, why).about(escape(pattern));
                line.into_iter().fold(failure, |it, (file, number)| {
                    it.about(format_args!("{}: line {number}", escape(file)))
                })
            }
            error => Self::new(status, error),
        }
    }
}

fn exists() -> Option<Arc<io::Error>> {
    Some(Arc::new(io::ErrorKind::AlreadyExists.into()))
}

/// Turns an error into a failure that names what it is about.
pub trait About<T> {
    /// Puts the name before the message.
    fn about(self, name: impl Display) -> Result<T, Failure>;
}

impl<T, E: Into<Failure>> About<T> for Result<T, E> {
    fn about(self, name: impl Display) -> Result<T, Failure> {
        self.map_err(|error| error.into().about(name))
    }
}

/// For `map_err`: "cannot ACTION: CAUSE".
pub fn cannot(action: &str) -> impl Fn(io::Error) -> Failure {
    move |cause| Failure::cannot(action, cause)
}

/// What a [`Reader`](sivcrypt_format::Reader) or a [`Writer`](sivcrypt_format::Writer) gives.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Error>() {
            Ok(ours) => ours.into(),
            Err(error) => Self::caused_by(error.to_string(), error.into()),
        }
    }
}

impl From<CredentialError> for Failure {
    fn from(error: CredentialError) -> Self {
        Error::Credential(error).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let remedy = Remedy::of_container(&error);
        match &error {
            Error::Read(cause)
            | Error::Write(cause)
            | Error::Prompt(cause)
            | Error::Spool(cause) => Self::caused_by(&error, cause.clone()),
            Error::Plugin { cause, .. } => {
                Self { remedy, ..Self::caused_by(&error, cause.clone()) }
            }
            _ => Self { remedy, ..Self::new(error.kind().into(), error) },
        }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        let remedy = match fault {
            Fault::Container(error) => return error.into(),
            Fault::NotAnArchive => Some(Remedy::PipeIntoTar),
            Fault::Gap { .. } => Some(Remedy::GiveWholeChain),
            Fault::Stranger => Some(Remedy::ShowHistory),
            Fault::BadPatch(..) => Some(Remedy::SalvageArchive),
            _ => None,
        };
        Self { remedy, ..Self::new(fault.kind().into(), fault) }
    }
}

impl From<sivcrypt_fs::Error> for Failure {
    fn from(error: sivcrypt_fs::Error) -> Self {
        use sivcrypt_fs::Error::*;
        let failure = Self::io(&error);
        failure.clone().remedy(match error {
            Io { action, source, .. } => return Self::cannot(action, source),
            NotASeed(cause) => return cause.into(),
            Exists => return Self { cause: exists(), ..failure.remedy(Remedy::Force) },
            Stranded { kept_as, .. } => Remedy::RenameStranded(kept_as),
            error if error.is_sync() => Remedy::NoSync,
            OutputIsFolder => Remedy::NameAFile,
            InputIsFolder => Remedy::TakeFolder,
            SameFile(_) => Remedy::ChooseAnotherOutput,
            SeedHasOtherLinks => Remedy::RemoveOtherLink,
            _ => return failure,
        })
    }
}
