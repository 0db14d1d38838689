//! Undoing frames one at a time, for `Read` and `Seek`.

use std::io::{self, Read, Seek};

use super::bytes::Bytes;
use super::codec::Codec;
use super::decoder::IndexDecoder;
use super::layout::{self, BAD_FRAME, FRAME_SIZE};
use super::splitter::{Frame, Splitter};
use super::table::{Table, in_plaintext};
use crate::base::error::Error;
use crate::stream::reader::SegmentReader;

/// What finds the next frame.
enum Guide {
    /// The frames before it. Such a read checks the table at its end.
    Sequence(Box<Splitter>),
    /// The table, once there has been a seek. It comes with room for a frame.
    Table(Table, Bytes),
}

/// It must not be used after an error.
pub(crate) struct FrameReader<R> {
    segments: SegmentReader<R>,
    guide: Guide,
    codec: Codec,
    plaintext: Bytes,
    /// Where `plaintext` starts, if it holds a frame's.
    held: Option<u64>,
    /// Where the frame at which the segments stand starts in the plaintext.
    next: u64,
    position: u64,
}

impl<R: Read> FrameReader<R> {
    pub fn new(segments: SegmentReader<R>) -> Self {
        let (guide, (codec, plaintext)) =
            (Guide::Sequence(Splitter::new().into()), Default::default());
        Self { segments, guide, codec, plaintext, held: None, next: 0, position: 0 }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        loop {
            if let Some(start) = self.held {
                let len = self.plaintext.len();
                let rest = &self.plaintext[(self.position - start).min(len as u64) as usize..];
                if !rest.is_empty() || len < FRAME_SIZE {
                    let count = buffer.len().min(rest.len());
                    buffer[..count].copy_from_slice(&rest[..count]);
                    self.position += count as u64;
                    return Ok(count);
                }
            }
            self.load().map_err(|error| in_plaintext(error, Some(self.next)))?;
            self.held = Some(self.next);
            self.next += FRAME_SIZE as u64;
        }
    }

    fn load(&mut self) -> Result<(), Error> {
        match &mut self.guide {
            Guide::Table(table, frame) => {
                let number = table.frame_at(self.next);
                let (stored, plaintext) =
                    (table.stored(number..number + 1), table.plaintext(number));
                frame.resize((stored.end - stored.start) as usize)?;
                fill(&mut self.segments, frame)?;
                match layout::content_len(frame)? {
                    len if len as u64 == plaintext.end - plaintext.start => {
                        self.codec.expand(frame, len, &mut self.plaintext)
                    }
                    _ => Err(BAD_FRAME),
                }
            }
            // After the last data frame this goes on to the end, so that is verified first.
            Guide::Sequence(splitter) => {
                let mut index = IndexDecoder::default();
                loop {
                    let count = self.segments.read(splitter.room()?)?;
                    if count == 0 {
                        return splitter.finish();
                    }
                    match splitter.advance(count)? {
                        Some(Frame::Data { len }) => {
                            self.codec.expand(&splitter.frame, len, &mut self.plaintext)?;
                            if len == FRAME_SIZE {
                                return Ok(());
                            }
                        }
                        Some(Frame::Index) => index.take(&splitter.frame, &mut io::sink())?,
                        None => {}
                    }
                }
            }
        }
    }
}

impl<R: Read + Seek> FrameReader<R> {
    /// The position must be set anew after this.
    pub fn verified_len(&mut self) -> Result<u64, Error> {
        Ok(self.table()?.plaintext_len)
    }

    pub fn set_position(&mut self, position: u64) -> Result<(), Error> {
        let start = position - position % FRAME_SIZE as u64;
        let is_at_hand = self.held.unwrap_or(self.next) == start;
        self.position = position;
        if is_at_hand && matches!(self.guide, Guide::Sequence(_)) {
            return Ok(());
        }
        let held = self.held;
        let table = self.table()?;
        let mut number = table.frame_at(position);
        let is_held = held == Some(table.plaintext(number).start);
        number += usize::from(is_held);
        let stored = table.stored(number..number).start;
        (self.held, self.next) = (held.filter(|_| is_held), number as u64 * FRAME_SIZE as u64);
        self.segments.set_position(stored)
    }

    fn table(&mut self) -> Result<&Table, Error> {
        if let Guide::Sequence(_) = self.guide {
            let segments = &mut self.segments;
            let table = segments.verified_len().and_then(|len| {
                Table::load(len, |offset, buffer| {
                    segments.set_position(offset)?;
                    fill(segments, buffer)
                })
            });
            self.guide =
                Guide::Table(table.map_err(|it| in_plaintext(it, None))?, Bytes::default());
        }
        let Guide::Table(table, _) = &self.guide else { unreachable!("it was just loaded") };
        Ok(table)
    }
}

fn fill(segments: &mut SegmentReader<impl Read>, mut buffer: &mut [u8]) -> Result<(), Error> {
    while !buffer.is_empty() {
        match segments.read(buffer)? {
            0 => return Err(Error::InputChanged),
            count => buffer = &mut buffer[count..],
        }
    }
    Ok(())
}
