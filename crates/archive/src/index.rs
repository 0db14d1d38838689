//! An archive's index: a record for each member, notes on names, and its place in a chain.

use std::io::{self, Write};

use crate::entry::{Entry, Id, Kind, Link};
use crate::error::Fault;
use crate::fields::{Fields, put_number, put_string};
use crate::limits::{self, Limit};
use crate::name::{self, Order};
use crate::tar::OPENING;

const VERSION: u8 = 1;

/// What an index says of a name. Of two rows for one name, the note sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// A note: it is gone since the archive before.
    Deleted = 0,
    /// A note: its member ends in zeros, in place of what could not be read.
    Partial = 1,
    Stored,
}

/// A record or a note.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    /// Where its member starts in the tar.
    pub offset: u64,
    /// Where it starts in the index.
    at: u32,
    pub role: Role,
}

pub(crate) struct Builder {
    bytes: Vec<u8>,
    notes: Vec<u8>,
    count: usize,
}

impl Builder {
    pub fn new() -> Self {
        Self { bytes: vec![VERSION], notes: Vec::new(), count: 0 }
    }

    pub fn add(&mut self, entry: &Entry) -> Result<(), Limit> {
        entry.write_record(&mut self.bytes);
        self.count_row()
    }

    pub fn note(&mut self, key: &[u8], role: Role) -> Result<(), Limit> {
        put_string(&mut self.notes, if key.is_empty() { b"." } else { key });
        put_number(&mut self.notes, role as u64);
        self.count_row()
    }

    fn count_row(&mut self) -> Result<(), Limit> {
        /// The most that `finish` adds.
        const END: usize = 2 + 10 + 2 * size_of::<Id>();
        self.count += 1;
        if self.count > limits::ENTRIES {
            Err(Limit::Entries)
        } else if self.bytes.len() + self.notes.len() + END > limits::INDEX_BYTES {
            Err(Limit::Index)
        } else {
            Ok(())
        }
    }

    /// The id hashes the index and `salt`. It needs no generator, and is no secret.
    pub fn finish(mut self, link: &Link, salt: &[u8]) -> (Vec<u8>, Id) {
        self.bytes.push(0);
        self.bytes.append(&mut self.notes);
        self.bytes.push(0);
        put_number(&mut self.bytes, link.sequence);
        self.bytes.extend(link.parent);
        let id: Id = blake3::Hasher::new().update(&self.bytes).update(salt).finalize().into();
        self.bytes.extend(id);
        (self.bytes, id)
    }
}

/// An index that keeps every rule.
pub(crate) struct Index {
    pub bytes: Vec<u8>,
    /// The records, in the tar's order, and then the notes.
    pub rows: Vec<Row>,
    pub record_count: usize,
    records_end: usize,
    pub link: Link,
    /// Unknown if the index was rebuilt from the tar.
    pub id: Option<Id>,
}

const MALFORMED: Fault = Fault::Malformed("its index is invalid");

impl Index {
    pub fn parse(bytes: Vec<u8>) -> Result<Self, Fault> {
        let mut fields = match bytes.split_first() {
            None => return Err(Fault::NotAnArchive),
            Some((&VERSION, rest)) => Fields(rest),
            Some(_) => return Err(Fault::Newer),
        };
        let here = |fields: &Fields| (bytes.len() - fields.0.len()) as u32;
        let mut rows = Vec::new();
        let add = |rows: &mut Vec<Row>, row| {
            rows.push(row);
            if rows.len() > limits::ENTRIES { Err(Limit::Entries) } else { Ok(()) }
        };

        let (mut offset, mut order) = (OPENING, Order::default());
        while fields.0.first() != Some(&0) {
            add(&mut rows, Row { offset, at: here(&fields), role: Role::Stored })?;
            let entry = Entry::read_record(&mut fields).ok_or(MALFORMED)?;
            entry.check()?;
            order.admit(&entry.name, entry.kind == Kind::Folder)?;
            offset =
                offset.checked_add(entry.span).filter(|&end| end < 1 << 62).ok_or(MALFORMED)?;
        }
        let (record_count, records_end) = (rows.len(), here(&fields) as usize);
        fields.string();

        let mut order = Order::default();
        loop {
            let at = here(&fields);
            let name = fields.string().ok_or(MALFORMED)?;
            if name.is_empty() {
                break;
            }
            name::check(name)?;
            order.admit(name, true)?;
            let role = match fields.number() {
                Some(0u8) => Role::Deleted,
                Some(1) => Role::Partial,
                _ => return Err(MALFORMED),
            };
            add(&mut rows, Row { offset, at, role })?;
        }

        let (sequence, parent, id) = (fields.number(), fields.array(), fields.array());
        let link = Link { sequence: sequence.ok_or(MALFORMED)?, parent: parent.ok_or(MALFORMED)? };
        if id.is_none() || !fields.0.is_empty() {
            return Err(MALFORMED);
        }
        let index = Self { bytes, rows, record_count, records_end, link, id };
        index.check_notes()?;
        Ok(index)
    }

    /// What is deleted has no member, and what is partial is a file.
    fn check_notes(&self) -> Result<(), Fault> {
        let (records, notes) = self.rows.split_at(self.record_count);
        for note in notes {
            let found =
                records.binary_search_by(|row| name::compare(self.key(row), self.key(note)));
            let kind = found.ok().map(|found| self.entry(&records[found]).kind);
            if kind != (note.role == Role::Partial).then_some(Kind::File) {
                return Err(MALFORMED);
            }
        }
        Ok(())
    }

    pub fn key(&self, row: &Row) -> &[u8] {
        name::key(Fields(&self.bytes[row.at as usize..]).string().expect("it was parsed before"))
    }

    pub fn entry(&self, row: &Row) -> Entry {
        Entry::read_record(&mut Fields(&self.bytes[row.at as usize..]))
            .expect("it was parsed before")
    }

    /// What the records of the tar's members must hash to.
    pub fn records_hash(&self) -> blake3::Hash {
        blake3::hash(&self.bytes[1..self.records_end])
    }
}
