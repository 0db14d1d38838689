//! The state that lets the next archive be an increment: tables of blocks, which stay on the disk,
//! and then all else.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use sivcrypt_format::Place;
use sivcrypt_fs::FileTrace;

use crate::entry::{Id, Link};
use crate::error::Error;
use crate::fields::{BadField, Fields, put_number};
use crate::history::{self, Label};
use crate::rows::{self, Row, Rows};

const MAGIC: &[u8] = b"\x89SIVSTATE";
const VERSION: u8 = 2;
const TABLES_START: u64 = MAGIC.len() as u64 + 1;
/// The length of what lies between the tables and this, and a checksum.
const END: u64 = 8 + blake3::OUT_LEN as u64;

/// What a writer knows of its series, and of the tree that its chain holds.
///
/// It holds no key and no content, but names are in the clear, and hashes of blocks.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Snapshot {
    /// There is none before the first run that gives its archive a place.
    pub series: Option<Label>,
    /// The last number that was given out.
    pub runs: u64,
    /// The archive that the next one builds on.
    pub base: Option<Base>,
    /// The [locks](sivcrypt_format::Encryptor::lock_digests) that open all of the chain, if known.
    pub locks: Vec<[u8; 32]>,
    /// That of the chain's passphrase.
    pub salt: Option<[u8; 16]>,
    /// The files that the chain was written to.
    pub outputs: Vec<FileTrace>,
    /// So may be any file that was made by this time, in nanoseconds since 1970.
    pub older_outputs: Option<u64>,
    pub(crate) rows: Vec<u8>,
    pub(crate) tables_len: u64,
}

/// The last archive that is known to be stored.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Base {
    /// Its label.
    pub label: Label,
    /// The number of its chain's full archive, or 0 if that has no place.
    pub first: u64,
    pub(crate) sequence: u64,
    pub(crate) id: Id,
}

impl Base {
    /// Whether its header has one.
    pub fn has_place(&self) -> bool {
        !history::is_stand_in(&self.label)
    }
}

impl Snapshot {
    /// Reads all but the tables. An empty file is a state with nothing in it.
    pub fn read(mut file: &File) -> Result<Self, Error> {
        let failed = |error| Error::io("read", "", error);
        let len = file.seek(SeekFrom::End(0)).map_err(failed)?;
        let read = |range| read_range(file, range).map_err(failed);
        let snapshot = match read(0..len.min(TABLES_START))?.strip_prefix(MAGIC) {
            _ if len == 0 => Some(Self::default()),
            Some([1]) => Self::migrate(&read(0..len)?),
            Some([VERSION]) if len >= TABLES_START + END => {
                let stored = u64::from_le_bytes(read(len - END..len)?.as_chunks().0[0]);
                let tables_len =
                    (len - END - TABLES_START).checked_sub(stored).ok_or(Error::BadSnapshot)?;
                let bytes = read(TABLES_START + tables_len..len)?;
                Self::parse(bytes, tables_len).ok()
            }
            _ => None,
        };
        snapshot.filter(|it| rows::are_sound(&it.rows, it.tables_len)).ok_or(Error::BadSnapshot)
    }

    fn migrate(bytes: &[u8]) -> Option<Self> {
        let (rest, &id) = checked(bytes)?.split_last_chunk()?;
        let (rest, &sequence) = rest.split_last_chunk()?;
        let (mut fields, mut key, mut rows) =
            (rest.get(TABLES_START as usize..)?, Vec::new(), rows::Builder::default());
        while !fields.is_empty() {
            key.truncate(fields.number().ok().filter(|&shared| shared <= key.len())?);
            key.extend(fields.string().ok()?);
            rows.add(&Row { key: key.clone(), stamp: fields.array().ok()?, ..Row::default() });
        }
        let sequence = u64::from_le_bytes(sequence);
        let base = Some(Base { label: history::label_of(&id), first: 0, sequence, id });
        Some(Self { runs: sequence.checked_add(1)?, base, rows: rows.bytes, ..Self::default() })
    }

    fn parse(mut bytes: Vec<u8>, tables_len: u64) -> Result<Self, BadField> {
        fn list<T>(
            fields: &mut &[u8],
            read: impl Fn(&mut &[u8]) -> Result<T, BadField>,
        ) -> Result<Vec<T>, BadField> {
            (0..fields.number::<u64>()?).map(|_| read(fields)).collect()
        }
        let body = checked(&bytes).ok_or(BadField::Invalid)?;
        let (end, fields) = (body.len() - 8, &mut &body[..body.len() - 8]);
        let base = |it: &mut &[u8]| {
            Ok(Base {
                label: it.array()?,
                first: it.number()?,
                sequence: it.number()?,
                id: it.array()?,
            })
        };
        let mut snapshot = Self {
            series: Some(fields.array()?),
            runs: fields.number()?,
            base: list(fields, base)?.pop(),
            locks: list(fields, |it| it.array())?,
            salt: list(fields, |it| it.array())?.pop(),
            outputs: list(fields, |it| {
                Ok(FileTrace { inode: it.number()?, created: it.number()? })
            })?,
            older_outputs: list(fields, |it| it.number())?.pop(),
            rows: Vec::new(),
            tables_len,
        };
        let start = end - fields.len();
        bytes.truncate(end);
        bytes.drain(..start);
        snapshot.rows = bytes;
        Ok(snapshot)
    }

    /// Writes it anew, with the tables of the file that it was read from.
    pub fn write(&self, old: &File, mut output: &File) -> io::Result<()> {
        output.write_all(&Self::start())?;
        copy_tables(old, 0..self.tables_len, &mut output)?;
        self.write_end(self.base, &self.rows, &mut output)
    }

    pub(crate) fn start() -> Vec<u8> {
        [MAGIC, &[VERSION]].concat()
    }

    pub(crate) fn write_end(
        &self,
        base: Option<Base>,
        rows: &[u8],
        output: &mut impl Write,
    ) -> io::Result<()> {
        fn list<T>(bytes: &mut Vec<u8>, items: &[T], write: impl Fn(&mut Vec<u8>, &T)) {
            put_number(bytes, items.len() as u64);
            items.iter().for_each(|item| write(bytes, item));
        }
        let bytes = &mut self.series.unwrap_or_default().to_vec();
        put_number(bytes, self.runs);
        list(bytes, base.as_slice(), |bytes, base| {
            bytes.extend(base.label);
            [base.first, base.sequence].into_iter().for_each(|it| put_number(bytes, it));
            bytes.extend(base.id);
        });
        list(bytes, &self.locks, |bytes, lock| bytes.extend(lock));
        list(bytes, self.salt.as_slice(), |bytes, salt| bytes.extend(salt));
        list(bytes, &self.outputs, |bytes, it| {
            [it.inode, it.created].into_iter().for_each(|it| put_number(bytes, it))
        });
        list(bytes, self.older_outputs.as_slice(), |bytes, time| put_number(bytes, *time));
        let (len, mut checksum) =
            (((bytes.len() + rows.len()) as u64).to_le_bytes(), blake3::Hasher::new());
        for piece in [bytes, rows, &len] {
            checksum.update(piece);
            output.write_all(piece)?;
        }
        output.write_all(checksum.finalize().as_bytes())?;
        output.flush()
    }

    /// Makes the next archive a full one. What was mounted or named before still counts.
    pub fn forget_chain(&mut self) {
        *self = Self {
            series: self.series,
            runs: self.runs,
            rows: std::mem::take(&mut self.rows),
            tables_len: self.tables_len,
            ..Self::default()
        };
    }

    /// The same, as if no run had seen the tree.
    pub fn forget_tree(&mut self) {
        self.forget_chain();
        (self.rows, self.tables_len) = Default::default();
    }

    /// The place of the run that has the last number. `secret` must be that run's alone.
    pub fn place(&self, secret: &[u8; 32], time: i64) -> Place {
        let mut label: Label = blake3::derive_key("sivcrypt/v1 label", secret).as_chunks().0[0];
        // Zeros here would make it stand for an archive with no place.
        label[0] |= u8::from(label.starts_with(&[0; 4]));
        let (series, parent) = (self.series.unwrap_or_default(), self.base.map(|base| base.label));
        Place { series, number: self.runs, label, parent, time, has_patches: false }
    }

    pub(crate) fn link(&self) -> Link {
        self.base.map_or_else(Link::default, |it| Link {
            sequence: it.sequence.saturating_add(1),
            parent: it.id,
        })
    }

    pub(crate) fn rows(&self) -> Rows<'_> {
        Rows::new(&self.rows)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").finish_non_exhaustive()
    }
}

/// The bytes before a checksum that fits them.
fn checked(bytes: &[u8]) -> Option<&[u8]> {
    let (body, checksum) = bytes.split_last_chunk::<{ blake3::OUT_LEN }>()?;
    (blake3::hash(body) == *checksum).then_some(body)
}

fn read_range(mut file: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let (len, mut bytes) =
        (usize::try_from(range.end - range.start).unwrap_or(usize::MAX), Vec::new());
    bytes.try_reserve_exact(len)?;
    bytes.resize(len, 0);
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}

/// Ranges count from the first table.
pub(crate) fn read_table(file: &File, range: &Range<u64>) -> io::Result<Vec<u8>> {
    read_range(file, TABLES_START + range.start..TABLES_START + range.end)
}

pub(crate) fn copy_tables(
    mut file: &File,
    range: Range<u64>,
    output: &mut impl Write,
) -> io::Result<()> {
    if range.is_empty() {
        return Ok(());
    }
    file.seek(SeekFrom::Start(TABLES_START + range.start))?;
    let len = range.end - range.start;
    if io::copy(&mut file.take(len), output)? == len {
        Ok(())
    } else {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}
