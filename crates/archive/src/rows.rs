//! What a state holds of each name, in the order of a walk.

use std::ops::Range;

use crate::fields::{BadField, Fields, put_number, put_string};
use crate::name;

/// A hash of the metadata that changes when a file does.
pub(crate) type Stamp = [u8; 16];

/// The stamp of a file that must be read again, whatever its metadata.
pub(crate) const STALE: Stamp = [0; 16];

/// One row in so many spells its key out, so that reading can start there.
pub(crate) const GROUP: usize = 64;

#[derive(Clone, Default)]
pub(crate) struct Row {
    pub key: Vec<u8>,
    pub stamp: Stamp,
    /// It was one of the paths to pack.
    pub is_root: bool,
    pub is_mount_point: bool,
    /// It is one, and nothing was mounted there.
    pub is_unmounted: bool,
    /// The chain's newest version is partial, and the table is of the one before.
    pub is_partial: bool,
    pub table: Option<(Range<u64>, Identity)>,
}

/// How a file is known again under another name.
#[derive(Clone, Copy)]
pub(crate) struct Identity {
    pub owner: u32,
    /// Hashes: of its number and time of birth, and of its size and time.
    pub inode: u64,
    pub looks: u64,
}

pub(crate) struct Rows<'a> {
    pub rest: &'a [u8],
    key: Vec<u8>,
}

impl<'a> Rows<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, key: Vec::new() }
    }

    fn read(&mut self) -> Result<Row, BadField> {
        let fields = &mut self.rest;
        let shared = Some(fields.number()?).filter(|&shared| shared <= self.key.len());
        self.key.truncate(shared.ok_or(BadField::Invalid)?);
        self.key.extend(fields.string()?);
        let (stamp, [flags]) = (fields.array()?, fields.array()?);
        let [is_root, is_mount_point, is_unmounted, is_partial, has_table] =
            std::array::from_fn(|bit| flags >> bit & 1 == 1);
        let mut table = None;
        if has_table {
            let (start, len, owner): (u64, u32, _) =
                (fields.number()?, fields.number()?, fields.number()?);
            let (inode, looks) =
                (u64::from_le_bytes(fields.array()?), u64::from_le_bytes(fields.array()?));
            table =
                Some((start..start.saturating_add(len.into()), Identity { owner, inode, looks }));
        }
        Ok(Row {
            key: self.key.clone(),
            stamp,
            is_root,
            is_mount_point,
            is_unmounted,
            is_partial,
            table,
        })
    }
}

impl Iterator for Rows<'_> {
    type Item = Row;

    fn next(&mut self) -> Option<Row> {
        self.read().ok()
    }
}

pub(crate) fn are_sound(bytes: &[u8], tables_len: u64) -> bool {
    let (mut rows, mut last) = (Rows::new(bytes), None::<Vec<u8>>);
    while !rows.rest.is_empty() {
        let Some(Row { key, table, .. }) = rows.next() else { return false };
        let is_key = key.is_empty() || name::check(&key).is_ok() && name::key(&key) == key;
        let is_next = last.is_none_or(|last| name::compare(&last, &key).is_lt());
        if !is_key || !is_next || table.is_some_and(|(range, _)| range.end > tables_len) {
            return false;
        }
        last = Some(key);
    }
    true
}

#[derive(Default)]
pub(crate) struct Builder {
    pub bytes: Vec<u8>,
    last: Vec<u8>,
    count: usize,
}

impl Builder {
    pub fn add(&mut self, row: &Row) {
        let shared = if self.count.is_multiple_of(GROUP) {
            0
        } else {
            name::shared_len(&self.last, &row.key)
        };
        put_number(&mut self.bytes, shared as u64);
        put_string(&mut self.bytes, &row.key[shared..]);
        self.bytes.extend(row.stamp);
        let flags = [
            row.is_root,
            row.is_mount_point,
            row.is_unmounted,
            row.is_partial,
            row.table.is_some(),
        ];
        self.bytes.push(flags.into_iter().rfold(0, |all, flag| all << 1 | u8::from(flag)));
        if let Some((range, Identity { owner, inode, looks })) = &row.table {
            [range.start, range.end - range.start, (*owner).into()]
                .into_iter()
                .for_each(|it| put_number(&mut self.bytes, it));
            self.bytes.extend([inode, looks].into_iter().flat_map(|it| it.to_le_bytes()));
        }
        row.key.clone_into(&mut self.last);
        self.count += 1;
    }
}
