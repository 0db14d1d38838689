//! Folders that wait for their metadata. Past a few MiB they wait in a file with no name, since a
//! small archive can hold gigabytes of attributes.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use tempfile::SpooledTempFile;

use crate::entry::{AclName, Entry, Member};
use crate::fields::{BadField, Fields, put_number, put_string};
use crate::limits::RECORD_BYTES;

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
        let mut bytes = Vec::new();
        member.entry.write_record(&mut bytes);
        put_number(&mut bytes, member.attributes.len() as u64);
        member
            .attributes
            .iter()
            .flat_map(|(name, value)| [name, value])
            .for_each(|it| put_string(&mut bytes, it));
        for AclName { is_group, number, name } in &member.acl_names {
            put_number(&mut bytes, u64::from(*number) << 1 | u64::from(*is_group));
            put_string(&mut bytes, name);
        }
        let start = self.0.seek(SeekFrom::End(0))?;
        self.0.write_all(&bytes).map(|()| Ticket { start, len: bytes.len() as u32 })
    }

    pub fn get(&mut self, Ticket { start, len }: Ticket) -> io::Result<Member> {
        let mut bytes = vec![0; len as usize];
        self.0.seek(SeekFrom::Start(start))?;
        self.0.read_exact(&mut bytes)?;
        parse(&bytes).map_err(|_| io::ErrorKind::InvalidData.into())
    }
}

fn parse(mut bytes: &[u8]) -> Result<Member, BadField> {
    // An ACL is longer as an attribute than as text.
    let string = |bytes: &mut &[u8]| bytes.string_up_to(2 * RECORD_BYTES);
    let mut member = Member { entry: Entry::read_record(&mut bytes)?, ..Member::default() };
    for _ in 0..bytes.number::<u32>()? {
        member.attributes.push((string(&mut bytes)?, string(&mut bytes)?));
    }
    while !bytes.is_empty() {
        let both: u64 = bytes.number()?;
        member.acl_names.push(AclName {
            is_group: both & 1 == 1,
            number: (both >> 1) as u32,
            name: string(&mut bytes)?,
        });
    }
    Ok(member)
}
