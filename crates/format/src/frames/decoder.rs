//! Undoing frames in order, with no table to go by.

use std::io::{self, IoSlice, Write};
use std::mem;

use super::bytes::Bytes;
use super::codec::Codec;
use super::expander::Expander;
use super::layout::{self, FRAME_SIZE};
use super::queue::Job;
use super::splitter::{Frame, Splitter};
use super::table::in_plaintext;
use crate::base::error::Error;
use crate::io::transfer;

/// Unwraps index frames.
#[derive(Default)]
pub(super) struct IndexDecoder {
    codec: Codec,
    piece: Bytes,
}

impl IndexDecoder {
    pub fn take(&mut self, frame: &[u8], output: &mut dyn Write) -> Result<(), Error> {
        let (inner, len) = layout::index_piece(frame)?;
        self.codec.expand(inner, len, &mut self.piece)?;
        transfer::write_all(output, &mut [IoSlice::new(&self.piece)])
    }
}

/// The stored bytes are written to it.
pub(super) struct Decoder<'a> {
    pub expander: Expander<'a>,
    splitter: Splitter,
    index_decoder: IndexDecoder,
    index: &'a mut (dyn Write + Send),
    /// Where the next data frame starts in the plaintext.
    position: u64,
    /// The last data frame waits until the table and the container's end are verified.
    last: Option<Job>,
    /// Why writing to it failed: the wanted range is done, or there is an error.
    stop: Option<Result<(), Error>>,
    /// After the expander has failed, no later frame may go out.
    has_gap: bool,
}

impl<'a> Decoder<'a> {
    pub fn new(expander: Expander<'a>, index: &'a mut (dyn Write + Send)) -> Self {
        Self {
            expander,
            splitter: Splitter::new(),
            index_decoder: IndexDecoder::default(),
            index,
            position: 0,
            last: None,
            stop: None,
            has_gap: false,
        }
    }

    /// Takes how the writing ended, and releases the frames that came before any fault.
    pub fn finish(&mut self, written: Result<(), Error>, salvages: bool) -> Result<(), Error> {
        let next_frame = self.last.is_none().then_some(self.position);
        let result = self.stop.take().unwrap_or_else(|| {
            written.map_err(|error| in_plaintext(error, next_frame))?;
            self.splitter.finish()
        });
        if !self.has_gap {
            if let Some(last) = self.last.take().filter(|_| salvages || result.is_ok()) {
                self.expander.push(last)?;
            }
            self.expander.finish()?;
        }
        result
    }

    /// Returns how many bytes it took, or none once the range is done.
    fn take(&mut self, bytes: &[u8]) -> Result<Option<usize>, Error> {
        let room = self.splitter.room()?;
        let taken = room.len().min(bytes.len());
        room[..taken].copy_from_slice(&bytes[..taken]);
        match self.splitter.advance(taken)? {
            Some(Frame::Data { len }) => {
                let plaintext = self.position..self.position + len as u64;
                self.position = plaintext.end;
                if len == FRAME_SIZE && plaintext.end <= self.expander.wanted.start {
                    self.expander.findings.reached = plaintext.end;
                    return Ok(Some(taken));
                }
                let mut job = self.expander.job(plaintext);
                mem::swap(&mut job.input, &mut self.splitter.frame);
                if len < FRAME_SIZE {
                    self.last = Some(job);
                } else {
                    self.expander.push(job).inspect_err(|_| self.has_gap = true)?;
                    return Ok((self.position < self.expander.wanted.end).then_some(taken));
                }
            }
            Some(Frame::Index) => self.index_decoder.take(&self.splitter.frame, self.index)?,
            None => {}
        }
        Ok(Some(taken))
    }
}

impl Write for Decoder<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut rest = bytes;
        while !rest.is_empty() && self.stop.is_none() {
            match self.take(rest) {
                Ok(Some(taken)) => rest = &rest[taken..],
                result => self.stop = Some(result.map(drop)),
            }
        }
        if self.stop.is_some() { Err(io::ErrorKind::Other.into()) } else { Ok(bytes.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
