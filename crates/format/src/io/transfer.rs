//! Whole reads and writes, through short counts and interruptions.

use std::io::{self, ErrorKind, IoSlice, Read, Write};

use crate::base::error::Error;

pub(crate) static ZEROS: [u8; 4096] = [0; 4096];

pub(crate) fn uninterrupted<T>(mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match call() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

/// Repeats a call on an input until it is not interrupted.
pub(crate) fn retry<T>(read: impl FnMut() -> io::Result<T>) -> Result<T, Error> {
    uninterrupted(read).map_err(Error::reading)
}

/// Fills `buffer` unless the input ends first, and returns the count.
pub(crate) fn read_fully(
    input: &mut (impl Read + ?Sized),
    buffer: &mut [u8],
) -> Result<usize, Error> {
    let mut filled = 0;
    while filled < buffer.len() {
        match retry(|| input.read(&mut buffer[filled..]))? {
            0 => break,
            count => filled += count,
        }
    }
    Ok(filled)
}

/// Writes all of `pieces`, in one system call where the output allows.
pub(crate) fn write_all(
    output: &mut (impl Write + ?Sized),
    mut pieces: &mut [IoSlice<'_>],
) -> Result<(), Error> {
    IoSlice::advance_slices(&mut pieces, 0);
    while !pieces.is_empty() {
        match uninterrupted(|| output.write_vectored(pieces)).map_err(Error::writing)? {
            0 => return Err(Error::writing(ErrorKind::WriteZero.into())),
            count => IoSlice::advance_slices(&mut pieces, count),
        }
    }
    Ok(())
}

pub(crate) fn flush(output: &mut (impl Write + ?Sized)) -> Result<(), Error> {
    uninterrupted(|| output.flush()).map_err(Error::writing)
}

pub(crate) fn write_zeros(output: &mut (impl Write + ?Sized), mut left: u64) -> Result<(), Error> {
    while left > 0 {
        let mut pieces = [(); 64].map(|()| {
            let len = left.min(ZEROS.len() as u64);
            left -= len;
            IoSlice::new(&ZEROS[..len as usize])
        });
        write_all(output, &mut pieces)?;
    }
    Ok(())
}
