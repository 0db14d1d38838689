//! What writers and readers both refuse to go past.

use std::fmt;

pub(crate) const NAME_BYTES: usize = 32 * 1024;
pub(crate) const DEPTH: usize = 512;
/// Deletions count too.
pub(crate) const ENTRIES: usize = 1 << 24;
pub(crate) const INDEX_BYTES: usize = sivcrypt_format::MAX_INDEX;
/// One entry's pax records, which hold its extended attributes.
pub(crate) const RECORD_BYTES: usize = 1 << 20;
/// A file's later holes are stored as zeros.
pub(crate) const EXTENTS: usize = 1 << 18;

/// A limit of the archive format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// 32 KiB and 512 levels for a name, and 32 KiB for a link's target.
    Name,
    /// 16,777,216 entries and deletions in an archive.
    Entries,
    /// 2 GiB for an archive's index.
    Index,
    /// 1 MiB for the names and extended attributes of one entry.
    Attributes,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name => {
                write!(f, "a name is past the limit of {NAME_BYTES} bytes or {DEPTH} levels")
            }
            Self::Entries => write!(f, "the archive is past the limit of {ENTRIES} entries"),
            Self::Index => write!(f, "the index is past the limit of {} GiB", INDEX_BYTES >> 30),
            Self::Attributes => {
                write!(f, "an entry's attributes are past the limit of {} MiB", RECORD_BYTES >> 20)
            }
        }
    }
}

impl std::error::Error for Limit {}
