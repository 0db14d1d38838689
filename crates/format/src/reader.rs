use std::io::{self, ErrorKind, Read, Seek, SeekFrom};

use crate::Error;
use crate::armor::Unwrapped;
use crate::buffer::Buffer;
use crate::input::{read_fully, retry};
use crate::payload::{self, NO_TAG, Payload, SEALED_SIZE, SEGMENT_SIZE, TAG_SIZE, Tag};

/// Decrypts as it is read, on the caller's thread. Once it fails, it stays failed.
///
/// It returns only verified bytes, and verifies the last segment before it reports a length or an
/// end of file. Over a seekable input that is not armored it seeks, and reads only what it needs.
///
/// ```
/// use std::io::{Cursor, Read, Seek, SeekFrom};
/// use sivcrypt_format::{Decryptor, Encryptor, Input, Key};
///
/// let (key, mut file) = (Key::generate()?, Vec::new());
/// Encryptor::builder().key(key.clone()).build()?.encrypt(Input::stream(&b"head, tail"[..]), &mut file)?;
///
/// let mut reader = Decryptor::new().key(key).reader(Cursor::new(file))?;
/// reader.seek(SeekFrom::End(-4))?;
/// assert_eq!(std::io::read_to_string(reader)?, "tail");
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Reader<R> {
    input: Unwrapped<R>,
    payload: Payload,
    segment: Buffer,
    /// The index and plaintext length of the verified segment in the buffer.
    held: Option<(u64, usize)>,
    /// The segment at which the input stands, and the tag before it.
    next_index: u64,
    tag: Tag,
    /// The payload bytes before the input's position, which tell where the payload starts.
    consumed: u64,
    position: u64,
    failure: Option<Error>,
}

impl<R: Read> Reader<R> {
    pub(crate) fn new(input: Unwrapped<R>, payload: Payload) -> Result<Self, Error> {
        let segment = Buffer::new(SEALED_SIZE)?;
        Ok(Self {
            input,
            payload,
            segment,
            held: None,
            next_index: 0,
            tag: NO_TAG,
            consumed: 0,
            position: 0,
            failure: None,
        })
    }

    fn unless_failed<T>(
        &mut self,
        step: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> io::Result<T> {
        let result = self.failure.clone().map_or_else(|| step(self), Err);
        Ok(result.inspect_err(|error| self.failure = Some(error.clone()))?)
    }

    /// Verifies the segment at which the input stands, and returns where its plaintext ends.
    fn load(&mut self) -> Result<u64, Error> {
        self.held = None;
        let stored = read_fully(&mut self.input, &mut self.segment)?;
        self.consumed += stored as u64;
        self.payload.open(self.next_index, &self.tag, &mut self.segment[..stored])?;
        let (index, len) = (self.next_index, stored - TAG_SIZE);
        self.tag.copy_from_slice(&self.segment[len..stored]);
        (self.held, self.next_index) = (Some((index, len)), index + 1);
        Ok(payload::plaintext_offset(index) + len as u64)
    }

    fn available(&mut self) -> Result<std::ops::Range<usize>, Error> {
        loop {
            if let Some((index, len)) = self.held {
                let start =
                    (self.position - payload::plaintext_offset(index)).min(len as u64) as usize;
                if start < len || len < SEGMENT_SIZE {
                    return Ok(start..len);
                }
            }
            self.load()?;
        }
    }
}

impl<R: Read> Read for Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let available = self.unless_failed(Self::available)?;
        let count = (&self.segment[available]).read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Moves the input to segment `wanted`, or to the last one if that comes first.
    fn move_to(&mut self, wanted: u64) -> Result<(), Error> {
        let Unwrapped::Binary(input) = &mut self.input else { return Err(Error::NotSeekable) };
        let start = retry(|| input.stream_position())?
            .checked_sub(self.consumed)
            .ok_or(Error::NotSeekable)?;
        let size = retry(|| input.seek(SeekFrom::End(0)))?.saturating_sub(start);
        let index = wanted.min(payload::last_segment(size).0);
        (self.held, self.next_index, self.tag, self.consumed) =
            (None, index, NO_TAG, index * SEALED_SIZE as u64);
        let tag = if index == 0 { &mut [][..] } else { &mut self.tag };
        retry(|| input.seek(SeekFrom::Start(start + self.consumed - tag.len() as u64)))?;
        if read_fully(input, tag)? < tag.len() { Err(Error::InputChanged) } else { Ok(()) }
    }

    fn verified_len(&mut self) -> Result<u64, Error> {
        self.move_to(u64::MAX)?;
        let len = self.load()?;
        if matches!(self.held, Some((_, SEGMENT_SIZE))) {
            Err(Error::InputChanged)
        } else {
            Ok(len)
        }
    }

    fn set_position(&mut self, position: u64) -> Result<u64, Error> {
        let wanted = position / SEGMENT_SIZE as u64;
        if self.held.map_or(self.next_index, |(index, _)| index) != wanted {
            self.move_to(wanted)?;
        }
        self.position = position;
        Ok(position)
    }
}

impl<R: Read + Seek> Seek for Reader<R> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let before = self.position;
        if matches!(self.input, Unwrapped::Armored(_)) && target != SeekFrom::Current(0) {
            return Err(Error::NotSeekable.into());
        }
        let position = match target {
            SeekFrom::Current(0) => return self.unless_failed(|_| Ok(before)),
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(step) => before.checked_add_signed(step),
            SeekFrom::End(step) => self.unless_failed(Self::verified_len)?.checked_add_signed(step),
        };
        self.unless_failed(|reader| reader.set_position(position.unwrap_or(before)))?;
        position.ok_or_else(|| io::Error::new(ErrorKind::InvalidInput, "seek to before the start"))
    }
}
