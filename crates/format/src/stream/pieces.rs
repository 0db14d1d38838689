//! Plaintext as segments, frames and logs all give it: pulled, in verified pieces.

use std::io::{IoSlice, Write};
use std::ops::Range;

use super::findings::Findings;
use crate::base::error::Error;
use crate::io::transfer;

pub(crate) const EVERYTHING: Range<u64> = 0..u64::MAX;

pub(crate) type Output<'a> = &'a mut (dyn Write + Send);

pub(crate) enum Next {
    /// [`Pieces::piece`] has more, which may be nothing.
    Piece,
    /// This many bytes fail to verify, and the reader goes on after them.
    Lost(u64),
    /// A log's input would block. All that it has given so far has been passed on.
    Idle,
    End,
}

/// After an error, only `select` may be called.
pub(crate) trait Pieces {
    /// The length of all the plaintext, from a verified end. Call `select` next.
    fn verified_len(&mut self) -> Result<u64, Error>;

    /// Starts anew, with the findings too. A stream can only before it has been read.
    fn select(&mut self, wanted: Range<u64>) -> Result<(), Error>;

    fn advance(&mut self) -> Result<Next, Error>;

    fn piece(&self) -> &[u8];

    fn findings(&self) -> Findings;

    /// Writes all further pieces, with zeros for what is lost.
    fn drain(&mut self, output: Output) -> Result<(), Error> {
        while self.write_next(output)? {}
        Ok(())
    }

    /// Says whether there was one.
    fn write_next(&mut self, output: Output) -> Result<bool, Error> {
        match self.advance()? {
            Next::Piece => transfer::write_all(output, &mut [IoSlice::new(self.piece())])?,
            Next::Lost(len) => transfer::write_zeros(output, len)?,
            Next::Idle => return Err(Error::reading(std::io::ErrorKind::WouldBlock.into())),
            Next::End => return Ok(false),
        }
        Ok(true)
    }
}

/// The part of `held` that is `wanted`.
pub(crate) fn share(held: Range<u64>, wanted: &Range<u64>) -> Range<u64> {
    wanted.start.clamp(held.start, held.end)..wanted.end.clamp(held.start, held.end)
}

/// The same, as a place in the buffer that holds it.
pub(crate) fn share_within(held: Range<u64>, wanted: &Range<u64>) -> Range<usize> {
    let Range { start, end } = share(held.clone(), wanted);
    (start - held.start) as usize..(end - held.start) as usize
}
