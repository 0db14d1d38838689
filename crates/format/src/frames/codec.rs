//! One data frame, to and from its plaintext.

use super::bytes::Bytes;
use super::contexts::{Compressor, Decompressor};
use super::layout::{BAD_FRAME, BLOCK_SIZE, DATA, FRAME_SIZE};
use crate::base::error::Error;

/// All that zstd can lack is memory, and it does not say how much.
const NO_MEMORY: Error = Error::OutOfMemory { bytes: FRAME_SIZE as u64 };

/// zstd's working memory, made at first use.
#[derive(Default)]
pub(super) struct Codec {
    compressor: Option<Compressor>,
    decompressor: Option<Decompressor>,
}

impl Codec {
    /// Appends a frame to `frames`. Level 0 gives raw blocks.
    pub fn compress(&mut self, input: &[u8], level: u8, frames: &mut Bytes) -> Result<(), Error> {
        let start = frames.len();
        frames.resize(start + zstd::zstd_safe::compress_bound(input.len()))?;
        if level == 0 {
            frames.truncate(start);
            return store(input, frames);
        }
        let context = self.compressor.take().or_else(Compressor::new).ok_or(NO_MEMORY)?;
        let len = self.compressor.insert(context).run(input, level, &mut frames[start..]);
        frames.truncate(start + len.ok_or(NO_MEMORY)?);
        Ok(())
    }

    /// Takes a frame whose header was checked, and which must hold `len` bytes.
    pub fn expand(&mut self, frame: &[u8], len: usize, output: &mut Bytes) -> Result<(), Error> {
        output.truncate(0);
        output.resize(len)?;
        let context = self.decompressor.take().or_else(Decompressor::new).ok_or(NO_MEMORY)?;
        if self.decompressor.insert(context).run(frame, output) == Some(len) {
            Ok(())
        } else {
            Err(BAD_FRAME)
        }
    }
}

fn store(input: &[u8], frame: &mut Bytes) -> Result<(), Error> {
    /// One segment, with a content size of four bytes.
    const DESCRIPTOR: u8 = 0xa0;
    for field in [&DATA.to_le_bytes()[..], &[DESCRIPTOR], &(input.len() as u32).to_le_bytes()] {
        frame.extend(field)?;
    }
    let mut rest = input;
    loop {
        let block;
        (block, rest) = rest.split_at(rest.len().min(BLOCK_SIZE));
        frame.extend(&(block.len() << 3 | usize::from(rest.is_empty())).to_le_bytes()[..3])?;
        frame.extend(block)?;
        if rest.is_empty() {
            return Ok(());
        }
    }
}
