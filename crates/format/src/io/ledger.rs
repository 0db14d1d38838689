//! What a first pass saw, so that a second can be held to the same bytes.

use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use subtle::ConstantTimeEq;
use tempfile::SpooledTempFile;

use crate::base::error::Error;
use crate::base::threads::lock;

/// Stands for one segment. It may reach a disk, so it must tell nothing of the plaintext.
pub(crate) type Digest = [u8; 16];

/// The marks of 16 GiB. Those of a longer input go to a temporary file.
const IN_MEMORY: usize = 4 << 20;

pub(crate) struct Ledger {
    marks: Mutex<SpooledTempFile>,
    count: u64,
}

impl Ledger {
    pub fn new() -> Self {
        Self { marks: Mutex::new(SpooledTempFile::new(IN_MEMORY)), count: 0 }
    }

    /// Adds the next mark. All are added before any is checked.
    pub fn push(&mut self, mark: &Digest) -> Result<(), Error> {
        self.count += 1;
        lock(&self.marks).write_all(mark).map_err(Error::spooling)
    }

    /// Fails unless the mark at `index`, from 0, is this one.
    pub fn check(&self, index: u64, mark: &Digest) -> Result<(), Error> {
        if index >= self.count {
            return Err(Error::InputChanged);
        }
        let (mut marks, mut first) = (lock(&self.marks), Digest::default());
        marks.seek(SeekFrom::Start(index * size_of::<Digest>() as u64)).map_err(Error::spooling)?;
        marks.read_exact(&mut first).map_err(Error::spooling)?;
        if first.ct_eq(mark).into() { Ok(()) } else { Err(Error::InputChanged) }
    }
}
