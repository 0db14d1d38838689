use std::io::{self, IoSliceMut, Read};

use super::read_at::ReadAt;
use super::replay::Recorder;
use super::snapshot::Snapshot;
use crate::base::error::Error;

/// Plaintext to encrypt, or a container to open.
pub struct Input<'a>(Source<'a>);

impl<'a> Input<'a> {
    /// A pipe, or anything else that is read once, in order.
    ///
    /// An error in place of the end of file leaves the container without its last segment. After
    /// an error elsewhere, a run still waits for a `read` that is under way; a reader that may
    /// block for long can return [`io::ErrorKind::Interrupted`] now and then to let the run end.
    pub fn stream(reader: impl Read + Send + 'a) -> Self {
        Self(Source::Stream(Box::new(reader)))
    }

    /// A regular file or a slice, which threads read side by side.
    pub fn positioned(source: impl ReadAt + Send + 'a) -> Self {
        Self(Source::File(Snapshot::unmeasured(Box::new(source))))
    }

    /// Starts the work on this input. From here on, a file must keep its size.
    pub(crate) fn open(mut self) -> Result<Source<'a>, Error> {
        if let Source::File(file) = &mut self.0 {
            file.measure()?;
        }
        Ok(self.0)
    }
}

/// An input at work. Either kind can be read in order.
pub(crate) enum Source<'a> {
    Stream(Box<dyn Read + Send + 'a>),
    File(Snapshot<'a>),
}

impl<'a> Source<'a> {
    pub fn as_file(&self) -> Option<&Snapshot<'a>> {
        match self {
            Self::Stream(_) => None,
            Self::File(file) => Some(file),
        }
    }

    /// Lets `look` read on, and then goes back. A stream keeps those bytes in memory, unwiped.
    pub fn look_ahead<T>(&mut self, look: impl FnOnce(&mut dyn Read) -> T) -> T {
        match self {
            Self::File(file) => {
                let position = file.position;
                let result = look(file);
                file.position = position;
                result
            }
            Self::Stream(stream) => {
                let input = std::mem::replace(stream, Box::new(io::empty()));
                let mut recorder = Recorder::new(input);
                let result = look(&mut recorder);
                *stream = Box::new(recorder.replay());
                result
            }
        }
    }
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Stream(stream) => stream.read(buffer),
            Self::File(file) => file.read(buffer),
        }
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        match self {
            Self::Stream(stream) => stream.read_vectored(buffers),
            Self::File(file) => file.read_vectored(buffers),
        }
    }
}
