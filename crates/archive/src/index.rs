//! An archive's index: a record for each member, notes on names, and its place in a chain.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};

use crate::entry::{Entry, Id, Kind, Link};
use crate::error::{Fault, Mark};
use crate::fields::{BadField, Fields, put_number, put_string};
use crate::limits::{self, Limit};
use crate::name::{self, Order, Ordered};
use crate::pages::Pages;
use crate::tar::OPENING;

const VERSION: u8 = 2;

pub(crate) const PATCH_IN_FULL: Fault = Fault::Malformed("a full archive has a patch");

/// What an index says of a name. Of two rows for one name, the note sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// A note: it is gone since the archive before.
    Deleted = 0,
    /// A note: its member ends in zeros, in place of what could not be read.
    Partial = 1,
    Stored,
}

pub(crate) struct Builder {
    bytes: Vec<u8>,
    notes: Vec<u8>,
    marks: BTreeMap<Ordered, Mark>,
    mark_bytes: usize,
    count: usize,
}

impl Builder {
    pub fn new() -> Self {
        Self {
            bytes: vec![VERSION],
            notes: Vec::new(),
            marks: BTreeMap::new(),
            mark_bytes: 0,
            count: 0,
        }
    }

    pub fn add(&mut self, entry: &Entry) -> Result<(), Limit> {
        entry.write_record(&mut self.bytes);
        self.count_row()
    }

    pub fn note(&mut self, key: &[u8], role: Role) -> Result<(), Limit> {
        put_string(&mut self.notes, name::of_key(key));
        put_number(&mut self.notes, role as u64);
        self.count_row()
    }

    /// Marks come in any order, and a name keeps its first.
    pub fn mark(&mut self, key: &[u8], mark: Mark) -> Result<(), Limit> {
        self.marks.entry(Ordered(key.into())).or_insert(mark);
        self.mark_bytes += key.len() + 5;
        self.count_row()
    }

    fn count_row(&mut self) -> Result<(), Limit> {
        /// The most that `finish` adds.
        const END: usize = 2 + 10 + 2 * size_of::<Id>();
        self.count += 1;
        if self.count > limits::ENTRIES {
            Err(Limit::Entries)
        } else if self.bytes.len() + self.notes.len() + self.mark_bytes + END > limits::INDEX_BYTES
        {
            Err(Limit::Index)
        } else {
            Ok(())
        }
    }

    /// `id` gets all that comes before it.
    pub fn finish(mut self, link: &Link, id: impl FnOnce(&[u8]) -> Id) -> (Vec<u8>, Id) {
        self.bytes.push(0);
        self.bytes.append(&mut self.notes);
        self.bytes.push(0);
        put_number(&mut self.bytes, link.sequence);
        self.bytes.extend(link.parent);
        let id = id(&self.bytes);
        self.bytes.extend(id);
        for (Ordered(key), mark) in self.marks {
            put_string(&mut self.bytes, name::of_key(&key));
            put_number(&mut self.bytes, mark as u64);
        }
        (self.bytes, id)
    }
}

/// A record or a note.
#[derive(Clone, Copy)]
struct Row {
    /// Where its member starts in the tar.
    offset: u64,
    /// Its position in the pages.
    position: u32,
    role: Role,
    is_patch: bool,
}

/// An index that keeps every rule. Its rows are the records, in the tar's order, and then the notes.
#[derive(Default)]
pub(crate) struct Index {
    pages: Pages,
    rows: Vec<Row>,
    /// Each with the position of its name.
    marks: Vec<(u32, Mark)>,
    pub record_count: u32,
    pub has_patches: bool,
    /// The first version does not say which names are new.
    pub knows_new_names: bool,
    tar_end: u64,
    /// What the records of the tar's members must hash to.
    pub records_hash: [u8; 32],
    /// Of all its bytes.
    pub hash: [u8; 32],
    pub link: Link,
    /// Unknown if the index was rebuilt from the tar.
    pub id: Option<Id>,
    /// The number in its archive's place, if that has one.
    pub number: Option<u64>,
}

/// Hashes what is read.
struct Hashing<R>(R, blake3::Hasher);

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(buffer)?;
        self.1.update(&buffer[..len]);
        Ok(len)
    }
}

impl Index {
    pub fn read(input: impl Read) -> Result<Self, Fault> {
        let (mut input, mut index) =
            (BufReader::new(Hashing(input, blake3::Hasher::new())), Self::default());
        if input.is_exhausted()? {
            return Err(Fault::NotAnArchive);
        }
        let [version @ 1..=VERSION] = input.array()? else { return Err(Fault::Newer) };
        index.knows_new_names = version > 1;
        let hard_links = index.read_records(&mut input)?;
        index.read_notes(&mut input)?;
        index.link = Link { sequence: input.number()?, parent: input.array()? };
        index.id = Some(input.array()?);
        index.read_marks(&mut input)?;
        if index.has_patches && index.link.is_full() {
            return Err(PATCH_IN_FULL);
        } else if !hard_links.into_iter().all(|row| index.may_have_target(row)) {
            return Err(Fault::Malformed("a hard link has no target"));
        }
        index.rows.shrink_to_fit();
        index.pages.shrink_to_fit();
        Ok(Self { hash: input.into_inner().1.finalize().into(), ..index })
    }

    /// Gives the rows of the hard links.
    fn read_records(&mut self, input: &mut impl BufRead) -> Result<Vec<u32>, Fault> {
        let (mut order, mut hasher) = (Order::default(), blake3::Hasher::new());
        let (mut record, mut hard_links) = (Vec::new(), Vec::new());
        self.tar_end = OPENING;
        while !input.list_ends()? {
            let mut entry = Entry::read_record(input)?;
            entry.check()?;
            order.admit(&entry.name, entry.kind == Kind::Folder)?;
            hard_links.extend((entry.kind == Kind::HardLink).then_some(self.row_count()));
            record.clear();
            entry.write_record(&mut record);
            self.add_row(&record, Role::Stored, entry.patch.is_some())?;
            if std::mem::take(&mut entry.is_new) {
                record.clear();
                entry.write_record(&mut record);
            }
            hasher.update(&record);
            let end = self.tar_end.checked_add(entry.span).filter(|&end| end < 1 << 62);
            self.tar_end = end.ok_or(BadField::Invalid)?;
        }
        (self.record_count, self.records_hash) = (self.row_count(), hasher.finalize().into());
        Ok(hard_links)
    }

    /// What is deleted has no member, and what is partial is a file.
    fn read_notes(&mut self, input: &mut impl BufRead) -> Result<(), Fault> {
        let (mut order, mut row) = (Order::default(), 0);
        while !input.list_ends()? {
            let (name, mut string) = (input.string()?, Vec::new());
            name::check(&name)?;
            order.admit(&name, true)?;
            put_string(&mut string, &name);
            let key = name::key(&name);
            row += (row..self.record_count)
                .take_while(|&row| name::compare(&self.key(row), key).is_lt())
                .count() as u32;
            let stored =
                (row < self.record_count).then(|| self.entry(row)).filter(|it| it.key() == key);
            match (input.number::<u8>()?, stored.map(|entry| entry.kind)) {
                (0, None) => self.add_row(&string, Role::Deleted, false)?,
                (1, Some(Kind::File)) => self.add_row(&string, Role::Partial, false)?,
                _ => return Err(BadField::Invalid.into()),
            }
        }
        Ok(())
    }

    fn read_marks(&mut self, input: &mut impl BufRead) -> Result<(), Fault> {
        let mut order = Order::default();
        while !input.is_exhausted()? {
            let (name, mut string) = (input.string()?, Vec::new());
            name::check(&name)?;
            order.admit(&name, true)?;
            put_string(&mut string, &name);
            let known = [Mark::Changed, Mark::Unreadable, Mark::Emptied];
            let mark = *known.get(input.number::<usize>()?).ok_or(BadField::Invalid)?;
            self.make_room()?;
            self.marks.try_reserve(1).map_err(io::Error::from)?;
            self.marks.push((self.pages.push(&string)?, mark));
        }
        Ok(())
    }

    /// In an increment, a hard link's target may be in an earlier archive.
    fn may_have_target(&self, link: u32) -> bool {
        let target = self.entry(link).target;
        let find = |rows: &[Row]| {
            rows.binary_search_by(|row| {
                name::compare(&self.key_at(row.position), name::key(&target))
            })
        };
        let (records, notes) = self.rows.split_at(self.record_count as usize);
        match find(records) {
            Ok(row) => !matches!(self.entry(row as u32).kind, Kind::Folder | Kind::HardLink),
            Err(_) => !self.link.is_full() && find(notes).is_err(),
        }
    }

    fn make_room(&self) -> Result<(), Limit> {
        if self.rows.len() + self.marks.len() < limits::ENTRIES {
            Ok(())
        } else {
            Err(Limit::Entries)
        }
    }

    fn add_row(&mut self, bytes: &[u8], role: Role, is_patch: bool) -> Result<(), Fault> {
        self.make_room()?;
        self.has_patches |= is_patch;
        self.rows.try_reserve(1).map_err(io::Error::from)?;
        self.rows.push(Row {
            offset: self.tar_end,
            position: self.pages.push(bytes)?,
            role,
            is_patch,
        });
        Ok(())
    }

    pub fn row_count(&self) -> u32 {
        self.rows.len() as u32
    }

    pub fn role(&self, row: u32) -> Role {
        self.rows[row as usize].role
    }

    pub fn is_patch(&self, row: u32) -> bool {
        self.rows[row as usize].is_patch
    }

    /// Archives with no place count from 1 too.
    pub fn night(&self) -> u64 {
        self.number.unwrap_or(self.link.sequence.saturating_add(1))
    }

    pub fn marks(&self) -> impl Iterator<Item = (Vec<u8>, Mark)> {
        self.marks.iter().map(|&(position, mark)| (self.key_at(position), mark))
    }

    pub fn has_mark(&self, key: &[u8]) -> bool {
        self.marks.binary_search_by(|mark| name::compare(&self.key_at(mark.0), key)).is_ok()
    }

    pub fn key(&self, row: u32) -> Vec<u8> {
        self.key_at(self.rows[row as usize].position)
    }

    fn key_at(&self, position: u32) -> Vec<u8> {
        let mut name = self.pages.with(position, |mut it| it.string()).expect("it was parsed");
        name.drain(..name.len() - name::key(&name).len());
        name
    }

    pub fn entry(&self, row: u32) -> Entry {
        self.pages
            .with(self.rows[row as usize].position, |mut it| Entry::read_record(&mut it))
            .expect("it was parsed")
    }

    /// Where a record's member starts in the tar. Past the last record, where the members end.
    pub fn offset(&self, row: u32) -> u64 {
        self.rows.get(row as usize).map_or(self.tar_end, |row| row.offset)
    }

    /// The first record whose member starts at `offset` or later.
    pub fn row_from(&self, offset: u64) -> u32 {
        self.rows[..self.record_count as usize].partition_point(|row| row.offset < offset) as u32
    }
}
