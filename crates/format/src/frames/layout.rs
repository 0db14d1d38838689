//! The bytes around the compressor's: frame headers (RFC 8878), the seek table, and padding.

use std::ops::Range;

use crate::base::error::{Error, FrameFault};

/// The most plaintext in a data frame.
pub(crate) const FRAME_SIZE: usize = 1 << 20;
/// No frame but the table is longer.
pub(super) const MAX_STORED: usize = 2 << 20;
pub(super) const MAX_FRAMES: u32 = 1 << 27;
const BLOCK_SIZE: usize = 128 << 10;

const DATA: u32 = 0xFD2F_B528;
pub(super) const PADDING: u32 = 0x184D_2A50;
pub(super) const INDEX: u32 = 0x184D_2A51;
pub(super) const TABLE: u32 = 0x184D_2A5E;
const TABLE_END: u32 = 0x8F92_EAB1;

/// The header of a skippable frame, and an entry of the table, are two words each.
pub(super) const PAIR: usize = 8;
pub(super) const FOOTER: usize = 9;

pub(super) const BAD_FRAME: Error = Error::Frames(FrameFault::BadFrame);
pub(super) const BAD_TABLE: Error = Error::Frames(FrameFault::BadTable);

pub(super) fn pair(first: u32, second: usize) -> [u8; PAIR] {
    (u64::from(first) | (second as u64) << 32).to_le_bytes()
}

pub(super) fn unpair(bytes: [u8; PAIR]) -> (u32, usize) {
    let both = u64::from_le_bytes(bytes);
    (both as u32, (both >> 32) as usize)
}

pub(super) fn table_len(frames: u32) -> u64 {
    (PAIR + FOOTER) as u64 + PAIR as u64 * u64::from(frames)
}

pub(super) fn table_header(frames: u32) -> [u8; PAIR] {
    pair(TABLE, table_len(frames) as usize - PAIR)
}

/// The byte between the count and the magic says that there are no checksums.
pub(super) fn table_footer(frames: u32) -> [u8; FOOTER] {
    let ([a, b, c, d], [e, f, g, h]) = (frames.to_le_bytes(), TABLE_END.to_le_bytes());
    [a, b, c, d, 0, e, f, g, h]
}

/// The lengths of the padding frames that bring `len` to the least Padmé length that fits.
pub(super) fn padding(len: u64) -> impl Iterator<Item = usize> {
    let padme = |len: u64| {
        let exponent = len.ilog2();
        len.next_multiple_of(1 << (exponent - exponent.ilog2() - 1))
    };
    // A frame costs at least its header, and its entry in the table.
    let gap = match padme(len.max(1024)) - len {
        gap if gap == 0 || gap >= 2 * PAIR as u64 => gap,
        _ => padme(len + 2 * PAIR as u64) - len,
    };
    let count = gap.div_ceil((MAX_STORED + PAIR) as u64);
    (0..count).map(move |number| ((gap + number) / count) as usize - PAIR)
}

/// How far the start of a data frame has been walked.
#[derive(Default)]
pub(super) struct Walk {
    next_block: usize,
}

/// What the start of a data frame tells.
#[derive(Debug, PartialEq)]
pub(super) enum Extent {
    /// It takes this many bytes to tell more.
    Needs(usize),
    Known {
        stored: usize,
        content: usize,
    },
}

impl Walk {
    /// Each call takes the same frame's start, at least as long as before.
    pub fn advance(&mut self, start: &[u8]) -> Result<Extent, Error> {
        let Some(&[a, b, c, d, descriptor]) = start.first_chunk() else {
            return Ok(Extent::Needs(5));
        };
        let has_window = descriptor & 0x20 == 0;
        let size_len = [usize::from(!has_window), 2, 4, 8][usize::from(descriptor >> 6)];
        // The low bits are a reserved one, and a dictionary's.
        if u32::from_le_bytes([a, b, c, d]) != DATA || descriptor & 0x0b != 0 || size_len == 0 {
            return Err(BAD_FRAME);
        }
        let header_len = 5 + usize::from(has_window) + size_len;
        let Some(size) = start.get(header_len - size_len..header_len) else {
            return Ok(Extent::Needs(header_len));
        };
        let content = little_endian(size) + if size_len == 2 { 256 } else { 0 };
        if content > FRAME_SIZE as u64 || has_window && start[5] > 10 << 3 {
            return Err(BAD_FRAME);
        }

        self.next_block = self.next_block.max(header_len);
        while let Some(header) = start.get(self.next_block..self.next_block + 3) {
            let header = little_endian(header) as usize;
            let is_one_byte_repeated = header & 6 == 2;
            let end = self.next_block + 3 + if is_one_byte_repeated { 1 } else { header >> 3 };
            let stored = end + usize::from(descriptor & 4);
            if stored > MAX_STORED {
                return Err(BAD_FRAME);
            } else if header & 1 == 1 {
                return Ok(Extent::Known { stored, content: content as usize });
            }
            self.next_block = end;
        }
        Ok(Extent::Needs(self.next_block + 3))
    }
}

/// The content size of what must be exactly one data frame.
pub(super) fn content_len(frame: &[u8]) -> Result<usize, Error> {
    match Walk::default().advance(frame)? {
        Extent::Known { stored, content } if stored == frame.len() => Ok(content),
        _ => Err(BAD_FRAME),
    }
}

/// How a frame of raw blocks starts: one segment, with a content size of four bytes.
pub(super) fn raw_header(content: usize) -> [u8; 9] {
    let ([a, b, c, d], [e, f, g, h]) = (DATA.to_le_bytes(), (content as u32).to_le_bytes());
    [a, b, c, d, 0xa0, e, f, g, h]
}

/// The header of each block of such a frame, and its share of the content.
pub(super) fn raw_layout(content: usize) -> impl Iterator<Item = ([u8; 3], Range<usize>)> {
    (0..content.max(1)).step_by(BLOCK_SIZE).map(move |start| {
        let end = content.min(start + BLOCK_SIZE);
        let [a, b, c, ..] = ((end - start) << 3 | usize::from(end == content)).to_le_bytes();
        ([a, b, c], start..end)
    })
}

/// Where the content lies, if the frame is laid out just so.
pub(super) fn raw_blocks(frame: &[u8], content: usize) -> Option<Vec<Range<usize>>> {
    let (mut rest, mut blocks) = (frame.strip_prefix(&raw_header(content))?, Vec::new());
    for (header, share) in raw_layout(content) {
        rest = rest.strip_prefix(&header)?.get(share.len()..)?;
        blocks.push(frame.len() - rest.len() - share.len()..frame.len() - rest.len());
    }
    rest.is_empty().then_some(blocks)
}

/// The data frame inside an index frame, and its content size.
pub(super) fn index_piece(frame: &[u8]) -> Result<(&[u8], usize), Error> {
    let (&header, inner) = frame.split_first_chunk().ok_or(BAD_FRAME)?;
    match content_len(inner)? {
        len @ 1.. if unpair(header) == (INDEX, inner.len()) => Ok((inner, len)),
        _ => Err(BAD_FRAME),
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_reaches_the_least_padme_length_that_fits() {
        let is_padme = |len: u64| len.trailing_zeros() + len.ilog2().ilog2() + 1 >= len.ilog2();
        for len in (26..5000).chain([(1 << 27) + 1, (1 << 27) - 15, (1 << 28) - (2 << 20) - 9]) {
            let fits = |total: &u64| *total >= 1024 && (*total == len || *total >= len + 16);
            let expected = (len..).filter(fits).find(|&total| is_padme(total));
            assert!(padding(len).all(|frame| (PAIR..=MAX_STORED).contains(&frame)));
            let added: usize = padding(len).map(|frame| frame + PAIR).sum();
            assert_eq!(Some(len + added as u64), expected, "{len}");
        }
    }
}
