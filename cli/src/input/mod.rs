//! Opening a job's input.

mod pasted;
mod producer;

use std::fs::File;
use std::io::{self, Cursor, IsTerminal};

use sivcrypt_fs::{FileInfo, FileKind};
use sivcrypt_ops::{About, Failure, Source, cannot};

use crate::plan::job::{Job, Origin};
use crate::stdio;
use producer::Producer;

impl Job {
    pub fn plaintext(&self) -> Result<Source, Failure> {
        self.check_listed()?;
        let name = self.origin.to_string();
        Ok(match &self.origin {
            Origin::Stdin => Source::open(name, stdio::stdin()?),
            Origin::File(location) => Source::file(name, location.clone()),
            Origin::Command(line) => Source::stream(name, Producer::new(line), false),
        })
    }

    pub fn container(&self) -> Result<Source, Failure> {
        if self.origin != Origin::Stdin || !io::stdin().is_terminal() {
            return self.plaintext();
        }
        let text = pasted::read(&stdio::stdin()?).map_err(cannot("read")).about(&self.origin)?;
        Ok(Source::stream(self.origin.to_string(), Cursor::new(text), false))
    }
}

/// For a log, whose input may still be growing: the named file, or else stdin.
pub fn open_live(origin: &Origin) -> Result<(File, FileKind), Failure> {
    let file = match origin {
        Origin::File(location) => location.open().about(origin)?,
        _ => stdio::stdin()?,
    };
    let kind = FileInfo::of(&file).map_err(cannot("open")).about(origin)?.kind;
    Ok((file, kind))
}
