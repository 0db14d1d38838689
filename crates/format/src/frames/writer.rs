//! From plaintext to frames.

use std::io::{Read, Write};

use super::layout::{self, FRAME_SIZE, INDEX, MAX_FRAMES, PADDING, PAIR};
use super::queue::{Job, Queue, Task};
use crate::base::error::Error;
use crate::base::threads::Threads;
use crate::io::transfer::read_fully;
use crate::stream::writer::SegmentWriter;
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
    queue: Queue,
    /// Whole frames, and then the one that is being filled.
    job: Job,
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
    pub fn new(segments: SegmentWriter<W>, framing: Framing, threads: Threads) -> Self {
        let output = Output { segments, table: Vec::new(), len: 0 };
        Self {
            framing,
            queue: Queue::new(threads),
            job: Job::default(),
            has_short_frames: false,
            output,
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<usize, Error> {
        let taken = bytes.len().min(FRAME_SIZE - self.open_len());
        self.job.input.extend(&bytes[..taken])?;
        if self.open_len() == FRAME_SIZE {
            self.submit(false)?;
        }
        Ok(taken)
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
        self.job.ends.push((self.job.input.len(), 0));
        Ok(())
    }

    fn open_len(&self) -> usize {
        self.job.input.len() - self.job.ends.last().map_or(0, |end| end.0)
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
        self.job.ends.push((self.job.input.len(), 0));
        self.job.task = Task::Compress { level: self.framing.level };
        self.queue.push(std::mem::take(&mut self.job));
        self.deliver(false, is_index)?;
        self.job = self.queue.spare.pop().unwrap_or_default();
        self.job.input.truncate(0);
        self.job.ends.clear();
        Ok(())
    }

    fn deliver(&mut self, all: bool, is_index: bool) -> Result<(), Error> {
        while let Some(mut job) = self.queue.pop(all) {
            job.failure.take().map_or(Ok(()), Err)?;
            if is_index {
                self.output.index_frame(&job.output)?;
            } else {
                for (start, end) in [(0, 0)].iter().chain(&job.ends).zip(&job.ends) {
                    self.output.add_entry(end.1 - start.1, end.0 - start.0)?;
                }
                self.output.put(&job.output)?;
            }
            self.queue.spare.push(job);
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

    fn index_frame(&mut self, inner: &[u8]) -> Result<(), Error> {
        self.add_entry(PAIR + inner.len(), 0)?;
        self.put(&layout::pair(INDEX, inner.len()))?;
        self.put(inner)
    }

    fn finish(mut self, pads: bool) -> Result<W, Error> {
        const ZEROS: &[u8] = &[0; 4096];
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
