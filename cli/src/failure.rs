//! Exit codes, and the one place where errors get their code and their hint.

use std::fmt::Display;
use std::io;

use sivcrypt_format::{CredentialError, CredentialKind, Error, Foreign};

/// The exit codes. They are kept for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done = 0,
    Io = 1,
    Usage = 2,
    NoMatch = 3,
    Damaged = 4,
    Limit = 5,
}

/// Outside text in a message has been escaped. An empty message ends the run quietly.
#[derive(Clone, Debug)]
pub struct Failure {
    pub status: Status,
    pub message: String,
    pub hint: Option<String>,
}

impl Failure {
    pub fn new(status: Status, message: impl Display) -> Self {
        Self { status, message: message.to_string(), hint: None }
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(Status::Usage, message)
    }

    pub fn io(message: impl Display) -> Self {
        Self::new(Status::Io, message)
    }

    /// "cannot ACTION: CAUSE", or nothing if the reader of a pipe has gone.
    pub fn cannot(action: &str, cause: &io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::io(""),
            _ => Self::io(format!("cannot {action}: {cause}")),
        }
    }

    pub fn hint(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }

    /// Names the file that the failure is about.
    pub fn about(self, name: impl Display) -> Self {
        if self.message.is_empty() {
            self
        } else {
            Self { message: format!("{name}: {}", self.message), ..self }
        }
    }

    /// Names the output if that is what failed, and else the input.
    pub fn in_transfer(error: Error, input: impl Display, output: impl Display) -> Self {
        match error {
            Error::Write(_) => Self::from(error).about(output),
            _ => Self::from(error).about(input),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

/// So that a failure of ours can pass through the library inside an `io::Error`.
impl std::error::Error for Failure {}

/// Turns an I/O error into a failure that names the file and what was tried.
pub trait Attempt<T> {
    fn or_cannot(self, action: &str, name: impl Display) -> Result<T, Failure>;
}

impl<T> Attempt<T> for io::Result<T> {
    fn or_cannot(self, action: &str, name: impl Display) -> Result<T, Failure> {
        self.map_err(|cause| Failure::cannot(action, &cause).about(name))
    }
}

impl From<CredentialError> for Failure {
    fn from(error: CredentialError) -> Self {
        let hint = match error {
            CredentialError::OtherKind(CredentialKind::Key) => {
                "a key goes with -k/--key-file or --key-env"
            }
            CredentialError::OtherKind(CredentialKind::Seed) => "a seed goes with --seed-file",
            CredentialError::OtherKind(CredentialKind::Identity) => {
                "an identity goes with -i/--identity; to encrypt, `sivcrypt pubkey FILE` gives its recipient for -r"
            }
            CredentialError::OtherKind(CredentialKind::Recipient) => {
                "a recipient goes with -r/--recipient or -R/--recipients-file, and only encrypts"
            }
            CredentialError::Unrecognized(_) => {
                "a passphrase goes with --passphrase-file; `sivcrypt keygen` makes the other kinds"
            }
            CredentialError::AllBytesEqual => {
                "make a new one with `sivcrypt keygen`, on a machine with a working generator"
            }
            CredentialError::Several => "give each in a file of its own",
            _ => return Self::io(error),
        };
        Self::io(error).hint(hint)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match &error {
            Error::Credential(cause) => (*cause).into(),
            Error::Write(cause) => Self::cannot("write", cause),
            Error::Read(cause) | Error::Prompt(cause) => {
                let ours = cause.get_ref().and_then(|inner| inner.downcast_ref::<Self>());
                ours.cloned().unwrap_or_else(|| Self::io(&error))
            }
            _ => Self {
                status: status_of(&error),
                message: error.to_string(),
                hint: hint_for(&error),
            },
        }
    }
}

fn status_of(error: &Error) -> Status {
    use Error::*;
    match error {
        NoLocks
        | SecondPassphrase
        | ContextTooLong
        | InvalidKdfCost
        | UntrustedGenerator
        | DeterministicNeedsKeys
        | NotSeekable => Status::Usage,
        NoMatch | ContextMissing | ContextUnexpected => Status::NoMatch,
        NotSivcrypt(_)
        | Armor(_)
        | DamagedHeader
        | TruncatedHeader
        | DamagedSegment { .. }
        | BadEnd { .. }
        | Truncated => Status::Damaged,
        NewerVersion(_) | NewerFeature | KdfTooCostly(_) | TooManySlots | OutOfMemory { .. } => {
            Status::Limit
        }
        _ => Status::Io,
    }
}

fn hint_for(error: &Error) -> Option<String> {
    let hint = match error {
        Error::InputChanged => "try again when nothing is writing to it, or work from a snapshot",
        Error::StuckGenerator => "make keys on another machine, and copy them here",
        Error::SecondPassphrase => {
            "to change the passphrase, leave out --add and name every lock that should stay"
        }
        Error::UntrustedGenerator => {
            "on an ordinary computer, add --trust-rng; for a device, run `sivcrypt keygen --seed -o seed` \
             on a good machine, move that file to the device, and add --seed-file seed"
        }
        Error::NoMatch => "`sivcrypt inspect` shows which kinds of credential the file takes",
        Error::ContextMissing => "give the same --context as when it was encrypted",
        Error::ContextUnexpected => "leave out --context",
        Error::NotSivcrypt(Foreign::Age) => "open it with `age --decrypt`",
        Error::NotSivcrypt(Foreign::Gpg) => "open it with `gpg --decrypt`",
        Error::NotSivcrypt(Foreign::OpenSsl) => "open it with `openssl enc -d`",
        Error::NotSivcrypt(Foreign::TextMode) => {
            "transfer the original again in binary mode, or encrypt with --armor"
        }
        Error::NotSivcrypt(Foreign::PowerShell) => {
            "go back to the original, and use -o instead of > or |, or --armor"
        }
        Error::DamagedSegment { .. } | Error::BadEnd { .. } | Error::Truncated => {
            "`sivcrypt decrypt --salvage` recovers every segment that still verifies"
        }
        Error::KdfTooCostly(cost) => {
            return Some(format!(
                "if you trust the file, add --max-kdf-memory {}M",
                cost.limit_needed().div_ceil(1 << 20)
            ));
        }
        _ => return None,
    };
    Some(hint.into())
}
