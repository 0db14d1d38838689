//! One data frame, to and from its plaintext.

use super::bytes::Bytes;
use super::contexts::{Compressor, Decompressor};
use super::layout::{BAD_FRAME, FRAME_SIZE};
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
    /// Appends a frame to `frames`.
    pub fn compress(&mut self, input: &[u8], level: u8, frames: &mut Bytes) -> Result<(), Error> {
        let start = frames.len();
        frames.resize(start + zstd::zstd_safe::compress_bound(input.len()))?;
        let context = self.compressor.take().or_else(Compressor::new).ok_or(NO_MEMORY)?;
        let len = self.compressor.insert(context).run(input, level, &mut frames[start..]);
        frames.truncate(start + len.ok_or(NO_MEMORY)?);
        Ok(())
    }

    /// Tries samples from all over a large frame, in a hundredth of the time. Whoever asks for
    /// more than the usual level gets a full try.
    pub fn may_shrink(&mut self, input: &[u8], level: u8) -> Result<bool, Error> {
        const SAMPLES: usize = 32;
        const SAMPLE: usize = 256;
        if level > 3 || input.len() < FRAME_SIZE / 4 {
            return Ok(true);
        }
        let (mut samples, mut frame) = (Bytes::default(), Bytes::default());
        samples.resize(SAMPLES * SAMPLE)?;
        for (sample, part) in samples.chunks_mut(SAMPLE).zip(input.chunks(input.len() / SAMPLES)) {
            sample.copy_from_slice(&part[part.len() / 2..][..SAMPLE]);
        }
        self.compress(&samples, 1, &mut frame).map(|()| frame.len() < samples.len())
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
