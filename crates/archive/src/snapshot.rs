//! The state that lets the next archive be an increment.

use std::fmt;

use crate::entry::{Id, Link};
use crate::error::Error;
use crate::fields::{Fields, put_number, put_string};
use crate::{limits, name};

const MAGIC: &[u8] = b"\x89SIVSTATE\x01";

/// A hash of the metadata that changes when a file does.
pub(crate) type Stamp = [u8; 16];

/// The stamp of a file that must be stored again, whatever its metadata.
pub(crate) const STALE: Stamp = [0; 16];

/// What a chain of archives holds so far: every name, with a hash of its size, times and inode.
///
/// It holds no key and no content, but names are in the clear.
#[derive(Clone)]
pub struct Snapshot {
    bytes: Vec<u8>,
    /// The place of the archive to come.
    pub(crate) next: Link,
}

impl Snapshot {
    /// What the stored bytes start with.
    pub const MAGIC: &[u8] = MAGIC;

    /// Checks stored bytes.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, Error> {
        let next = validate(&bytes).ok_or(Error::BadSnapshot)?;
        Ok(Self { bytes, next })
    }

    /// The bytes to store, once the archive that they describe is safe.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn names(&self) -> Names<'_> {
        Names { fields: Fields(&self.bytes[MAGIC.len()..self.bytes.len() - TAIL]), key: Vec::new() }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").finish_non_exhaustive()
    }
}

/// The sequence, the id and the checksum.
const TAIL: usize = 8 + size_of::<Id>() + blake3::OUT_LEN;

fn validate(bytes: &[u8]) -> Option<Link> {
    let (body, checksum) = bytes.split_last_chunk::<{ blake3::OUT_LEN }>()?;
    let (rest, &parent) = body.strip_prefix(MAGIC)?.split_last_chunk()?;
    let (rows, &sequence) = rest.split_last_chunk().filter(|_| blake3::hash(body) == *checksum)?;
    let (mut names, mut last) = (Names { fields: Fields(rows), key: Vec::new() }, None::<Vec<u8>>);
    while !names.fields.0.is_empty() {
        let (key, _) = names.next()?;
        let is_sound = key.is_empty() || name::check(&key).is_ok() && name::key(&key) == key;
        if !is_sound || last.is_some_and(|last| name::compare(&last, &key).is_ge()) {
            return None;
        }
        last = Some(key);
    }
    Some(Link { sequence: u64::from_le_bytes(sequence).checked_add(1)?, parent })
}

/// The keys and stamps of a snapshot, in order.
pub(crate) struct Names<'a> {
    fields: Fields<'a>,
    key: Vec<u8>,
}

impl Iterator for Names<'_> {
    type Item = (Vec<u8>, Stamp);

    fn next(&mut self) -> Option<Self::Item> {
        let shared: usize = self.fields.number().filter(|&shared| shared <= self.key.len())?;
        self.key.truncate(shared);
        self.key.extend(self.fields.string().filter(|rest| rest.len() <= limits::NAME_BYTES)?);
        Some((self.key.clone(), self.fields.array()?))
    }
}

pub(crate) struct Builder {
    pub bytes: Vec<u8>,
    last: Vec<u8>,
}

impl Builder {
    pub fn new() -> Self {
        Self { bytes: MAGIC.to_vec(), last: Vec::new() }
    }

    pub fn add(&mut self, key: &[u8], stamp: &Stamp) {
        let shared = name::shared_len(&self.last, key);
        put_number(&mut self.bytes, shared as u64);
        put_string(&mut self.bytes, &key[shared..]);
        self.bytes.extend(stamp);
        key.clone_into(&mut self.last);
    }

    /// Takes the place and the id of the archive that was written.
    pub fn finish(mut self, sequence: u64, id: Id) -> Snapshot {
        self.bytes.extend(sequence.to_le_bytes());
        self.bytes.extend(id);
        self.bytes.extend(*blake3::hash(&self.bytes).as_bytes());
        Snapshot {
            bytes: self.bytes,
            next: Link { sequence: sequence.wrapping_add(1), parent: id },
        }
    }
}
