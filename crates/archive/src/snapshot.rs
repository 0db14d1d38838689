//! The state that lets the next archive be an increment.

use std::fmt;

use sivcrypt_fs::FileTrace;

use crate::entry::{Id, Link};
use crate::error::Error;
use crate::fields::{Fields, put_number, put_string};
use crate::name;

const MAGIC: &[u8] = b"\x89SIVSTATE";
/// The first version knows no outputs.
const VERSION: u8 = 2;

/// A hash of the metadata that changes when a file does.
pub(crate) type Stamp = [u8; 16];

/// The stamp of a file that must be stored again, whatever its metadata.
pub(crate) const STALE: Stamp = [0; 16];

/// What a chain of archives holds so far: every name, with a hash of its size, times and inode.
///
/// It holds no key and no content, but names are in the clear.
#[derive(Clone)]
pub struct Snapshot {
    /// Each name with its stamp.
    rows: Vec<u8>,
    outputs: Option<Vec<FileTrace>>,
    /// The place of the archive to come.
    pub(crate) next: Link,
}

impl Snapshot {
    /// What the stored bytes start with.
    pub const MAGIC: &[u8] = MAGIC;

    /// Checks stored bytes.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, Error> {
        parse(bytes).ok_or(Error::BadSnapshot)
    }

    /// The bytes to store, once the archive that they describe is safe. `outputs` are the files that
    /// its chain was written to.
    pub fn to_bytes(&self, outputs: &[FileTrace]) -> Vec<u8> {
        let mut bytes = [MAGIC, &[VERSION]].concat();
        put_number(&mut bytes, outputs.len() as u64);
        outputs
            .iter()
            .flat_map(|it| [it.inode, it.created])
            .for_each(|it| bytes.extend(it.to_le_bytes()));
        bytes.extend(
            [&self.rows[..], &self.next.sequence.wrapping_sub(1).to_le_bytes(), &self.next.parent]
                .into_iter()
                .flatten(),
        );
        bytes.extend(*blake3::hash(&bytes).as_bytes());
        bytes
    }

    /// The files that the chain was written to, if that was stored.
    pub fn outputs(&self) -> Option<Vec<FileTrace>> {
        self.outputs.clone()
    }

    pub(crate) fn names(&self) -> Names<'_> {
        Names { fields: &self.rows, key: Vec::new() }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").finish_non_exhaustive()
    }
}

fn parse(mut bytes: Vec<u8>) -> Option<Snapshot> {
    let (body, checksum) = bytes.split_last_chunk::<{ blake3::OUT_LEN }>()?;
    let (rest, &parent) = body.split_last_chunk()?;
    let (rest, &sequence) = rest.split_last_chunk().filter(|_| blake3::hash(body) == *checksum)?;
    let mut fields = rest.strip_prefix(MAGIC)?;
    let outputs = match fields.array().ok()? {
        [1] => None,
        [VERSION] => {
            let count: u64 = fields.number().ok()?;
            let mut word = || fields.array().ok().map(u64::from_le_bytes);
            let traces = (0..count).map(|_| Some(FileTrace { inode: word()?, created: word()? }));
            Some(traces.collect::<Option<_>>()?)
        }
        _ => return None,
    };
    let (rows, end) = (fields, rest.len());
    let (mut names, mut last) = (Names { fields: rows, key: Vec::new() }, None::<Vec<u8>>);
    while !names.fields.is_empty() {
        let (key, _) = names.next()?;
        let is_sound = key.is_empty() || name::check(&key).is_ok() && name::key(&key) == key;
        if !is_sound || last.is_some_and(|last| name::compare(&last, &key).is_ge()) {
            return None;
        }
        last = Some(key);
    }
    let next = Link { sequence: u64::from_le_bytes(sequence).checked_add(1)?, parent };
    let start = end - rows.len();
    bytes.truncate(end);
    bytes.drain(..start);
    Some(Snapshot { rows: bytes, outputs, next })
}

/// The keys and stamps of a snapshot, in order.
pub(crate) struct Names<'a> {
    fields: &'a [u8],
    key: Vec<u8>,
}

impl Iterator for Names<'_> {
    type Item = (Vec<u8>, Stamp);

    fn next(&mut self) -> Option<Self::Item> {
        let shared: usize = self.fields.number().ok().filter(|&shared| shared <= self.key.len())?;
        self.key.truncate(shared);
        self.key.extend(self.fields.string().ok()?);
        Some((self.key.clone(), self.fields.array().ok()?))
    }
}

pub(crate) struct Builder {
    pub bytes: Vec<u8>,
    last: Vec<u8>,
}

impl Builder {
    pub fn new() -> Self {
        Self { bytes: Vec::new(), last: Vec::new() }
    }

    pub fn add(&mut self, key: &[u8], stamp: &Stamp) {
        let shared = name::shared_len(&self.last, key);
        put_number(&mut self.bytes, shared as u64);
        put_string(&mut self.bytes, &key[shared..]);
        self.bytes.extend(stamp);
        key.clone_into(&mut self.last);
    }

    /// Takes the place and the id of the archive that was written.
    pub fn finish(self, sequence: u64, id: Id) -> Snapshot {
        Snapshot {
            rows: self.bytes,
            outputs: None,
            next: Link { sequence: sequence.wrapping_add(1), parent: id },
        }
    }
}
