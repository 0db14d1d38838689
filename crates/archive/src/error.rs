//! What ends a run, and what a run reports on its way.

use std::io;
use std::path::PathBuf;

use sivcrypt_format::{ErrorKind, RepairReport};

use crate::limits::Limit;

/// Why a run failed. Messages show names escaped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// One of the archives that were given is at fault.
    #[error("{fault}")]
    #[non_exhaustive]
    Archive {
        /// Its place among them, from 0.
        number: usize,
        /// What is wrong with it.
        fault: Fault,
    },
    /// The new archive could not be written.
    #[error(transparent)]
    Output(sivcrypt_format::Error),
    /// The new archive would be too large.
    #[error(transparent)]
    Limit(#[from] Limit),
    /// A file or folder could not be used.
    #[error("{path:?}: cannot {action}: {source}")]
    #[non_exhaustive]
    Io {
        /// Which one.
        path: PathBuf,
        /// What was tried.
        action: &'static str,
        /// The system's answer.
        source: io::Error,
    },
    /// The same, as the file-system layer says it.
    #[error("{0:?}: {1}")]
    File(PathBuf, #[source] sivcrypt_fs::Error),
    /// Two of the paths to pack would get one name, or one would lie behind the other's link.
    #[error("{0:?}: two of the paths to pack clash over this name")]
    Clash(PathBuf),
    /// No path gave anything to pack, and this is why the first did not.
    #[error("{0:?}: {1}, so there is nothing to pack")]
    NothingToPack(PathBuf, Problem),
    /// What was selected is not one regular file.
    #[error("what is selected must be one regular file")]
    NotOneFile,
    /// A snapshot's state is damaged, or is something else.
    #[error("not a sivcrypt snapshot state, or a damaged one")]
    BadSnapshot,
    /// Unpacking would replace this.
    #[error("{0:?}: already exists")]
    Exists(PathBuf),
    /// Unpacking would have to remove a folder that is not empty, or to go through a link or file.
    #[error("{0:?}: is in the way, and is not something that unpacking replaces")]
    InTheWay(PathBuf),
    /// A pattern selects no entry.
    #[error("nothing in the archive matches {0:?}")]
    NoMatch(PathBuf),
    /// A pattern would not do what its writer meant.
    #[error("{}{pattern:?}: {why}", describe_line(line))]
    #[non_exhaustive]
    Pattern {
        /// The pattern as it was given.
        pattern: PathBuf,
        /// The file that it came from, and its line there.
        line: Option<(PathBuf, usize)>,
        /// What is wrong with it.
        why: Misreading,
    },
}

fn describe_line(line: &Option<(PathBuf, usize)>) -> String {
    line.as_ref().map(|(file, number)| format!("{file:?}, line {number}: ")).unwrap_or_default()
}

/// Why a pattern is refused. Each message names the cure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Misreading {
    /// It starts like a rule of borg or rsync.
    #[error("`{0}` is another tool's prefix; write a plain shell pattern, or put \\ before it")]
    Prefix(&'static str),
    /// It starts with a variable, or with another user's home.
    #[error("only ~/ and $HOME/ are expanded; write the folder out, or put \\ before it")]
    Variable,
    /// It starts with `~/`, and the user has no home.
    #[error("the home folder is unknown; set HOME, or write the folder out")]
    NoHome,
    /// A comment seems to follow it.
    #[error("a comment needs a line of its own; write \\# if it is part of a name")]
    Comment,
    /// It has a group such as `@(a|b)`.
    #[error("alternatives are written {{a,b}}")]
    Group,
    /// It has a class such as `[[:word:]]`.
    #[error("it has a named class that POSIX does not, or one that is not closed")]
    UnknownClass,
    /// Its line is not UTF-8.
    #[error("the line is not UTF-8; save the file as UTF-8, and write other bytes as \\xNN")]
    Encoding,
    /// It matches nothing, but would if it started at a path to pack.
    #[error(
        "it matches nothing, since it must match from the start of the whole name, but rsync would \
         start it at a PATH; put that PATH before it, or remove it"
    )]
    RootedAtPath,
    /// It is too long, or its braces make too much of it.
    #[error("a pattern is limited to 4 KiB and 256 alternatives, and all to 2 million letters")]
    TooLarge,
}

/// What is wrong with an archive.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The container cannot be read.
    #[error(transparent)]
    Container(#[from] sivcrypt_format::Error),
    /// The container has no index.
    #[error("this file is not an archive: it has no index")]
    NotAnArchive,
    /// The index has a version that this release does not know.
    #[error("this archive needs a newer sivcrypt")]
    Newer,
    /// The index or the tar breaks the format's rules.
    #[error("the archive is malformed: {0}")]
    Malformed(&'static str),
    /// A name is absolute, has `..` in it, or leads through a link or a file.
    #[error("the archive is malformed: the name {0:?} is unsafe")]
    UnsafeName(PathBuf),
    /// The index says something else than the tar.
    #[error("the archive is malformed: its index disagrees with its tar")]
    Disagreement,
    /// The archive is too large.
    #[error(transparent)]
    Limit(#[from] Limit),
    /// A patch does not give the file of this name.
    #[error("the patch of {0:?} is wrong: {1}")]
    BadPatch(PathBuf, &'static str),
    /// An archive before this increment was not given.
    #[error("this is increment {sequence}, and {} is missing", describe(*missing))]
    #[non_exhaustive]
    Gap {
        /// This archive's place in its chain.
        sequence: u64,
        /// The first place that is empty; 0 is the full archive's.
        missing: u64,
    },
    /// The same, for an archive that has a place, of this night.
    #[error("the archive that night {0} builds on is missing")]
    NoParent(u64),
    /// The archive does not continue the others.
    #[error("this archive does not belong to the same chain as the others")]
    Stranger,
}

/// A [`Reader`](sivcrypt_format::Reader) wraps its errors so.
impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Container(
            error.downcast().unwrap_or_else(|it| sivcrypt_format::Error::Read(it.into())),
        )
    }
}

fn describe(sequence: u64) -> String {
    if sequence == 0 { "the full archive".into() } else { format!("increment {sequence}") }
}

impl Error {
    /// The class of the error, from which the command takes its exit status.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Archive { fault, .. } => fault.kind(),
            Self::Output(error) => error.kind(),
            Self::Limit(_) | Self::Pattern { why: Misreading::TooLarge, .. } => ErrorKind::Limit,
            Self::Clash(_) | Self::NotOneFile | Self::Pattern { .. } => ErrorKind::Usage,
            Self::Io { .. }
            | Self::File(..)
            | Self::NothingToPack(..)
            | Self::BadSnapshot
            | Self::Exists(_)
            | Self::InTheWay(_)
            | Self::NoMatch(_) => ErrorKind::Io,
        }
    }

    /// A [`Writer`](sivcrypt_format::Writer) wraps its errors so.
    pub(crate) fn writing(error: io::Error) -> Self {
        Self::Output(error.downcast().unwrap_or_else(|it| sivcrypt_format::Error::Write(it.into())))
    }

    pub(crate) fn io(action: &'static str, path: impl Into<PathBuf>, source: io::Error) -> Self {
        Self::Io { path: path.into(), action, source }
    }
}

impl Fault {
    /// The class of the fault.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Container(error) => error.kind(),
            Self::Newer | Self::Limit(_) => ErrorKind::Limit,
            _ => ErrorKind::Damaged,
        }
    }

    pub(crate) fn of(self, number: usize) -> Error {
        Error::Archive { number, fault: self }
    }
}

/// Something that a run reports, and goes on after.
#[derive(Debug)]
pub enum Notice {
    /// It concerns one entry, which has this name in the archive.
    Entry(PathBuf, Problem),
    /// An entry of this name was stored or restored. These come only if they are asked for.
    Done(PathBuf),
    /// A pattern that is to leave names out, and that came from no list, has matched none.
    Unmatched(PathBuf),
    /// Salvage met damage in the archive at this place among those given.
    Damage(usize, Fault),
    /// Salvage has no index of that archive, so it cannot name the entries after the damage.
    IndexLost(usize),
    /// Repair data has mended all damage in what was read of that archive.
    Mended(usize, RepairReport),
}

/// What happened to an entry.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// Packing left out a socket, as every tar does. Nothing is missing for that.
    #[error("a socket, which is left out")]
    Socket,
    /// A path to pack matches a pattern, or all that it holds does.
    #[error("all of it is excluded")]
    Excluded,
    /// A path to pack leads to a folder only through a link.
    #[error("only a link to a folder")]
    LinkToFolder,
    /// Keeping to one file system has left out what it holds.
    #[error("a btrfs subvolume, which counts as another file system, so what it holds is left out")]
    Subvolume,
    /// Root did not restore this part of it, since anyone can have written the archive.
    #[error("{0} not restored, since anyone with the public key can have written the archive")]
    Untrusted(&'static str),
    /// The file was written to while it was packed.
    #[error("changed while it was being read")]
    Changed,
    /// It was listed, and then gone.
    #[error("vanished before it could be read")]
    Vanished,
    /// It could not be packed, or not all of it.
    #[error("cannot read: {0}")]
    Unreadable(io::Error),
    /// Packing could read only its start. Unpacking gave that, and zeros for the rest.
    #[error("could not be read to its end when it was packed; the rest is zeros")]
    Partial,
    /// Packing could read only the start of its newest version, so unpacking gave an earlier one.
    #[error("could not be read to its end when it was last packed; an earlier version is restored")]
    Outdated,
    /// It could not be unpacked.
    #[error("not restored: {0}")]
    NotRestored(io::Error),
    /// It was unpacked without its owner, mode, time or an extended attribute.
    #[error("cannot restore its {0}: {1}")]
    Metadata(&'static str, io::Error),
    /// Damage touched it.
    #[error("lost to damage")]
    Lost,
    /// Its newest version is lost, so salvage gave that of this night.
    #[error("its newest version is lost; it is restored as of night {0}")]
    Older(u64),
    /// A file system was mounted here in an earlier run.
    #[error("nothing is mounted here now, so what the chain holds of it stays")]
    Unmounted,
    /// A path to pack held files in the last run.
    #[error("it held files in the last run, and is now empty or not named")]
    Emptied,
    /// The night has a mark on it. The last night of the chain that has none is given too.
    #[error("{mark}{}", clean.map(|it| format!("; night {it} is the last without this mark")).unwrap_or_default())]
    #[allow(missing_docs)]
    Marked { mark: Mark, clean: Option<u64> },
}

/// What an index says of a name that its night may not hold as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Mark {
    /// It was written to while it was read.
    #[error("changed while it was packed")]
    Changed,
    /// The night has what the one before had of it, if anything.
    #[error("could not be read when it was packed")]
    Unreadable,
    /// A path that held files the night before.
    #[error("was empty, or not named, when it was packed")]
    Emptied,
}
