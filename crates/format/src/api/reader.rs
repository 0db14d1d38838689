use std::io::{self, Chain, Cursor, ErrorKind, Read, Seek, SeekFrom};

use sivcrypt_core::Backend;

use super::sticky::Sticky;
use super::unwrap::Unwrapping;
use crate::base::error::Error;
use crate::encoding::decoded::Decoded;
use crate::frames::reader::FrameReader;
use crate::keys::keyring::Keyring;
use crate::stream::log::reader::RecordReader;
use crate::stream::reader::SegmentReader;
use crate::stream::segment::Payload;

/// Decrypts as it is read, on the caller's thread. Once it fails, it stays failed.
///
/// It returns only verified bytes, and verifies the last segment before it reports a length or an
/// end of file. Over a seekable input that is neither armored nor a log it seeks, and reads only what it needs.
/// A signature's trailer is checked if the file is read from start to end.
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
    body: Sticky<Body<Decoded<Unwrapping<R>>>>,
    can_seek: bool,
}

#[allow(clippy::large_enum_variant, reason = "the usual kind needs no allocation")]
enum Body<R> {
    Plain(SegmentReader<R>),
    Framed(Box<FrameReader<R>>),
    /// After its first header, which was already read.
    Log(Box<RecordReader<Chain<Cursor<Vec<u8>>, R>>>),
}

/// Makes the same call on each kind of body. A log, which cannot seek, has its own answer.
macro_rules! each {
    ($body:expr, $log:pat => $answer:expr, $($call:tt)*) => {
        match $body {
            Body::Plain(segments) => segments.$($call)*,
            Body::Framed(frames) => frames.$($call)*,
            Body::Log($log) => $answer,
        }
    };
}

impl<R: Read> Reader<R> {
    pub(super) fn new(
        input: Decoded<Unwrapping<R>>,
        payload: Payload,
        has_frames: bool,
    ) -> Result<Self, Error> {
        let can_seek = input.armor().is_none();
        let segments = SegmentReader::new(input, payload)?;
        let body = match has_frames {
            false => Body::Plain(segments),
            true => Body::Framed(FrameReader::new(segments).into()),
        };
        Ok(Self { body: Sticky::new(body), can_seek })
    }

    pub(super) fn of_log(
        input: Chain<Cursor<Vec<u8>>, Decoded<Unwrapping<R>>>,
        keyring: &Keyring,
        backend: Backend,
    ) -> Result<Self, Error> {
        let body = Body::Log(RecordReader::new(input, keyring, backend)?.into());
        Ok(Self { body: Sticky::new(body), can_seek: false })
    }
}

impl<R: Read> Read for Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.body.run(|body| each!(body, log => log.read(buffer), read(buffer)))?)
    }
}

impl<R: Read + Seek> Seek for Reader<R> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        if !self.can_seek && target != SeekFrom::Current(0) {
            return Err(Error::NotSeekable.into());
        }
        let position = self.body.run(|body| {
            let before = each!(&*body, log => log.position(), position());
            let position = match target {
                SeekFrom::Current(0) => return Ok(Some(before)),
                SeekFrom::Start(position) => Some(position),
                SeekFrom::Current(step) => before.checked_add_signed(step),
                SeekFrom::End(step) => {
                    each!(&mut *body, _ => Err(Error::NotSeekable), verified_len())?
                        .checked_add_signed(step)
                }
            };
            let to = position.unwrap_or(before);
            each!(body, _ => Err(Error::NotSeekable), set_position(to)).map(|()| position)
        })?;
        position.ok_or_else(|| io::Error::new(ErrorKind::InvalidInput, "seek to before the start"))
    }
}
