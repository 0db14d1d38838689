//! Folders that wait for their metadata. Past a few MiB they wait in a file with no name, since a
//! small archive can hold gigabytes of attributes.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use tempfile::SpooledTempFile;

use crate::entry::Member;

const IN_MEMORY: usize = 4 << 20;

/// Where one member is kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    start: u64,
    len: u32,
}

pub(super) struct Ledger(SpooledTempFile);

impl Ledger {
    pub fn new(folder: &Path) -> Self {
        Self(tempfile::spooled_tempfile_in(IN_MEMORY, folder))
    }

    pub fn put(&mut self, member: &Member) -> io::Result<Ticket> {
        let bytes = member.to_bytes();
        let start = self.0.seek(SeekFrom::End(0))?;
        self.0.write_all(&bytes).map(|()| Ticket { start, len: bytes.len() as u32 })
    }

    pub fn get(&mut self, Ticket { start, len }: Ticket) -> io::Result<Member> {
        let mut bytes = vec![0; len as usize];
        self.0.seek(SeekFrom::Start(start))?;
        self.0.read_exact(&mut bytes)?;
        Member::from_bytes(&bytes)
    }
}
