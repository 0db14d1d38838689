use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::credential_error::CredentialError;
use super::gap::Gap;
use super::kdf_cost::KdfCost;
use super::limits::{
    MAX_ARMOR_TEXT, MAX_CONTEXT, MAX_HELD_STREAM, MAX_INDEX, MAX_LEVEL, MAX_PARITY, MAX_SLOTS,
};
use super::repair_report::RepairReport;

/// Why an operation failed. No variant holds a secret.
///
/// [`Reader`](crate::Reader) and [`Writer`](crate::Writer) wrap these in [`io::Error`], from which
/// [`io::Error::downcast`] gets them back.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input could not be read.
    #[error("cannot read: {0}")]
    Read(#[source] Arc<io::Error>),
    /// The output could not be written.
    #[error("cannot write: {0}")]
    Write(#[source] Arc<io::Error>),
    /// A temporary file, for what has to be read twice, could not be kept.
    #[error("cannot keep a temporary file: {0}")]
    Spool(#[source] Arc<io::Error>),
    /// The input grew, shrank or changed while it was read.
    #[error("the input changed while it was being read")]
    InputChanged,
    /// Memory could not be had.
    #[error("out of memory: cannot allocate {} KiB", bytes.div_ceil(1024))]
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the request.
        bytes: u64,
    },
    /// The operating system's random generator failed.
    #[error("the random generator failed: {0}")]
    Entropy(#[source] Arc<io::Error>),
    /// The random generator's output is visibly not random.
    #[error("the random generator is stuck: its output repeats")]
    StuckGenerator,
    /// Nothing on this machine is known to differ from run to run, so file keys could repeat.
    #[error(
        "this machine has nothing that is known to differ from run to run, so its files could share a key"
    )]
    NothingVaries,
    /// A new secret would rest on a generator that nothing checks.
    #[error("this machine has no CPU generator and no timer jitter, so its keys could repeat")]
    OnlySystemGenerator,
    /// A credential cannot be used.
    #[error("{0}")]
    Credential(#[from] CredentialError),
    /// The callback of [`Decryptor::prompt`](crate::Decryptor::prompt) failed.
    #[error("{0}")]
    Prompt(#[source] Arc<io::Error>),
    /// An age plugin could not be run, reported an error, or broke the protocol.
    #[error("{name}: {cause}")]
    #[non_exhaustive]
    Plugin {
        /// The program's name.
        name: String,
        /// What went wrong.
        #[source]
        cause: Arc<io::Error>,
    },

    /// No key, passphrase or recipient was given.
    #[error("no key, passphrase or recipient was given")]
    NoLocks,
    /// A file would get more than 255 slots.
    #[error("a file holds at most {MAX_SLOTS} keys, recipients and passphrases")]
    TooManySlots,
    /// A file would get a second passphrase.
    #[error("a file holds at most one passphrase")]
    SecondPassphrase,
    /// The context is longer than [`MAX_CONTEXT`].
    #[error("the context is longer than {MAX_CONTEXT} bytes")]
    ContextTooLong,
    /// Argon2 needs at least one pass, one lane, and 8 KiB for each lane.
    #[error("Argon2 needs at least 1 pass, and 8 KiB of memory for each lane")]
    InvalidKdfCost,
    /// There are only recipients, and neither a seed nor trust in the random generator.
    #[error("with only recipients, secrecy would rest on this machine's random generator alone")]
    UntrustedGenerator,
    /// There is a plugin among the locks, and no trust in the random generator.
    #[error(
        "a plugin draws on this machine's random generator, and one weak slot gives a file away"
    )]
    PluginNeedsTrust,
    /// A post-quantum recipient and one that is not would share a file.
    #[error("a classic recipient beside a post-quantum one forfeits quantum resistance")]
    MixedRecipients,
    /// Removing slots would leave none that is known to open the file.
    #[error("this would remove the last slot, and nothing would open the file")]
    LastSlot,
    /// Deterministic mode was given a passphrase or a recipient.
    #[error("deterministic mode takes keys only, no passphrase or recipient")]
    DeterministicNeedsKeys,
    /// Deterministic mode was asked to compress or pad. Compressors change between versions.
    #[error("deterministic mode neither compresses nor pads")]
    DeterministicFrames,
    /// Deterministic mode holds a stream in memory, and this one is too long for that.
    #[error("deterministic mode takes at most {} MiB from a pipe", MAX_HELD_STREAM >> 20)]
    StreamTooLong,
    /// An index was to be written to, or read from, a file without frames.
    #[error("only a file with frames has an index")]
    NoFrames,
    /// The level of compression is above [`MAX_LEVEL`].
    #[error("the highest level of compression is {MAX_LEVEL}")]
    InvalidLevel,
    /// The operation needs an input that can be read at any position.
    #[error("this needs a seekable file, not a pipe or armored text")]
    NotSeekable,
    /// A log was asked for with an option that it cannot have.
    #[error("a log takes no passphrase, armor, frames, repair data or deterministic mode")]
    NotForLogs,
    /// The keys of a log were to be changed.
    #[error("the keys of a log cannot be changed, since each run is tied to the bytes before it")]
    LogKeysAreFixed,
    /// A file to append to, or to follow, is something else.
    #[error("it is not a log, nor the torn start of one")]
    NotALog,

    /// No credential opens a slot, or the context is wrong.
    #[error("wrong key, passphrase, identity or context: no slot of this file opens")]
    NoMatch,
    /// The file was made with a context, and none was given.
    #[error("this file was encrypted with a context, and none was given")]
    ContextMissing,
    /// The file was made without a context, and one was given.
    #[error("this file was encrypted without a context, and one was given")]
    ContextUnexpected,
    /// A signature is required, and the file has none.
    #[error("this file is not signed")]
    Unsigned,
    /// The file's signer is none of those that are trusted.
    #[error("this file is signed by a key that is not among the signers given")]
    OtherSigner,

    /// The input is something else.
    #[error("{0}")]
    NotSivcrypt(Foreign),
    /// The text around a container is broken.
    #[error("{0}")]
    Armor(ArmorFault),
    /// The header fails its checksum or breaks the format's rules.
    #[error("the header is damaged")]
    DamagedHeader,
    /// The file ends inside its header, or a length in the header is damaged.
    #[error("the file is truncated inside its header, or the header is damaged")]
    TruncatedHeader,
    /// A segment before the last fails to verify.
    #[error(
        "damaged segment: plaintext bytes {} (stored at bytes {}) fail to verify",
        span(plaintext),
        span(stored)
    )]
    #[non_exhaustive]
    DamagedSegment {
        /// The plaintext bytes that it holds.
        plaintext: Range<u64>,
        /// Where it lies in the binary container.
        stored: Range<u64>,
    },
    /// The last segment fails to verify: the file was cut short, added to, or damaged there.
    #[error(
        "the file is truncated, has bytes appended, or is damaged at its end: the last segment ({}) fails to verify",
        last_span(plaintext)
    )]
    #[non_exhaustive]
    BadEnd {
        /// The plaintext bytes that it would hold.
        plaintext: Range<u64>,
    },
    /// A salvage has gone past bytes that fail to verify.
    #[error("damaged segment: plaintext bytes {} are lost", span(.0))]
    Lost(Range<u64>),
    /// The payload ends where none can.
    #[error("the file is truncated: its last segment is missing")]
    Truncated,
    /// An archive of a series lacks its last bytes.
    #[error("the file is cut short, or its last bytes are damaged")]
    NoEndMark,
    /// A signature does not fit the header or the payload.
    #[error("the signature is bad: the file is damaged or forged")]
    BadSignature,
    /// Signers were given, and a salvage could not verify the trailer.
    #[error(
        "the signature cannot be verified, since the file is damaged or forged, so nothing is released"
    )]
    SalvageUnproven,
    /// A log has been changed in a way that a power cut does not explain.
    #[error("the log is damaged at stored byte {offset}: {fault}")]
    #[non_exhaustive]
    DamagedLog {
        /// Where in the file that shows.
        offset: u64,
        /// What shows it.
        fault: LogFault,
    },
    /// Every record of a log was given, and verified, but some may be missing.
    #[error("the log is incomplete: records may be missing")]
    #[non_exhaustive]
    IncompleteLog {
        /// Where, in order.
        gaps: Arc<[Gap]>,
    },
    /// Salvage found the last segment, and bytes after it that are no part of the container.
    #[error("the container ends after {stored_len} bytes, and other bytes follow")]
    #[non_exhaustive]
    TrailingBytes {
        /// The length of the binary container.
        stored_len: u64,
    },
    /// The frames of a compressed or padded file cannot be read.
    #[error("{0}")]
    Frames(FrameFault),

    /// The damage is more than the repair data can mend.
    #[error("the damage is beyond repair: {}", .0.losses())]
    BeyondRepair(Box<RepairReport>),
    /// The container has no repair data to work with.
    #[error("this file has no repair data")]
    NoRepairData,
    /// The copy with this index, from 0, has no repair blocks of the same file.
    #[error("not a copy of the file to repair: it has no blocks with the same id and parity")]
    NotACopy(usize),
    /// Writing the file anew would lose other data that it holds.
    #[error("it also holds another sivcrypt file, or other data, which would be lost")]
    HoldsMore,
    /// More repair data was asked for than [`MAX_PARITY`].
    #[error("repair data is at most {MAX_PARITY}%")]
    InvalidParity,
    /// Repair data and armor do not go together.
    #[error("repair data goes only with binary files, not with armor")]
    ParityWithArmor,

    /// A compressed or padded file would get more than 2^27 frames.
    #[error("a compressed or padded file holds at most 128 TiB")]
    TooManyFrames,
    /// An archive's index is larger than [`MAX_INDEX`].
    #[error("the index is past the limit of {} GiB", MAX_INDEX >> 30)]
    IndexTooLarge,
    /// The header has a version that this release does not know.
    #[error("this file has format version {0}, and needs a newer sivcrypt")]
    NewerVersion(u8),
    /// The header has a suite or a flag that this release does not know.
    #[error("this file uses an unknown cipher or flag, and needs a newer sivcrypt")]
    NewerFeature,
    /// The passphrase slot asks for more work than the limit allows.
    #[error("the passphrase slot asks Argon2 for {} KiB of memory and {} passes, which is past the limit", .0.memory_kib(), .0.passes())]
    KdfTooCostly(KdfCost),
}

/// The class of an [`Error`]. The command's exit status comes from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The system failed: input, output, a prompt or the random generator. Status 1.
    Io,
    /// A credential cannot be used. Status 1.
    Credential,
    /// The settings do not go together. Status 2.
    Usage,
    /// The credentials or the context do not fit the file. Status 3.
    NoMatch,
    /// The input is damaged, or is no container. Status 4.
    Damaged,
    /// A limit was met, or the file needs a newer release. Status 5.
    Limit,
    /// All of the output is authentic, but something may be missing. Status 6.
    Incomplete,
}

/// What shows that a log is damaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LogFault {
    /// No run starts anywhere.
    #[error("it holds no run")]
    NoRun,
    /// A run was written after other bytes than those before it.
    #[error("the run there was written after other bytes than those before it")]
    WrongLink,
    /// A run was added to another log.
    #[error("the run there belongs to another log, or the log's first header is lost")]
    OtherLog,
    /// A run has a good record after a bad header.
    #[error("the header of the run there is damaged")]
    DamagedHeader,
    /// A run was written at another offset.
    #[error("the run there is out of place: runs or bytes were removed, added or moved")]
    MisplacedRun,
    /// A good record follows bad ones of its run.
    #[error("the records before that fail to verify")]
    RecordsAfterDamage,
    /// Checks that failed have cost a fixed multiple of the input.
    #[error("too much of it only looks like headers or records")]
    TooManyFailures,
}

/// What an input that is no container seems to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Foreign {
    /// No bytes at all.
    #[error("not a sivcrypt file: it is empty")]
    Empty,
    /// A file of the age tool.
    #[error("not a sivcrypt file: it looks like an age file")]
    Age,
    /// An OpenPGP message.
    #[error("not a sivcrypt file: it looks like a gpg (OpenPGP) file")]
    Gpg,
    /// The output of `openssl enc`.
    #[error("not a sivcrypt file: it looks like an openssl enc file")]
    OpenSsl,
    /// A container whose line ends or top bits were changed.
    #[error(
        "this sivcrypt file was mangled by a text-mode transfer, which changed its line ends or top bits"
    )]
    TextMode,
    /// A container that was re-encoded as text.
    #[error(
        "this sivcrypt file was mangled by PowerShell or another program that re-encoded it as text"
    )]
    PowerShell,
    /// Text with a zero in every other byte.
    #[error("it looks like UTF-16 without a byte-order mark: save it as UTF-8")]
    UnmarkedUtf16,
    /// None of these, and no armor begins in the first MiB.
    #[error("not a sivcrypt file: no header, and no armor line within the limit of {} MiB", MAX_ARMOR_TEXT >> 20)]
    Unknown,
}

/// What is wrong with an armored file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArmorFault {
    /// The end line is missing or incomplete.
    #[error("the armor's end line is missing: the text is truncated")]
    MissingEnd,
    /// A character, or the padding, is not valid base64.
    #[error("the armor is damaged: it holds bad base64")]
    BadBase64,
    /// Another armored block follows.
    #[error("a second armored block follows the first")]
    SecondBlock,
    /// Over 1 MiB of text follows the block, or of blank space lies inside it.
    #[error("the armor has blank space or trailing text past the limit of {} MiB", MAX_ARMOR_TEXT >> 20)]
    TooMuchText,
}

/// What is wrong with the frames of a compressed or padded file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FrameFault {
    /// A frame verifies, but its writer broke the format's rules.
    #[error("the file is malformed: a frame is invalid")]
    BadFrame,
    /// The seek table verifies, but is not that of the frames.
    #[error("the file is malformed: its seek table is missing, or does not fit its frames")]
    BadTable,
    /// A segment of a data frame fails to verify.
    #[error("a frame is damaged")]
    DamagedFrame,
    /// A segment after the data frames fails to verify.
    #[error("the file is truncated, or damaged in its index, padding or seek table")]
    DamagedTail,
    /// Salvage had to stop, since only the table can lead past damage.
    #[error("the seek table is lost, so no frame after damage is found")]
    NoTable,
}

impl Error {
    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Read(cause) | Self::Write(cause)
                if cause.kind() == io::ErrorKind::OutOfMemory =>
            {
                ErrorKind::Limit
            }
            Self::Read(_)
            | Self::Write(_)
            | Self::Spool(_)
            | Self::InputChanged
            | Self::Entropy(_)
            | Self::StuckGenerator
            | Self::NothingVaries
            | Self::OnlySystemGenerator
            | Self::Plugin { .. }
            | Self::NotALog
            | Self::HoldsMore
            | Self::Prompt(_) => ErrorKind::Io,
            Self::Credential(_) => ErrorKind::Credential,
            Self::NoLocks
            | Self::SecondPassphrase
            | Self::ContextTooLong
            | Self::InvalidKdfCost
            | Self::UntrustedGenerator
            | Self::PluginNeedsTrust
            | Self::MixedRecipients
            | Self::LastSlot
            | Self::DeterministicNeedsKeys
            | Self::DeterministicFrames
            | Self::NoFrames
            | Self::InvalidLevel
            | Self::NotACopy(_)
            | Self::InvalidParity
            | Self::ParityWithArmor
            | Self::NotForLogs
            | Self::LogKeysAreFixed
            | Self::NotSeekable => ErrorKind::Usage,
            Self::NoMatch
            | Self::ContextMissing
            | Self::ContextUnexpected
            | Self::Unsigned
            | Self::OtherSigner => ErrorKind::NoMatch,
            Self::IncompleteLog { .. } => ErrorKind::Incomplete,
            Self::NotSivcrypt(_)
            | Self::Armor(_)
            | Self::DamagedHeader
            | Self::TruncatedHeader
            | Self::DamagedSegment { .. }
            | Self::BadEnd { .. }
            | Self::Lost(_)
            | Self::Truncated
            | Self::NoEndMark
            | Self::BadSignature
            | Self::SalvageUnproven
            | Self::DamagedLog { .. }
            | Self::Frames(_)
            | Self::BeyondRepair(_)
            | Self::NoRepairData
            | Self::TrailingBytes { .. } => ErrorKind::Damaged,
            Self::NewerVersion(_)
            | Self::NewerFeature
            | Self::KdfTooCostly(_)
            | Self::TooManySlots
            | Self::TooManyFrames
            | Self::IndexTooLarge
            | Self::StreamTooLong
            | Self::OutOfMemory { .. } => ErrorKind::Limit,
        }
    }

    /// Our own readers pass their errors up inside `io::Error`.
    pub(crate) fn reading(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::Read(Arc::new(error)))
    }

    pub(crate) fn spooling(error: io::Error) -> Self {
        Self::Spool(Arc::new(error))
    }

    pub(crate) fn writing(error: io::Error) -> Self {
        Self::Write(Arc::new(error))
    }
}

fn span(range: &Range<u64>) -> String {
    format!("{}-{}", range.start, range.end.saturating_sub(1))
}

fn last_span(plaintext: &Range<u64>) -> String {
    if plaintext.is_empty() {
        format!("after {} plaintext bytes", plaintext.start)
    } else {
        format!("plaintext bytes {}", span(plaintext))
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match &error {
            Error::Read(cause) | Error::Write(cause) => match cause.kind() {
                // Our adapters stay failed, so a caller that tried again would do so for ever.
                io::ErrorKind::Interrupted => io::ErrorKind::Other,
                kind => kind,
            },
            Error::OutOfMemory { .. } => io::ErrorKind::OutOfMemory,
            Error::NotSeekable => io::ErrorKind::NotSeekable,
            _ => io::ErrorKind::InvalidData,
        };
        Self::new(kind, error)
    }
}
