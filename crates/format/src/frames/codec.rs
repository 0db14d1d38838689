//! One data frame, to and from its plaintext.

use zstd::zstd_safe::{self, CCtx, DCtx};

use super::bytes::Bytes;
use super::layout::{BAD_FRAME, BLOCK_SIZE, DATA, FRAME_SIZE};
use crate::base::buffer::Buffer;
use crate::base::error::Error;

/// All that zstd can lack is memory, and it does not say how much.
const NO_MEMORY: Error = Error::OutOfMemory { bytes: FRAME_SIZE as u64 };

/// zstd's working memory, made at first use.
///
/// It keeps the last block's literals, which are plaintext, and no safe call wipes it. So it is
/// given one more block to work on, whose literals take their place.
#[derive(Default)]
pub(super) struct Codec {
    compressor: Option<CCtx<'static>>,
    /// The last input's length and level, on which the place of the literals depends.
    compressed: Option<(usize, u8)>,
    decompressor: Option<DCtx<'static>>,
}

impl Codec {
    /// Level 0 gives raw blocks.
    pub fn compress(&mut self, input: &[u8], level: u8, frame: &mut Bytes) -> Result<(), Error> {
        frame.truncate(0);
        frame.resize(zstd_safe::compress_bound(input.len()))?;
        if level == 0 {
            return store(input, frame);
        }
        if self.compressed != Some((input.len(), level)) {
            self.overwrite_compressor();
        }
        let context = match &mut self.compressor {
            Some(context) => context,
            empty => empty.insert(CCtx::try_create().ok_or(NO_MEMORY)?),
        };
        self.compressed = Some((input.len(), level));
        let len = context.compress(&mut frame[..], input, level.into()).map_err(|_| NO_MEMORY)?;
        frame.truncate(len);
        Ok(())
    }

    /// Takes a frame whose header was checked, and which must hold `len` bytes.
    pub fn expand(&mut self, frame: &[u8], len: usize, output: &mut Bytes) -> Result<(), Error> {
        output.truncate(0);
        output.resize(len)?;
        let context = match &mut self.decompressor {
            Some(context) => context,
            empty => empty.insert(DCtx::try_create().ok_or(NO_MEMORY)?),
        };
        if context.decompress(&mut output[..], frame) == Ok(len) { Ok(()) } else { Err(BAD_FRAME) }
    }

    /// A block with no repeats is all literals. With no room for it, zstd stops there.
    fn overwrite_compressor(&mut self) {
        if let (Some(context), Some((len, level))) = (&mut self.compressor, self.compressed.take())
            && let Ok(mut filler) = Buffer::new(len)
        {
            blake3::Hasher::new().finalize_xof().fill(&mut filler[..len.min(BLOCK_SIZE)]);
            let _ = context.compress(&mut [0; 64][..], &filler, level.into());
        }
    }

    /// Literals go to the context when the output has no room to spare, and it holds 64 KiB.
    fn overwrite_decompressor(&mut self) {
        const LEN: usize = 64 << 10;
        /// One compressed block, of `LEN` literals that are all zero, and no sequences.
        const ZEROS: &[u8] = b"\x28\xb5\x2f\xfd\xa0\0\0\x01\0\x2d\0\0\x0d\0\x10\0\0";
        if let Some(context) = &mut self.decompressor
            && let Ok(mut output) = Buffer::new(LEN)
        {
            let result = context.decompress(&mut output[..], ZEROS);
            debug_assert_eq!(result, Ok(LEN));
        }
    }
}

impl Drop for Codec {
    fn drop(&mut self) {
        self.overwrite_compressor();
        self.overwrite_decompressor();
    }
}

fn store(input: &[u8], frame: &mut Bytes) -> Result<(), Error> {
    /// One segment, with a content size of four bytes.
    const DESCRIPTOR: u8 = 0xa0;
    frame.truncate(0);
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
