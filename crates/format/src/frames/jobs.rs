//! What a thread does to frames.

use std::ops::Range;

use super::bytes::Bytes;
use super::codec::Codec;
use super::layout::{self, BAD_FRAME};
use crate::base::error::Error;
use crate::parallel::queue::Job;

/// Frames to be written.
#[derive(Default)]
pub(super) struct Compression {
    pub input: Bytes,
    pub output: Bytes,
    pub frames: Vec<Planned>,
    pub failure: Option<Error>,
}

pub(super) struct Planned {
    pub input: Range<usize>,
    /// At 0, the frame has raw blocks, which go out straight from the input.
    pub level: u8,
    pub output: Range<usize>,
}

impl Job for Compression {
    type Tools = Codec;

    fn run(&mut self, codec: &mut Codec) {
        let Self { input, output, frames, .. } = self;
        output.truncate(0);
        let compress = |frame: &mut Planned| {
            frame.output.start = output.len();
            codec.compress(&input[frame.input.clone()], frame.level, output)?;
            frame.output.end = output.len();
            Ok(())
        };
        self.failure = frames.iter_mut().filter(|it| it.level > 0).try_for_each(compress).err();
    }
}

/// One frame that was read.
#[derive(Default)]
pub(super) struct Expansion {
    pub plaintext: Range<u64>,
    pub input: Bytes,
    output: Bytes,
    /// If the frame has only such, nothing is copied. The next is last.
    raw_blocks: Vec<Range<usize>>,
    /// The plaintext that is out.
    pub piece: Range<u64>,
    pub failure: Option<Error>,
}

impl Expansion {
    /// Makes it ready for the frame that holds `plaintext`, with which the input is to be filled.
    pub fn reused(mut self, plaintext: Range<u64>) -> Self {
        self.input.truncate(0);
        self.raw_blocks.clear();
        Self { piece: plaintext.clone(), plaintext, failure: None, ..self }
    }

    pub fn len(&self) -> usize {
        (self.plaintext.end - self.plaintext.start) as usize
    }

    /// Says whether the frame can do without being run.
    pub fn find_raw_blocks(&mut self) -> bool {
        self.raw_blocks = layout::raw_blocks(&self.input, self.len()).unwrap_or_default();
        self.raw_blocks.reverse();
        self.raw_blocks
            .last()
            .inspect(|it| self.piece.end = self.piece.start + it.len() as u64)
            .is_some()
    }

    /// What [`piece`](Self::piece) stands for.
    pub fn bytes(&self) -> &[u8] {
        self.raw_blocks.last().map_or(&self.output, |block| &self.input[block.clone()])
    }

    /// Says whether there is another.
    pub fn next_piece(&mut self) -> bool {
        self.raw_blocks.pop();
        let Some(block) = self.raw_blocks.last() else { return false };
        self.piece = self.piece.end..self.piece.end + block.len() as u64;
        true
    }
}

impl Job for Expansion {
    type Tools = Codec;

    fn run(&mut self, codec: &mut Codec) {
        self.failure = match layout::content_len(&self.input) {
            Ok(len) if len == self.len() => codec.expand(&self.input, len, &mut self.output).err(),
            _ => Some(BAD_FRAME),
        };
    }
}
