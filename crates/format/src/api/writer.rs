use std::io::{self, Write};

use super::sticky::Sticky;
use crate::base::error::Error;
use crate::base::wiped_box::WipedBox;
use crate::frames::writer::FrameWriter;
use crate::parallel::writer::SegmentWriter;
use crate::wire::position::Place;

/// Encrypts what is written to it. Only [`finish`](Self::finish) makes the container valid, so a
/// writer that is dropped, or has failed once, leaves a file that no reader takes for whole.
///
/// `flush` cannot push out a segment or a frame that is not yet full.
///
/// ```
/// use std::io::Write;
/// use sivcrypt_format::{Encryptor, Key};
///
/// let mut writer = Encryptor::builder().key(Key::generate()?).build()?.writer(Vec::new())?;
/// writeln!(writer, "line by line")?;
/// let container = writer.finish()?;
/// assert!(container.starts_with(b"\x89SIV"));
/// # Ok::<(), std::io::Error>(())
/// ```
#[must_use = "a container is valid only after `finish`"]
pub struct Writer<W>(Sticky<Body<W>>);

#[allow(clippy::large_enum_variant, reason = "the usual kind needs no allocation")]
pub(super) enum Body<W> {
    Plain(SegmentWriter<W>),
    Framed(WipedBox<FrameWriter<W>>),
}

impl<W: Write> Writer<W> {
    pub(super) fn new(body: Body<W>) -> Self {
        Self(Sticky::new(body))
    }

    /// Lets [`end_part`](Self::end_part) keep what is written apart, and leaves the index
    /// uncompressed. It needs frames, and counts only before anything is written.
    pub fn keep_parts_apart(&mut self) -> Result<(), Error> {
        self.with_frames(|frames| {
            frames.allow_short_frames();
            Ok(())
        })
    }

    /// Gives an archive its place in a series, before anything is written. A later call counts
    /// only if the header has not gone out yet.
    pub fn set_place(&mut self, place: Place) -> Result<(), Error> {
        self.with_frames(|frames| {
            frames.set_place(place);
            Ok(())
        })
    }

    /// Nothing that follows is compressed together with anything before, so the size that one part
    /// adds tells nothing of another.
    pub fn end_part(&mut self) -> Result<(), Error> {
        self.with_frames(FrameWriter::end_frame)
    }

    /// Saves a copy: `fill` gets room for the next `len` bytes, a piece at a time, and must overwrite
    /// all of it. It needs frames.
    pub fn write_with(&mut self, len: u64, fill: impl FnMut(&mut [u8])) -> Result<(), Error> {
        self.with_frames(|frames| frames.write_with(len, fill))
    }

    fn with_frames(
        &mut self,
        step: impl FnOnce(&mut FrameWriter<W>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.0.run(|body| {
            if let Body::Framed(frames) = body { step(frames) } else { Err(Error::NoFrames) }
        })
    }

    /// Writes the last segment, flushes, and gives the output back.
    pub fn finish(self) -> Result<W, Error> {
        match self.0.into_inner()? {
            Body::Plain(segments) => segments.finish(),
            Body::Framed(frames) => frames.into_inner().finish(&[]),
        }
    }

    /// Like [`finish`](Self::finish), but first adds an [index](crate::Reader::index), for which the file
    /// needs [frames](crate::EncryptorBuilder::compress).
    pub fn finish_with_index(self, index: &[u8]) -> Result<W, Error> {
        match self.0.into_inner()? {
            Body::Plain(_) => Err(Error::NoFrames),
            Body::Framed(frames) => frames.into_inner().finish(index),
        }
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(self.0.run(|body| match body {
            Body::Plain(segments) => segments.write(bytes),
            Body::Framed(frames) => frames.write(bytes),
        })?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(self.0.run(|body| match body {
            Body::Plain(segments) => segments.flush(),
            Body::Framed(frames) => frames.flush(),
        })?)
    }
}
