//! Where each segment lies.

use std::ops::Range;

use super::params::{Flag, Params};
use super::signature::SIGNATURE_LEN;
use crate::base::error::Error;

/// The plaintext bytes in every segment but the last, which is shorter.
pub const SEGMENT_SIZE: usize = 65536;
pub(crate) const TAG_SIZE: usize = 16;
pub(crate) const SEALED_SIZE: usize = SEGMENT_SIZE + TAG_SIZE;

pub(crate) type Tag = [u8; TAG_SIZE];

/// What stands before segment 0.
pub(crate) const NO_TAG: Tag = [0; TAG_SIZE];

const END_MARK: &[u8] = b"\x89SIVEND\n";

/// Segments of one size from some offset on, of which only the last is shorter.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    start: u64,
    full_len: usize,
    has_tags: bool,
    /// The bytes after the last segment.
    pub trailer: usize,
    /// The last of them.
    pub end_mark: &'static [u8],
}

impl Layout {
    pub const PLAINTEXT: Self = Self::bare(0, SEGMENT_SIZE, false);

    /// With nothing after the last segment.
    pub const fn bare(start: u64, full_len: usize, has_tags: bool) -> Self {
        Self { start, full_len, has_tags, trailer: 0, end_mark: &[] }
    }

    /// The payload of a container.
    pub fn after_header(header_size: u64, params: Params) -> Self {
        let signature = if params.has(Flag::Signature) { SIGNATURE_LEN } else { 0 };
        let end_mark = if params.has(Flag::EndMark) { END_MARK } else { &[] };
        Self {
            trailer: signature + end_mark.len(),
            end_mark,
            ..Self::bare(header_size, SEALED_SIZE, true)
        }
    }

    /// What a trailer holds before its end mark.
    pub fn signature_in(self, trailer: &[u8]) -> Result<&[u8], Error> {
        trailer.strip_suffix(self.end_mark).ok_or(Error::NoEndMark)
    }

    pub fn has_tags(self) -> bool {
        self.has_tags
    }

    /// The bytes of a segment that is not the last.
    pub fn full_len(self) -> usize {
        self.full_len
    }

    /// Where segment `index` starts.
    pub fn offset(self, index: u64) -> u64 {
        self.start + index * self.full_len() as u64
    }

    /// Where the tag that segment `index` needs starts, if that is stored.
    pub fn previous_tag(self, index: u64) -> Option<u64> {
        (self.has_tags && index > 0).then(|| self.offset(index) - TAG_SIZE as u64)
    }

    /// The index and length of the last segment, if the input ends at `end`.
    pub fn locate(self, end: u64) -> (u64, usize) {
        let (len, full) =
            (end.saturating_sub(self.start + self.trailer as u64), self.full_len() as u64);
        (len / full, (len % full) as usize)
    }

    /// The plaintext's length, if the payload ends at `end`.
    pub fn claimed_len(self, end: u64) -> Result<u64, Error> {
        match self.locate(end) {
            (_, ..TAG_SIZE) => Err(Error::Truncated),
            (index, stored) => Ok(plaintext_of(index, stored).end),
        }
    }
}

/// The plaintext bytes that segment `index` holds, if it is stored in `stored_len` bytes.
pub(crate) fn plaintext_of(index: u64, stored_len: usize) -> Range<u64> {
    let start = Layout::PLAINTEXT.offset(index);
    start..start + stored_len.saturating_sub(TAG_SIZE) as u64
}

pub(crate) fn segment_at(plaintext_offset: u64) -> u64 {
    plaintext_offset / SEGMENT_SIZE as u64
}

/// The segments that hold these plaintext bytes.
pub(crate) fn segments_of(plaintext: &Range<u64>) -> Range<u64> {
    segment_at(plaintext.start)..plaintext.end.div_ceil(SEGMENT_SIZE as u64)
}
