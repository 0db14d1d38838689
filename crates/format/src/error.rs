use std::ops::Range;
use std::sync::Arc;
use std::{fmt, io};

use crate::{CredentialError, KdfCost, MAX_CONTEXT};

/// Why an operation failed. No variant holds a secret.
///
/// [`Reader`](crate::Reader) and [`Writer`](crate::Writer) wrap these in [`io::Error`], from which
/// [`io::Error::downcast`] gets them back.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The input could not be read.
    Read(Arc<io::Error>),
    /// The output could not be written.
    Write(Arc<io::Error>),
    /// The input grew, shrank or changed while it was read.
    InputChanged,
    /// Memory could not be had.
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the request.
        bytes: u64,
    },
    /// The operating system's random generator failed.
    Entropy(Arc<io::Error>),
    /// The random generator's output is visibly not random.
    StuckGenerator,
    /// A credential cannot be used.
    Credential(CredentialError),
    /// The callback of [`Decryptor::ask_passphrase`](crate::Decryptor::ask_passphrase) failed.
    Prompt(Arc<io::Error>),

    /// No key, passphrase or recipient was given.
    NoLocks,
    /// A file would get more than 255 slots.
    TooManySlots,
    /// A file would get a second passphrase.
    SecondPassphrase,
    /// The context is longer than [`MAX_CONTEXT`].
    ContextTooLong,
    /// Argon2 needs at least one pass, one lane, and 8 KiB for each lane.
    InvalidKdfCost,
    /// There are only recipients, and neither a seed nor trust in the random generator.
    UntrustedGenerator,
    /// Deterministic mode was given a passphrase or a recipient.
    DeterministicNeedsKeys,
    /// The operation needs an input that can be read at any position.
    NotSeekable,

    /// No credential opens a slot, or the context is wrong.
    NoMatch,
    /// The file was made with a context, and none was given.
    ContextMissing,
    /// The file was made without a context, and one was given.
    ContextUnexpected,

    /// The input is something else.
    NotSivcrypt(Foreign),
    /// The text around a container is broken.
    Armor(ArmorFault),
    /// The header fails its checksum or breaks the format's rules.
    DamagedHeader,
    /// The file ends inside its header, or a length in the header is damaged.
    TruncatedHeader,
    /// A segment before the last fails to verify.
    #[non_exhaustive]
    DamagedSegment {
        /// The plaintext bytes that it holds.
        plaintext: Range<u64>,
        /// Where it lies in the binary container.
        stored: Range<u64>,
    },
    /// The last segment fails to verify: the file was cut short, added to, or damaged there.
    #[non_exhaustive]
    BadEnd {
        /// The plaintext bytes that it would hold.
        plaintext: Range<u64>,
    },
    /// The payload ends where none can.
    Truncated,

    /// The header has a version that this release does not know.
    NewerVersion(u8),
    /// The header has a suite or a flag that this release does not know.
    NewerFeature,
    /// The passphrase slot asks for more work than the limit allows.
    KdfTooCostly(KdfCost),
}

/// What an input that is no container seems to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Foreign {
    /// No bytes at all.
    Empty,
    /// A file of the age tool.
    Age,
    /// An OpenPGP message.
    Gpg,
    /// The output of `openssl enc`.
    OpenSsl,
    /// A container whose line ends or top bits were changed.
    TextMode,
    /// A container that was re-encoded as text.
    PowerShell,
    /// None of these, and no armor begins in the first MiB.
    Unknown,
}

/// What is wrong with an armored file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArmorFault {
    /// The end line is missing or incomplete.
    MissingEnd,
    /// A character, or the padding, is not valid base64.
    BadBase64,
    /// Another armored block follows.
    SecondBlock,
    /// Over 1 MiB of text follows the block, or of blank space lies inside it.
    TooMuchText,
}

impl Error {
    /// Our own readers pass their errors up inside `io::Error`.
    pub(crate) fn reading(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::Read(Arc::new(error)))
    }

    pub(crate) fn writing(error: io::Error) -> Self {
        Self::Write(Arc::new(error))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let span = |range: &Range<u64>| format!("{}-{}", range.start, range.end.saturating_sub(1));
        match self {
            Self::Read(error) => write!(f, "cannot read: {error}"),
            Self::Write(error) => write!(f, "cannot write: {error}"),
            Self::InputChanged => f.write_str("the input changed while it was being read"),
            Self::OutOfMemory { bytes } => write!(f, "out of memory: cannot allocate {} KiB", bytes.div_ceil(1024)),
            Self::Entropy(error) => write!(f, "the random generator failed: {error}"),
            Self::StuckGenerator => f.write_str("the random generator is stuck: its output repeats"),
            Self::Credential(error) => error.fmt(f),
            Self::Prompt(error) => error.fmt(f),
            Self::NoLocks => f.write_str("no key, passphrase or recipient was given"),
            Self::TooManySlots => f.write_str("a file holds at most 255 keys, recipients and passphrases"),
            Self::SecondPassphrase => f.write_str("a file holds at most one passphrase"),
            Self::ContextTooLong => write!(f, "the context is longer than {MAX_CONTEXT} bytes"),
            Self::InvalidKdfCost => f.write_str("Argon2 needs at least 1 pass, and 8 KiB of memory for each lane"),
            Self::UntrustedGenerator => f.write_str("with only recipients, secrecy would rest on this machine's random generator alone"),
            Self::DeterministicNeedsKeys => f.write_str("deterministic mode takes keys only, no passphrase or recipient"),
            Self::NotSeekable => f.write_str("this needs a seekable file, not a pipe or armored text"),
            Self::NoMatch => f.write_str("wrong key, passphrase, identity or context: no slot of this file opens"),
            Self::ContextMissing => f.write_str("this file was encrypted with a context, and none was given"),
            Self::ContextUnexpected => f.write_str("this file was encrypted without a context, and one was given"),
            Self::NotSivcrypt(foreign) => f.write_str(match foreign {
                Foreign::Empty => "not a sivcrypt file: it is empty",
                Foreign::Age => "not a sivcrypt file: it looks like an age file",
                Foreign::Gpg => "not a sivcrypt file: it looks like a gpg (OpenPGP) file",
                Foreign::OpenSsl => "not a sivcrypt file: it looks like an openssl enc file",
                Foreign::TextMode => "this sivcrypt file was mangled by a text-mode transfer, which changed its line ends or top bits",
                Foreign::PowerShell => "this sivcrypt file was mangled by PowerShell or another program that re-encoded it as text",
                Foreign::Unknown => "not a sivcrypt file: no header, and no armor line within the limit of 1 MiB",
            }),
            Self::Armor(fault) => f.write_str(match fault {
                ArmorFault::MissingEnd => "the armor's end line is missing: the text is truncated",
                ArmorFault::BadBase64 => "the armor is damaged: it holds bad base64",
                ArmorFault::SecondBlock => "a second armored block follows the first",
                ArmorFault::TooMuchText => "the armor has blank space or trailing text past the limit of 1 MiB",
            }),
            Self::DamagedHeader => f.write_str("the header is damaged"),
            Self::TruncatedHeader => f.write_str("the file is truncated inside its header, or the header is damaged"),
            Self::DamagedSegment { plaintext, stored } => write!(f, "damaged segment: plaintext bytes {} (stored at bytes {}) fail to verify", span(plaintext), span(stored)),
            Self::BadEnd { plaintext } => {
                f.write_str("the file is truncated, has bytes appended, or is damaged at its end: the last segment ")?;
                if plaintext.is_empty() {
                    write!(f, "(after {} plaintext bytes) fails to verify", plaintext.start)
                } else {
                    write!(f, "(plaintext bytes {}) fails to verify", span(plaintext))
                }
            }
            Self::Truncated => f.write_str("the file is truncated: its last segment is missing"),
            Self::NewerVersion(version) => write!(f, "this file has format version {version}, and needs a newer sivcrypt"),
            Self::NewerFeature => f.write_str("this file uses an unknown cipher or flag, and needs a newer sivcrypt"),
            Self::KdfTooCostly(cost) => write!(f, "the passphrase slot asks Argon2 for {} KiB of memory and {} passes, which is past the limit", cost.memory_kib(), cost.passes()),
        }
    }
}

impl std::error::Error for Error {}

impl From<CredentialError> for Error {
    fn from(error: CredentialError) -> Self {
        Self::Credential(error)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match &error {
            Error::Read(cause) | Error::Write(cause) => cause.kind(),
            Error::OutOfMemory { .. } => io::ErrorKind::OutOfMemory,
            Error::NotSeekable => io::ErrorKind::NotSeekable,
            _ => io::ErrorKind::InvalidData,
        };
        Self::new(kind, error)
    }
}
