//! Exit codes, and the one place where errors get their code and their hint.

use std::fmt::Display;
use std::io;

use sivcrypt_format::{ArmorFault, CredentialError, CredentialKind, Error, ErrorKind, Foreign};

/// The exit codes. They are kept for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    Io = 1,
    Usage = 2,
    NoMatch = 3,
    Damaged = 4,
    Limit = 5,
    /// The output is kept and all of it is authentic, but something may be missing.
    Incomplete = 6,
}

/// From better to worse: by number, except that any failure is worse than an incomplete success.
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

/// Outside text in a message has been escaped. An empty message ends the run quietly.
/// It can pass through the library inside an `io::Error`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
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

    /// Drops the advice to try what has just been tried.
    pub fn after_salvage(self) -> Self {
        Self { hint: self.hint.filter(|hint| !hint.contains("--salvage")), ..self }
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

/// Turns an I/O error into a failure that names the file and what was tried.
pub trait OrCannot<T> {
    fn or_cannot(self, action: &str, name: impl Display) -> Result<T, Failure>;
}

impl<T> OrCannot<T> for io::Result<T> {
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
            CredentialError::OtherKind(CredentialKind::SigningKey) => {
                "it goes with --sign or -i; `sivcrypt pubkey FILE` gives its line for --signer or -R"
            }
            CredentialError::OtherKind(CredentialKind::Signer) => {
                "a public key goes with --signer or -R; --sign takes the private one"
            }
            CredentialError::NotEd25519 => "`sivcrypt keygen --signing` makes an Ed25519 key",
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

impl From<sivcrypt_fs::Error> for Failure {
    fn from(error: sivcrypt_fs::Error) -> Self {
        use sivcrypt_fs::Error::*;
        let hint = match &error {
            Io { action, source, .. } => return Self::cannot(action, source),
            NotASeed(cause) => return (*cause).into(),
            Stranded { kept_as, .. } => {
                let name = kept_as.display();
                return Self::io(&error)
                    .hint(format!("the whole new file is {name}, in the same folder: rename it"));
            }
            SyncUnsupported(_) => "this file system cannot sync; add --no-sync to do without",
            Exists => "add --force to replace it",
            OutputIsFolder => "name a file, or use --output-dir",
            InputIsFolder => "add --recursive to take the files in it, or use `sivcrypt pack`",
            SameFile(_) => "choose another output",
            SeedHasOtherLinks => "remove the other link",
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
                status: error.kind().into(),
                message: error.to_string(),
                hint: hint_for(&error),
            },
        }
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

fn hint_for(error: &Error) -> Option<String> {
    let hint = match error {
        Error::InputChanged => "try again when nothing is writing to it, or work from a snapshot",
        Error::StuckGenerator => "make keys on another machine, and copy them here",
        Error::OnlySystemGenerator => "make keys on another machine, or add --trust-rng",
        Error::NothingVaries => {
            "add --seed-file, set STATE_DIRECTORY to a folder that outlives a reboot, encrypt a file \
             and not a pipe, or add --trust-rng"
        }
        Error::StreamTooLong => "give it as a file",
        Error::SecondPassphrase => {
            "to change the passphrase, leave out --add and name every lock that should stay"
        }
        Error::UntrustedGenerator => {
            "on an ordinary computer, add --trust-rng; for a device, run `sivcrypt keygen --seed -o seed` \
             on a good machine, move that file to the device, and add --seed-file seed"
        }
        Error::PluginNeedsTrust => {
            "on an ordinary computer, add --trust-rng; a device should encrypt to an identity that is kept behind the plugin"
        }
        Error::HoldsMore => "`sivcrypt repair -o FILE` gives the first sivcrypt file alone",
        Error::MixedRecipients => "use recipients of one kind, or add --allow-mixed-recipients",
        Error::SalvageUnproven => {
            "run it without --signer to get what still verifies, whoever wrote it"
        }
        Error::LastSlot => "add another lock first, or in the same run",
        Error::NoMatch => "`sivcrypt inspect` shows which kinds of credential the file takes",
        Error::OtherSigner => "`sivcrypt inspect` shows who it claims to be signed by",
        Error::DamagedLog { .. } => {
            "`sivcrypt decrypt --salvage` recovers every record that still verifies"
        }
        Error::LogKeysAreFixed => {
            "make a new log: sivcrypt decrypt -k OLD -c FILE | sivcrypt encrypt --log -k NEW -o NEW_FILE"
        }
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
        Error::DamagedSegment { .. }
        | Error::BadEnd { .. }
        | Error::Truncated
        | Error::Armor(ArmorFault::BadBase64 | ArmorFault::MissingEnd) => {
            "`sivcrypt decrypt --salvage` recovers every segment that still verifies"
        }
        Error::DamagedHeader | Error::TruncatedHeader => {
            "`sivcrypt decrypt --salvage` may still open it, if your key's slot is whole"
        }
        Error::BeyondRepair(_) => {
            "`sivcrypt decrypt --salvage` recovers the rest; with a second copy, try `sivcrypt repair --from COPY`"
        }
        Error::NoRepairData => {
            "`sivcrypt verify` checks it with a key, and `sivcrypt repair --parity` adds some"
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
