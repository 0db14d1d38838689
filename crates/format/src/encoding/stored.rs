//! The bytes of a binary container, however they are stored.

use std::io::{self, Cursor, IoSliceMut, Read, Seek, SeekFrom, Write};

use super::armor::read::ArmorReader;
use crate::base::error::Error;
use crate::io::input::{Input, Source};
use crate::io::measured::Measured;
use crate::io::transfer::read_fully;

pub(crate) enum Decoded<R> {
    Binary(R),
    Armored(Box<ArmorReader<R>>),
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        match self {
            Self::Binary(input) => input.read_vectored(buffers),
            Self::Armored(armor) => armor.read_vectored(buffers),
        }
    }
}

/// An input that stands at the payload, or at the first byte of a log.
pub(crate) struct Stored<'a> {
    /// What was read too early.
    pub read_ahead: Cursor<Vec<u8>>,
    decoded: Decoded<Source<'a>>,
}

impl<'a> Stored<'a> {
    pub fn new(decoded: Decoded<Source<'a>>) -> Self {
        Self { read_ahead: Cursor::default(), decoded }
    }

    /// The whole container, if any part of it can be read directly.
    pub fn as_file(&self) -> Option<&Measured<'a>> {
        if let Decoded::Binary(source) = &self.decoded { source.as_file() } else { None }
    }

    pub fn armor(&self) -> Option<&ArmorReader<Source<'a>>> {
        if let Decoded::Armored(armor) = &self.decoded { Some(armor) } else { None }
    }

    /// From here on, damage to armor gives wrong bytes in the right places, and no error.
    pub fn tolerate_damage(&mut self) {
        if let Decoded::Armored(armor) = &mut self.decoded {
            armor.tolerate_damage();
        }
    }

    /// The first damage that was tolerated.
    pub fn tolerated(&self) -> Option<Error> {
        self.armor()?.tolerated().map(Error::Armor)
    }

    /// Makes a stream or armor a file, by a temporary copy. It stands at `position`.
    pub fn spool(&mut self, position: u64) -> Result<(), Error> {
        if self.as_file().is_some() {
            return Ok(());
        }
        let (mut file, mut buffer) =
            (tempfile::tempfile().map_err(Error::spooling)?, vec![0; 1 << 16]);
        file.seek(SeekFrom::Start(position)).map_err(Error::spooling)?;
        while let len @ 1.. = read_fully(self, &mut buffer)? {
            file.write_all(&buffer[..len]).map_err(Error::spooling)?;
        }
        self.decoded = Decoded::Binary(Input::positioned(file).open()?);
        Ok(())
    }
}

impl Read for Stored<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.read_ahead).chain(&mut self.decoded).read(buffer)
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        (&mut self.read_ahead).chain(&mut self.decoded).read_vectored(buffers)
    }
}
