//! Reading the start of a stream twice.

use std::io::{self, Cursor, IoSliceMut, Read};

/// Keeps what is read through it in memory, unwiped.
pub(crate) struct Recorder<R>(Replay<R>);

/// Gives what was recorded, and then the rest.
pub(crate) struct Replay<R> {
    seen: Cursor<Vec<u8>>,
    /// A terminal reports its end only once.
    saw_end: bool,
    input: R,
}

impl<R> Recorder<R> {
    pub fn new(input: R) -> Self {
        Self(Replay { seen: Cursor::default(), saw_end: false, input })
    }

    pub fn replay(self) -> Replay<R> {
        self.0
    }
}

impl<R: Read> Read for Recorder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.input.read(buffer)?;
        self.0.seen.get_mut().extend_from_slice(&buffer[..count]);
        self.0.saw_end = count == 0 && !buffer.is_empty();
        Ok(count)
    }
}

impl<R> Replay<R> {
    fn unread(&self) -> u64 {
        self.seen.get_ref().len() as u64 - self.seen.position()
    }
}

impl<R: Read> Read for Replay<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread() > 0 || self.saw_end {
            self.seen.read(buffer)
        } else {
            self.input.read(buffer)
        }
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        if self.unread() > 0 || self.saw_end {
            self.seen.read_vectored(buffers)
        } else {
            self.input.read_vectored(buffers)
        }
    }
}
