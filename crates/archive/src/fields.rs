//! The fields of an index and a state: LEB128 numbers, and strings after their length.

use std::io::{self, BufRead};

use crate::error::Fault;
use crate::limits::{self, Limit};

pub(crate) fn put_number(output: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        output.push(number as u8 | 0x80);
        number >>= 7;
    }
    output.push(number as u8);
}

pub(crate) fn put_string(output: &mut Vec<u8>, string: &[u8]) {
    put_number(output, string.len() as u64);
    output.extend_from_slice(string);
}

/// Why there is no field.
#[derive(Debug)]
pub(crate) enum BadField {
    /// The bytes end early, or are no value that is allowed here.
    Invalid,
    TooLong,
    Unreadable(io::Error),
}

impl From<io::Error> for BadField {
    fn from(error: io::Error) -> Self {
        let is_the_end = error.kind() == io::ErrorKind::UnexpectedEof && error.get_ref().is_none();
        if is_the_end { Self::Invalid } else { Self::Unreadable(error) }
    }
}

impl From<BadField> for Fault {
    fn from(bad: BadField) -> Self {
        match bad {
            BadField::Invalid => Self::Malformed("its index is invalid"),
            BadField::TooLong => Limit::Name.into(),
            BadField::Unreadable(error) => error.into(),
        }
    }
}

pub(crate) trait Fields: BufRead {
    /// Takes only the shortest form, of a value that fits.
    fn number<T: TryFrom<u64>>(&mut self) -> Result<T, BadField> {
        let mut number = 0u128;
        for shift in (0..70).step_by(7) {
            let [byte] = self.array()?;
            number |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                let number = u64::try_from(number).ok().filter(|_| byte > 0 || shift == 0);
                return number.and_then(|it| it.try_into().ok()).ok_or(BadField::Invalid);
            }
        }
        Err(BadField::Invalid)
    }

    fn string(&mut self) -> Result<Vec<u8>, BadField> {
        self.string_up_to(limits::NAME_BYTES)
    }

    fn string_up_to(&mut self, most: usize) -> Result<Vec<u8>, BadField> {
        let len: u64 = self.number()?;
        if len > most as u64 {
            return Err(BadField::TooLong);
        }
        let mut string = vec![0; len as usize];
        self.read_exact(&mut string)?;
        Ok(string)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], BadField> {
        let mut array = [0; N];
        self.read_exact(&mut array)?;
        Ok(array)
    }

    /// Takes the empty string that ends a list, if that is next.
    fn list_ends(&mut self) -> Result<bool, BadField> {
        let ends = *self.fill_buf()?.first().ok_or(BadField::Invalid)? == 0;
        self.consume(ends.into());
        Ok(ends)
    }

    fn is_exhausted(&mut self) -> Result<bool, BadField> {
        Ok(self.fill_buf()?.is_empty())
    }
}

impl<R: BufRead + ?Sized> Fields for R {}
