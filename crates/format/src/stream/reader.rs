use std::io::{Read, Seek, SeekFrom};

use super::segment::Payload;
use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::io::hold_back::HoldBack;
use crate::io::transfer::{read_fully, retry};
use crate::wire::layout::{
    Layout, NO_TAG, SEALED_SIZE, SEGMENT_SIZE, TAG_SIZE, Tag, plaintext_of, segment_at,
};

/// Opens one segment at a time. It must not be used after an error.
pub(crate) struct SegmentReader<R> {
    input: HoldBack<R>,
    payload: Payload,
    segment: Buffer,
    /// The index and plaintext length of the verified segment in the buffer.
    held: Option<(u64, usize)>,
    /// The segment at which the input stands, and the tag before it.
    next_index: u64,
    tag: Tag,
    /// Where the input stands in the container, which need not start at the input's start.
    stored_position: u64,
    position: u64,
}

impl<R: Read> SegmentReader<R> {
    /// The input stands at the payload.
    pub fn new(input: R, payload: Payload) -> Result<Self, Error> {
        Ok(Self {
            input: HoldBack::new(input, payload.layout.trailer),
            segment: Buffer::new(SEALED_SIZE)?,
            held: None,
            next_index: 0,
            tag: NO_TAG,
            stored_position: payload.layout.offset(0),
            position: 0,
            payload,
        })
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        loop {
            if let Some((index, len)) = self.held {
                let start =
                    (self.position - Layout::PLAINTEXT.offset(index)).min(len as u64) as usize;
                if start < len || len < SEGMENT_SIZE {
                    let count = buffer.len().min(len - start);
                    buffer[..count].copy_from_slice(&self.segment[start..][..count]);
                    self.position += count as u64;
                    return Ok(count);
                }
            }
            self.load()?;
        }
    }

    /// Verifies the segment at which the input stands, and returns where its plaintext ends.
    fn load(&mut self) -> Result<u64, Error> {
        let (index, stored) = (self.next_index, read_fully(&mut self.input, &mut self.segment)?);
        self.stored_position += stored as u64;
        // The trailer can be checked once every segment has been read, even with seeks between.
        let is_next =
            self.payload.transcript.as_ref().is_some_and(|so_far| so_far.pieces() == index);
        let hash = is_next.then(|| blake3::hash(&self.segment[..stored]));
        self.payload.open(index, &mut self.tag, &mut self.segment[..stored])?;
        if let (Some(transcript), Some(hash)) = (&mut self.payload.transcript, hash) {
            transcript.add(&hash);
            if stored < SEALED_SIZE {
                transcript.check(self.input.held())?;
            }
        }
        (self.held, self.next_index) = (Some((index, stored - TAG_SIZE)), index + 1);
        Ok(plaintext_of(index, stored).end)
    }
}

impl<R: Read + Seek> SegmentReader<R> {
    /// Moves the input to segment `wanted`, or to the last one if that comes first.
    fn move_to(&mut self, wanted: u64) -> Result<(), Error> {
        let ((input, ahead), layout) = (self.input.restart(), self.payload.layout);
        let start = retry(|| input.stream_position())?
            .checked_sub(self.stored_position + ahead as u64)
            .ok_or(Error::NotSeekable)?;
        let size = retry(|| input.seek(SeekFrom::End(0)))?.saturating_sub(start);
        let index = wanted.min(layout.locate(size).0);
        (self.held, self.next_index, self.tag) = (None, index, NO_TAG);
        self.stored_position = layout.offset(index);
        let (offset, tag) = match layout.previous_tag(index) {
            Some(offset) => (offset, &mut self.tag[..]),
            None => (self.stored_position, &mut [][..]),
        };
        retry(|| input.seek(SeekFrom::Start(start + offset)))?;
        if read_fully(input, tag)? < tag.len() { Err(Error::InputChanged) } else { Ok(()) }
    }

    /// The position must be set anew after this.
    pub fn verified_len(&mut self) -> Result<u64, Error> {
        self.move_to(u64::MAX)?;
        let len = self.load()?;
        if matches!(self.held, Some((_, SEGMENT_SIZE))) {
            Err(Error::InputChanged)
        } else {
            Ok(len)
        }
    }

    pub fn set_position(&mut self, position: u64) -> Result<(), Error> {
        let wanted = segment_at(position);
        if self.held.map_or(self.next_index, |(index, _)| index) != wanted {
            self.move_to(wanted)?;
        }
        self.position = position;
        Ok(())
    }
}
