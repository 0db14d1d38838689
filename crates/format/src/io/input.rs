use std::fs::File;
use std::io::{self, Cursor, IoSliceMut, Read, Seek};

use super::measured::Measured;
use super::read_at::{ReadAt, Seeking, SkippingBadSectors};
use super::replay::Recorder;
use crate::base::error::Error;

/// Plaintext to encrypt, or a container to open.
pub struct Input<'a> {
    source: Source<'a>,
    pub(crate) salvages: bool,
}

impl<'a> Input<'a> {
    /// A pipe, or anything else that is read once, in order.
    ///
    /// An error in place of the end of file leaves the container without its last segment. After
    /// an error elsewhere, a run still waits for a `read` that is under way; a reader that may
    /// block for long can return [`io::ErrorKind::Interrupted`] now and then to let the run end.
    pub fn stream(reader: impl Read + Send + 'a) -> Self {
        Self { source: Source::Stream(Box::new(reader)), salvages: false }
    }

    /// A regular file or a slice, which threads read side by side.
    pub fn positioned(source: impl ReadAt + Send + 'a) -> Self {
        Self { source: Source::File(Measured::pending(Box::new(source))), salvages: false }
    }

    /// Anything else that can seek, from where it stands. Threads take turns at it.
    pub fn seekable(reader: impl Read + Seek + Send + 'a) -> Self {
        Self::positioned(Seeking::new(reader))
    }

    /// Has a container give all that still verifies. Damage is then in the
    /// [findings](crate::Findings), and costs:
    ///
    /// | Damage | Lost |
    /// |---|---|
    /// | In a segment, or a sector that cannot be read | That segment; with frames, each frame that it touches |
    /// | In the header, if a credential's slot is whole | Nothing. The [`header`](crate::Container::header) is a guess |
    /// | Bytes after the end | Nothing but a search of about a second |
    /// | Bytes added or dropped, or a frame and the table of frames | All that follows |
    ///
    /// A stream with frames is first copied to a temporary file, still encrypted.
    #[must_use]
    pub fn salvage(self, salvages: bool) -> Self {
        Self { salvages, ..self }
    }

    /// Starts the work on this input. From here on, a file must keep its size.
    pub(crate) fn open(self) -> Result<Source<'a>, Error> {
        let Source::File(mut file) = self.source else { return Ok(self.source) };
        if self.salvages {
            file = Measured::pending(Box::new(SkippingBadSectors(file)));
        }
        file.measure().map(|()| Source::File(file))
    }
}

impl<'a> From<&'a [u8]> for Input<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::positioned(bytes)
    }
}

impl<'a, T: AsRef<[u8]> + Send + 'a> From<Cursor<T>> for Input<'a> {
    fn from(cursor: Cursor<T>) -> Self {
        Self::seekable(cursor)
    }
}

impl From<File> for Input<'_> {
    fn from(file: File) -> Self {
        let is_regular = file.metadata().is_ok_and(|metadata| metadata.is_file());
        if is_regular { Self::seekable(file) } else { Self::stream(file) }
    }
}

/// An input at work. Either kind can be read in order.
pub(crate) enum Source<'a> {
    Stream(Box<dyn Read + Send + 'a>),
    File(Measured<'a>),
}

impl<'a> Source<'a> {
    pub fn as_file(&self) -> Option<&Measured<'a>> {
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
