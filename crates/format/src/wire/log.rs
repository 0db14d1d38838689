//! The bytes of a log: links, records, and finding headers among them.

use super::header::{AFTER_SLOTS, BEFORE_SLOTS};
use super::layout::{TAG_SIZE, Tag};
use super::params::{Flag, Params, VERSION};
use super::slot::{self, Slot};
use crate::base::limits::MAGIC;

pub(crate) const LINK_LEN: usize = 8 + TAG_SIZE;
/// A record's length and checksum.
pub(crate) const PREFIX_LEN: usize = 6;
pub(crate) const MAX_RECORD: usize = u16::MAX as usize;
/// One of that length, as it is stored.
pub(crate) const FULL_RECORD: usize = PREFIX_LEN + MAX_RECORD + TAG_SIZE;

/// How a file ended before a run began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Link {
    pub offset: u64,
    pub last: Tag,
}

impl Link {
    /// `before` ends with the file's last 16 bytes, or is all of it.
    pub fn after(offset: u64, before: &[u8]) -> Self {
        let (mut last, len) = ([0; TAG_SIZE], before.len().min(TAG_SIZE));
        last[TAG_SIZE - len..].copy_from_slice(&before[before.len() - len..]);
        Self { offset, last }
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (offset, rest) = bytes.split_first_chunk()?;
        Some(Self { offset: u64::from_le_bytes(*offset), last: *rest.first_chunk()? })
    }

    pub fn to_bytes(self) -> Vec<u8> {
        [&self.offset.to_le_bytes()[..], &self.last].concat()
    }
}

pub(crate) fn record_prefix(before: &Tag, len: u16) -> [u8; PREFIX_LEN] {
    let mut bytes = [0; TAG_SIZE + PREFIX_LEN];
    bytes[..TAG_SIZE].copy_from_slice(before);
    bytes[TAG_SIZE..][..2].copy_from_slice(&len.to_le_bytes());
    let (covered, checksum) = bytes.split_at_mut(TAG_SIZE + 2);
    checksum.copy_from_slice(&crc_fast::crc32_iscsi(covered).to_le_bytes());
    std::array::from_fn(|index| bytes[TAG_SIZE + index])
}

/// The plaintext length that a prefix gives, if its checksum is right.
pub(crate) fn record_len(before: &Tag, prefix: &[u8]) -> Option<usize> {
    let len = u16::from_le_bytes(*prefix.first_chunk()?);
    prefix.starts_with(&record_prefix(before, len)).then_some(len.into())
}

/// In what may be a run with damage in its header or its link: the header's length, and the link as
/// it was. One half of that link and the first record's prefix must fit.
pub(crate) fn find_link(bytes: &[u8], expected: Link) -> Option<(usize, Link)> {
    let mut places =
        bytes.windows(LINK_LEN + PREFIX_LEN).enumerate().skip(BEFORE_SLOTS + AFTER_SLOTS);
    places.find_map(|(len, bytes)| {
        let stored = Link::parse(bytes)?;
        let is_near = stored.offset == expected.offset || stored.last == expected.last;
        let fits = |link: &Link| {
            is_near
                && link.offset == expected.offset
                && record_len(&link.last, &bytes[LINK_LEN..]).is_some()
        };
        Some((len, [stored, expected].into_iter().find(fits)?))
    })
}

/// The bytes that tell a log's header from any other.
const TELLING: usize = MAGIC.len() + Params::LEN;

/// How many of those `bytes` starts with.
fn telling_bytes(bytes: &[u8]) -> usize {
    let fits = |&(at, &byte): &(usize, &u8)| match at.checked_sub(MAGIC.len()) {
        None => byte == MAGIC[at],
        Some(0) => byte == VERSION,
        Some(1) => Params::parse(byte, 0).is_ok(),
        Some(_) => byte & Flag::Log as u8 != 0,
    };
    bytes.iter().enumerate().take(TELLING).take_while(fits).count()
}

/// Whether `start` is what writers leave that lose power within their first header: pieces of
/// one, and zeros. The second value says whether one piece is long enough to leave no doubt.
pub(crate) fn is_torn_start(mut start: &[u8]) -> (bool, bool) {
    loop {
        start = &start[start.iter().take_while(|&&byte| byte == 0).count()..];
        match telling_bytes(start) {
            0 => return (start.is_empty(), false),
            TELLING => return (true, true),
            len => start = &start[len..],
        }
    }
}

pub(crate) enum Extent {
    NoHeader,
    /// It takes this many bytes to say more.
    Needs(usize),
    /// A header of this length and a link are there, if the checksum agrees.
    Header(usize),
}

/// Follows the lengths in what may be a run's header, and counts the steps as `work`.
pub(crate) fn header_extent(bytes: &[u8], work: &mut u64) -> Extent {
    if telling_bytes(bytes) < bytes.len().min(TELLING) {
        return Extent::NoHeader;
    }
    let Some(&count) = bytes.get(BEFORE_SLOTS - 1) else { return Extent::Needs(bytes.len() + 1) };
    let mut end = BEFORE_SLOTS;
    for _ in 0..count {
        *work += 1;
        let Some(prefix) = bytes.get(end..).and_then(<[u8]>::first_chunk) else {
            return Extent::Needs(end + slot::PREFIX);
        };
        match Slot::parse_prefix(*prefix) {
            (1.., len @ ..=slot::MAX_BODY) => end += slot::PREFIX + len,
            _ => return Extent::NoHeader,
        }
    }
    let len = end + AFTER_SLOTS;
    if bytes.len() < len + LINK_LEN { Extent::Needs(len + LINK_LEN) } else { Extent::Header(len) }
}
