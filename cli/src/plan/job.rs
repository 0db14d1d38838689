//! One input, and where its output goes.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use sivcrypt_fs::{FileId, FileInfo, FileKind, Location};
use sivcrypt_ops::{About, Failure, Target, cannot, escape};

use crate::stdio;

/// Of containers, without the dot.
pub const EXTENSION: &str = "siv";

#[derive(Clone, PartialEq)]
pub enum Origin {
    Stdin,
    File(Location),
    Command(Box<CommandLine>),
}

#[derive(Clone, PartialEq)]
pub struct CommandLine {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// Variables that hold our secrets, which the program does not get.
    pub withheld: Vec<OsString>,
    /// The exit statuses, beside 0, that count as success.
    pub accepted: Vec<u8>,
}

pub enum Destination {
    Stdout,
    File(Location),
}

pub struct Job {
    pub origin: Origin,
    /// Its place under an output folder, before the extension changes.
    pub relative: PathBuf,
    /// Known for regular files.
    pub size: Option<u64>,
    /// The file that is read; for a producer, our stdin, which it may read.
    pub id: Option<FileId>,
    /// Why this part of a tree could not be listed.
    pub unlisted: Option<Box<Failure>>,
}

/// Whether `path` means one of our own standard streams. Opened by name, a closed one would be
/// /dev/null.
fn names_descriptor(path: &Path, name: &str, number: u8) -> bool {
    path.to_str().is_some_and(|path| {
        let descriptor = path.strip_prefix("/dev/fd/").or(path.strip_prefix("/proc/self/fd/"));
        path == "-"
            || path.strip_prefix("/dev/") == Some(name)
            || descriptor.is_some_and(|text| text.parse() == Ok(number))
    })
}

pub fn names_stdin(path: &Path) -> bool {
    names_descriptor(path, "stdin", 0)
}

impl Origin {
    pub fn named(path: &Path) -> Self {
        if names_stdin(path) { Self::Stdin } else { Self::File(Location::named(path)) }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Self::File(location) = self { Some(location.path()) } else { None }
    }
}

impl Destination {
    /// No path means stdout.
    pub fn named(path: Option<&Path>) -> Self {
        let path = path.filter(|path| !names_descriptor(path, "stdout", 1));
        path.map_or(Self::Stdout, |path| Self::File(Location::named(path)))
    }

    pub fn target(&self) -> Result<Target, Failure> {
        Ok(match self {
            Self::Stdout => Target::open(self.to_string(), stdio::stdout()?),
            Self::File(location) => Target::file(self.to_string(), location.clone()),
        })
    }

    pub fn path(&self) -> Option<&Path> {
        if let Self::File(location) = self { Some(location.path()) } else { None }
    }
}

impl Job {
    pub fn new(origin: Origin) -> Self {
        let info = match origin.path() {
            Some(path) => FileInfo::at(path).ok(),
            None => stdio::stdin().ok().and_then(|stdin| FileInfo::of(&stdin).ok()),
        };
        let has_size =
            |info: &FileInfo| info.kind == FileKind::File && !matches!(origin, Origin::Command(_));
        Self {
            relative: origin.path().and_then(Path::file_name).unwrap_or_default().into(),
            size: info.filter(has_size).map(|info| info.len),
            id: info.map(|info| info.id),
            unlisted: None,
            origin,
        }
    }

    pub fn is_folder(&self) -> bool {
        self.size.is_none() && self.origin.path().is_some_and(Path::is_dir)
    }

    pub fn check_listed(&self) -> Result<(), Failure> {
        self.unlisted.as_deref().cloned().map_or(Ok(()), Err)
    }

    /// Finds a missing input or a folder without opening anything, since a FIFO would block.
    pub fn check(&self) -> Result<(), Failure> {
        self.check_listed()?;
        let (Some(path), None) = (self.origin.path(), self.size) else { return Ok(()) };
        if FileInfo::at(path).map_err(cannot("open")).about(&self.origin)?.kind == FileKind::Folder
        {
            return Err(Failure::from(sivcrypt_fs::Error::InputIsFolder).about(&self.origin));
        }
        Ok(())
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str(stdio::STDIN),
            Self::File(location) => f.write_str(&escape(location.path())),
            Self::Command(line) => f.write_str(&escape(&line.program)),
        }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path().map_or_else(|| stdio::STDOUT.into(), escape))
    }
}
