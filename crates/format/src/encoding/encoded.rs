use std::io::{IoSlice, Write};

use sivcrypt_core::Backend;
use sivcrypt_core::gf256::Multiplier;

use super::armor::write::{ArmorWriter, Lines};
use super::repair::write::{Ahead, BlockWriter, MEMORY};
use crate::base::error::Error;
use crate::base::limits::MAX_PARITY;
use crate::base::threads::Threads;
use crate::io::transfer;

/// How a binary container is to be stored.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Encoding {
    #[default]
    Binary,
    Armor,
    /// Repair blocks, with this percent of parity.
    Blocks(u8, Backend),
}

/// The share of the encoding that any thread can do, ahead of its turn to write.
#[derive(Default)]
pub(crate) struct Prepared {
    lines: Lines,
    blocks: Ahead,
}

impl Encoding {
    /// Binary, with repair data unless `percent` is 0.
    pub fn with_parity(percent: u8, backend: Backend) -> Result<Self, Error> {
        match percent {
            0 => Ok(Self::Binary),
            1..=MAX_PARITY => Ok(Self::Blocks(percent, backend)),
            _ => Err(Error::InvalidParity),
        }
    }

    /// About what it needs for each thread.
    pub fn memory(self) -> usize {
        match self {
            Self::Binary => 0,
            Self::Armor => 1 << 20,
            Self::Blocks(..) => MEMORY,
        }
    }

    /// Prepares `pieces`, which start at `offset` in the container.
    pub fn prepare(self, prepared: &mut Prepared, offset: u64, pieces: &[IoSlice<'_>]) {
        match self {
            Self::Binary => {}
            Self::Armor => prepared.lines.prepare(offset, pieces),
            Self::Blocks(..) => prepared.blocks.prepare(offset, pieces),
        }
    }
}

/// An output that takes the bytes of a binary container, and stores them in an encoding.
pub(crate) enum Encoded<W> {
    Binary(W),
    Armored(Box<ArmorWriter<W>>),
    Blocks(Box<BlockWriter<W>>, Encoding),
}

impl<W: Write> Encoded<W> {
    pub fn new(output: W, encoding: Encoding, threads: Threads) -> Result<Self, Error> {
        Ok(match encoding {
            Encoding::Binary => Self::Binary(output),
            Encoding::Armor => Self::Armored(Box::new(ArmorWriter::new(output))),
            Encoding::Blocks(percent, backend) => {
                let blocks = BlockWriter::new(output, percent, Multiplier::new(backend), threads)?;
                Self::Blocks(Box::new(blocks), encoding)
            }
        })
    }

    pub fn encoding(&self) -> Encoding {
        match self {
            Self::Binary(_) => Encoding::Binary,
            Self::Armored(_) => Encoding::Armor,
            Self::Blocks(_, encoding) => *encoding,
        }
    }

    pub fn write(&mut self, pieces: &mut [IoSlice<'_>]) -> Result<(), Error> {
        match self {
            Self::Binary(output) => transfer::write_all(output, pieces),
            Self::Armored(armor) => armor.write(pieces),
            Self::Blocks(blocks, _) => transfer::write_all(blocks, pieces),
        }
    }

    /// Like `write`, for pieces that went through [`Encoding::prepare`].
    pub fn write_prepared(
        &mut self,
        pieces: &mut [IoSlice<'_>],
        prepared: &mut Prepared,
    ) -> Result<(), Error> {
        match self {
            Self::Binary(_) => self.write(pieces),
            Self::Armored(armor) => armor.write_prepared(&mut prepared.lines),
            Self::Blocks(blocks, _) => {
                blocks.write_prepared(pieces, &mut prepared.blocks).map_err(Error::writing)
            }
        }
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        match self {
            Self::Binary(output) => transfer::flush(output),
            Self::Armored(armor) => armor.flush(),
            Self::Blocks(blocks, _) => transfer::flush(blocks),
        }
    }

    /// Ends the encoding, flushes, and gives the output back.
    pub fn finish(self) -> Result<W, Error> {
        let mut output = match self {
            Self::Binary(output) => output,
            Self::Armored(armor) => armor.finish()?,
            Self::Blocks(blocks, _) => blocks.finish().map_err(Error::writing)?,
        };
        transfer::flush(&mut output)?;
        Ok(output)
    }
}
