use std::io::{self, IoSlice, Write};
use std::sync::Arc;

use crate::Error;
use crate::armor::Sink;
use crate::buffer::Buffer;
use crate::encryptor::keying::{Keying, Purpose};
use crate::payload::{NO_TAG, Payload, SEGMENT_SIZE, Tag};

/// Encrypts what is written to it. Only [`finish`](Self::finish) makes the container valid, so a
/// writer that is dropped, or has failed once, leaves a file that no reader takes for whole.
///
/// `flush` cannot push out a segment that is not yet full.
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
pub struct Writer<W> {
    keying: Arc<Keying>,
    output: Sink<W>,
    /// Known once the first segment is.
    payload: Option<Payload>,
    segment: Buffer,
    filled: usize,
    index: u64,
    tag: Tag,
    failure: Option<Error>,
}

impl<W: Write> Writer<W> {
    pub(crate) fn new(keying: Arc<Keying>, output: Sink<W>) -> Result<Self, Error> {
        Ok(Self {
            keying,
            output,
            payload: None,
            segment: Buffer::new(SEGMENT_SIZE)?,
            filled: 0,
            index: 0,
            tag: NO_TAG,
            failure: None,
        })
    }

    /// Writes the last segment, flushes, and gives the output back.
    pub fn finish(mut self) -> Result<W, Error> {
        self.unless_failed(Self::seal_segment)?;
        self.output.finish()
    }

    fn unless_failed(
        &mut self,
        step: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        // Set meanwhile too, in case the output panics and the caller goes on.
        if let Some(earlier) = self.failure.replace(Error::Truncated) {
            return Err(self.failure.insert(earlier).clone());
        }
        self.failure = step(self).err();
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn seal_segment(&mut self) -> Result<(), Error> {
        let data = &mut self.segment[..self.filled];
        let payload = match &self.payload {
            Some(payload) => payload,
            None => {
                let (header, payload) =
                    self.keying.new_file(Purpose::Ordinary, blake3::hash(data))?;
                self.output.put(&mut [IoSlice::new(header.as_bytes())])?;
                self.payload.insert(payload)
            }
        };
        self.tag = payload.seal(self.index, &self.tag, data);
        (self.index, self.filled) = (self.index + 1, 0);
        self.output.put(&mut [IoSlice::new(data), IoSlice::new(&self.tag)])
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(SEGMENT_SIZE - self.filled);
        self.unless_failed(|writer| {
            writer.segment[writer.filled..][..taken].copy_from_slice(&bytes[..taken]);
            writer.filled += taken;
            if writer.filled == SEGMENT_SIZE { writer.seal_segment() } else { Ok(()) }
        })?;
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(self.unless_failed(|writer| writer.output.flush())?)
    }
}
