//! Opening a job's input.

mod pasted;
mod producer;

use std::fs::File;
use std::io::{self, Cursor, IsTerminal};
use std::time::SystemTime;

use sivcrypt_format::Input;
use sivcrypt_fs::{FileInfo, FileKind, InputFile, Reading};

use crate::failure::{Failure, OrCannot};
use crate::plan::job::{Job, Origin};
use crate::stdio;
use crate::ui::progress;
use producer::Producer;

pub struct Opened {
    pub input: Input<'static>,
    /// For a named, regular file.
    pub modified: Option<SystemTime>,
}

pub fn open(job: &Job, reading: Reading) -> Result<Opened, Failure> {
    job.check_listed()?;
    let file = match &job.origin {
        Origin::Stdin if reading != Reading::Plaintext && io::stdin().is_terminal() => {
            let text = pasted::read(&stdio::stdin()?).or_cannot("read", &job.origin)?;
            return Ok(Opened { input: Input::stream(Cursor::new(text)), modified: None });
        }
        Origin::Stdin => InputFile::adopt(stdio::stdin()?),
        Origin::File(location) => InputFile::open(location),
        Origin::Command(line) => {
            return Ok(Opened { input: Input::stream(Producer::start(line)?), modified: None });
        }
    };
    file.and_then(|file| {
        let modified = file.modified();
        Ok(Opened { input: file.into_input(reading, progress::advance)?, modified })
    })
    .map_err(|error| Failure::from(error).about(&job.origin))
}

/// For a log, whose input may still be growing: the named file, or else stdin.
pub fn open_live(origin: &Origin) -> Result<(File, FileKind), Failure> {
    let file = match origin {
        Origin::File(location) => {
            location.open().map_err(|error| Failure::from(error).about(origin))?
        }
        _ => stdio::stdin()?,
    };
    let kind = FileInfo::of(&file).or_cannot("open", origin)?.kind;
    Ok((file, kind))
}
