//! From plaintext to frames.

use std::io::{Read, Write};

use super::codec::Codec;
use super::contexts::Compressor;
use super::jobs::{Compression, Planned};
use super::layout::{self, FRAME_SIZE, INDEX, MAX_FRAMES, PADDING, PAIR};
use crate::base::error::Error;
use crate::base::threads::{Helpers, Threads};
use crate::encoding::encoded::Encoded;
use crate::io::transfer::{ZEROS, read_fully};
use crate::keys::derivation::SharedKeyMaker;
use crate::parallel::queue::{JOBS_PER_THREAD, Queue};
use crate::parallel::writer::{self, SegmentWriter};
use crate::wire::layout::SEGMENT_SIZE;
use crate::wire::params::Flag;
use crate::wire::position::Place;

/// Short frames go to a thread together, once they hold this much.
const BATCH: usize = 256 << 10;

/// How to make frames.
#[derive(Clone, Copy, Default)]
pub(crate) struct Framing {
    /// 0 stores the plaintext as it is.
    pub level: u8,
    pub pads: bool,
}

/// It must not be used after an error.
pub(crate) struct FrameWriter<W> {
    framing: Framing,
    queue: Queue<Compression>,
    /// Jobs that came back, for their buffers.
    spare: Vec<Compression>,
    probe: Codec,
    /// Whole frames, and then the one that is being filled.
    job: Compression,
    has_short_frames: bool,
    output: Output<W>,
}

struct Output<W> {
    segments: SegmentWriter<W>,
    /// An entry for each frame so far.
    table: Vec<[u8; PAIR]>,
    len: u64,
}

impl<W: Write> FrameWriter<W> {
    pub fn new(
        keys: SharedKeyMaker,
        output: Encoded<W>,
        framing: Framing,
        threads: Threads,
    ) -> Result<Self, Error> {
        let for_frames = match framing.level {
            0 => FRAME_SIZE,
            level => {
                2 * (JOBS_PER_THREAD + 1) * (FRAME_SIZE + BATCH)
                    + Compressor::memory(level, FRAME_SIZE)
            }
        };
        let helpers =
            Helpers::new(threads, for_frames + writer::MEMORY + output.encoding().memory());
        let segments = SegmentWriter::new(keys, output, helpers.clone())?;
        let (queue, output) = (Queue::new(helpers), Output { segments, table: Vec::new(), len: 0 });
        let (spare, probe, job, has_short_frames) = Default::default();
        Ok(Self { framing, queue, spare, probe, job, has_short_frames, output })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<usize, Error> {
        let taken = bytes.len().min(FRAME_SIZE - self.open_len());
        self.job.input.extend(&bytes[..taken])?;
        if self.open_len() == FRAME_SIZE {
            self.submit(false)?;
        }
        Ok(taken)
    }

    /// Has `fill` write `left` bytes in place.
    pub fn write_with(
        &mut self,
        mut left: u64,
        mut fill: impl FnMut(&mut [u8]),
    ) -> Result<(), Error> {
        while left > 0 {
            let (start, len) =
                (self.job.input.len(), left.min((FRAME_SIZE - self.open_len()) as u64));
            self.job.input.resize(start + len as usize)?;
            fill(&mut self.job.input[start..]);
            left -= len;
            if self.open_len() == FRAME_SIZE {
                self.submit(false)?;
            }
        }
        Ok(())
    }

    /// For before anything is written.
    pub fn allow_short_frames(&mut self) {
        self.has_short_frames |=
            self.job.input.is_empty() && self.output.segments.add_flag(Flag::ShortFrames);
    }

    pub fn set_place(&mut self, place: Place) {
        self.allow_short_frames();
        if self.has_short_frames {
            self.output.segments.set_place(place);
        }
    }

    pub fn end_frame(&mut self) -> Result<(), Error> {
        if !self.has_short_frames || self.open_len() == 0 {
            return Ok(());
        } else if self.job.input.len() >= BATCH {
            return self.submit(false);
        }
        self.close_frame()
    }

    fn open_len(&self) -> usize {
        self.job.input.len() - self.job.frames.last().map_or(0, |frame| frame.input.end)
    }

    fn close_frame(&mut self) -> Result<(), Error> {
        let input = self.job.input.len() - self.open_len()..self.job.input.len();
        let mut level = self.framing.level;
        if level > 0 && !self.probe.may_shrink(&self.job.input[input.clone()], level)? {
            level = 0;
        }
        self.job.frames.push(Planned { input, level, output: 0..0 });
        Ok(())
    }

    /// Takes all of `input` with no copy between, and returns its length.
    pub fn write_from(&mut self, input: &mut impl Read) -> Result<u64, Error> {
        let mut total = 0;
        loop {
            let (buffer, start) = (&mut self.job.input, total as usize % FRAME_SIZE);
            let end = if total == 0 { SEGMENT_SIZE } else { FRAME_SIZE };
            buffer.resize(end)?;
            let len = read_fully(input, &mut buffer[start..])?;
            buffer.truncate(start + len);
            total += len as u64;
            if start + len < end {
                return Ok(total);
            } else if end == FRAME_SIZE {
                self.submit(false)?;
            }
        }
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.deliver(true, false)?;
        self.output.segments.flush()
    }

    pub fn finish(mut self, index: &[u8]) -> Result<W, Error> {
        // The last data frame is the first that is not full, or among short ones, the empty one.
        self.end_frame()?;
        self.submit(false)?;
        self.deliver(true, false)?;
        if self.has_short_frames {
            self.framing.level = 0;
        }
        for piece in index.chunks(FRAME_SIZE) {
            self.job.input.extend(piece)?;
            self.submit(true)?;
        }
        self.deliver(true, true)?;
        self.output.finish(self.framing.pads)
    }

    /// Ends the open frame, and hands all over.
    fn submit(&mut self, is_index: bool) -> Result<(), Error> {
        self.close_frame()?;
        match std::mem::take(&mut self.job) {
            job if job.frames.iter().all(|frame| frame.level == 0) => self.queue.push_done(job),
            job => self.queue.push(job, true),
        }
        self.deliver(false, is_index)?;
        self.job = self.spare.pop().unwrap_or_default();
        self.job.input.truncate(0);
        self.job.frames.clear();
        Ok(())
    }

    fn deliver(&mut self, all: bool, is_index: bool) -> Result<(), Error> {
        while let Some(mut job) = self.queue.pop(all) {
            job.failure.take().map_or(Ok(()), Err)?;
            for frame in &job.frames {
                let compressed = (frame.level > 0).then(|| &job.output[frame.output.clone()]);
                self.output.frame(&job.input[frame.input.clone()], compressed, is_index)?;
            }
            self.spare.push(job);
        }
        Ok(())
    }
}

impl<W: Write> Output<W> {
    fn add_entry(&mut self, stored: usize, content: usize) -> Result<(), Error> {
        if self.table.len() == MAX_FRAMES as usize {
            return Err(Error::TooManyFrames);
        }
        self.table.push(layout::pair(stored as u32, content));
        Ok(())
    }

    fn put(&mut self, mut bytes: &[u8]) -> Result<(), Error> {
        self.len += bytes.len() as u64;
        while !bytes.is_empty() {
            bytes = &bytes[self.segments.write(bytes)?..];
        }
        Ok(())
    }

    fn frame(
        &mut self,
        content: &[u8],
        compressed: Option<&[u8]>,
        is_index: bool,
    ) -> Result<(), Error> {
        let (header, blocks) =
            (layout::raw_header(content.len()), || layout::raw_layout(content.len()));
        let raw_len = || header.len() + 3 * blocks().count() + content.len();
        let len = compressed.map_or_else(raw_len, <[u8]>::len);
        if is_index {
            self.add_entry(PAIR + len, 0)?;
            self.put(&layout::pair(INDEX, len))?;
        } else {
            self.add_entry(len, content.len())?;
        }
        if let Some(frame) = compressed {
            return self.put(frame);
        }
        self.put(&header)?;
        blocks().try_for_each(|(header, share)| {
            self.put(&header).and_then(|()| self.put(&content[share]))
        })
    }

    fn finish(mut self, pads: bool) -> Result<W, Error> {
        let unpadded = self.len + layout::table_len(self.table.len() as u32);
        for len in layout::padding(unpadded).take_while(|_| pads) {
            self.add_entry(len, 0)?;
            self.put(&layout::pair(PADDING, len - PAIR))?;
            for done in (PAIR..len).step_by(ZEROS.len()) {
                self.put(&ZEROS[..ZEROS.len().min(len - done)])?;
            }
        }
        let table = std::mem::take(&mut self.table);
        self.put(&layout::table_header(table.len() as u32))?;
        self.put(table.as_flattened())?;
        self.put(&layout::table_footer(table.len() as u32))?;
        self.segments.finish()
    }
}
