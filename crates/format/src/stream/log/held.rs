//! The records of a run that is signed only at its end, while they wait for that signature.

use std::io::{Read, Seek, Write};

use tempfile::SpooledTempFile;

use crate::base::error::Error;
use crate::wire::layout::Tag;

const IN_MEMORY: usize = 1 << 20;

/// They stay encrypted, since they may reach a disk.
pub(super) struct HeldRecords {
    file: SpooledTempFile,
    /// Each one's offset in the log follows from the one before, and so does the tag before it.
    pub next: Option<(u64, Tag)>,
}

impl HeldRecords {
    pub fn new() -> Self {
        Self { file: SpooledTempFile::new(IN_MEMORY), next: None }
    }

    pub fn push(&mut self, offset: u64, before: Tag, record: &[u8]) -> Result<(), Error> {
        self.next.get_or_insert((offset, before));
        self.file.write_all(record).map_err(Error::spooling)
    }

    pub fn rewind(&mut self) -> Result<(), Error> {
        self.file.rewind().map_err(Error::spooling)
    }

    /// Reads the next `len` bytes onto the end of `record`.
    pub fn read(&mut self, len: usize, record: &mut Vec<u8>) -> Result<(), Error> {
        (&mut self.file).take(len as u64).read_to_end(record).map(drop).map_err(Error::spooling)
    }
}
