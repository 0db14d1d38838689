use std::io::{self, IoSliceMut, Read, Seek, SeekFrom};

use super::armor::read::ArmorReader;
use crate::base::error::Error;

/// The bytes of a binary container, however they are stored.
pub(crate) enum Decoded<R> {
    Binary(R),
    Armored(Box<ArmorReader<R>>),
}

impl<R> Decoded<R> {
    pub fn armor(&self) -> Option<&ArmorReader<R>> {
        match self {
            Self::Binary(_) => None,
            Self::Armored(armor) => Some(armor),
        }
    }

    /// From here on, damage to the encoding gives wrong bytes in the right places, and no error.
    pub fn tolerate_damage(&mut self) {
        if let Self::Armored(armor) = self {
            armor.tolerate_damage();
        }
    }

    /// The first damage that was tolerated.
    pub fn tolerated(&self) -> Option<Error> {
        self.armor()?.tolerated().map(Error::Armor)
    }
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Binary(input) => input.read(buffer),
            Self::Armored(armor) => armor.read(buffer),
        }
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        match self {
            Self::Binary(input) => input.read_vectored(buffers),
            Self::Armored(armor) => armor.read_vectored(buffers),
        }
    }
}

impl<R: Read + Seek> Seek for Decoded<R> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        match self {
            Self::Binary(input) => input.seek(target),
            Self::Armored(_) => Err(Error::NotSeekable.into()),
        }
    }
}
