use std::path::PathBuf;
use std::{fmt, io};

use sivcrypt_format::CredentialError;

/// Why an operation on a file failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused.
    #[error("cannot {action}: {source}")]
    #[non_exhaustive]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// The system's answer.
        source: io::Error,
    },
    /// A file could not be made durable.
    #[error("cannot sync: {0}")]
    Sync(#[source] io::Error),
    /// Nor could its name.
    #[error("cannot sync its folder: {0}")]
    SyncFolder(#[source] io::Error),
    /// The output's name is taken.
    #[error("the output already exists")]
    Exists,
    /// The output's name is that of a folder.
    #[error("the output is a folder")]
    OutputIsFolder,
    /// The input is a folder.
    #[error("it is a folder")]
    InputIsFolder,
    /// A link, a FIFO or a device is where only a regular file will do.
    #[error("it is not a regular file")]
    NotRegular,
    /// A folder below a root is a symbolic link.
    #[error("a folder on its path is a symbolic link, which is not followed")]
    LinkOnPath,
    /// The output would replace, or write into, a protected file.
    #[error("the output is the same file as {0}")]
    SameFile(Role),
    /// A file changed while its replacement was written, and was left alone.
    #[error("another program changed the file meanwhile")]
    Changed,
    /// The file system removed the old file, and then refused its name to the new one.
    #[error("the file system removed the old file, and then refused to rename the new: {source}")]
    #[non_exhaustive]
    Stranded {
        /// The complete new file's name, in the same folder.
        kept_as: PathBuf,
        /// The system's answer.
        source: io::Error,
    },
    /// A log is locked by its writer.
    #[error("another program is writing to this log")]
    OtherWriter,
    /// A file is no log, or its end cannot be read.
    #[error("cannot append: {0}")]
    CannotAppend(#[source] sivcrypt_format::Error),
    /// The seed file holds no seed.
    #[error(transparent)]
    NotASeed(CredentialError),
    /// The seed file has two names.
    #[error("it has a second hard link, which would keep the used seed")]
    SeedHasOtherLinks,
}

/// Why a file is protected from being an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It holds a key, a passphrase, recipients or a seed.
    Credential,
    /// It is being read.
    Input,
    /// It has just been written, under this name or another.
    Output,
}

/// Something about a file that its file system would not store. The contents are whole.
#[derive(Debug, thiserror::Error)]
#[error("cannot keep {what}: {source}")]
pub struct NotKept {
    pub(crate) what: &'static str,
    pub(crate) source: io::Error,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Credential => "a credential or seed file",
            Self::Input => "an input",
            Self::Output => "another input's output",
        })
    }
}

impl Error {
    /// The kind of the system's answer, if that is the cause.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        match self {
            Self::Io { source, .. } | Self::Sync(source) | Self::SyncFolder(source) => {
                Some(source.kind())
            }
            _ => None,
        }
    }

    /// Whether doing without syncs would get past it.
    pub fn is_sync(&self) -> bool {
        matches!(self, Self::Sync(_) | Self::SyncFolder(_))
    }

    /// Names the whole task in place of the step that failed.
    pub(crate) fn during(self, action: &'static str) -> Self {
        if let Self::Io { source, .. } = self { Self::Io { action, source } } else { self }
    }
}

/// For `map_err`.
pub(crate) fn cannot(action: &'static str) -> impl Fn(io::Error) -> Error {
    move |source| Error::Io { action, source }
}

/// Whether space, memory or descriptors have run out, so that the next file would fare no better.
pub fn is_shortage(error: &io::Error) -> bool {
    use io::ErrorKind::{OutOfMemory, QuotaExceeded, StorageFull};
    #[cfg(unix)]
    if matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) {
        return true;
    }
    matches!(error.kind(), StorageFull | QuotaExceeded | OutOfMemory)
}
