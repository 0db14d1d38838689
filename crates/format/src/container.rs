use std::io::{self, Read};

use crate::armor::Unwrapped;
use crate::input::{Snapshot, Source, Stream};
use crate::{Error, Header, Input, payload};

/// A container whose header has been read, but not verified. Armor is found by itself.
///
/// ```
/// use sivcrypt_format::{Container, Encryptor, Input, Key, SlotKind};
///
/// let mut file = Vec::new();
/// let encryptor = Encryptor::builder().key(Key::generate()?).armor(true).build()?;
/// encryptor.encrypt(Input::stream(&b"hello"[..]), &mut file)?;
///
/// let container = Container::open(Input::stream(&file[..]))?;
/// assert!(container.is_armored());
/// assert!(container.header().slots().eq([SlotKind::Key]));
/// assert_eq!(container.claimed_len()?, 5);
/// # Ok::<(), sivcrypt_format::Error>(())
/// ```
pub struct Container<'a> {
    pub(crate) header: Header,
    pub(crate) body: Body<'a>,
}

/// An input that stands at the payload.
pub(crate) enum Body<'a> {
    Stream(Unwrapped<Stream<'a>>),
    File(Unwrapped<Snapshot<'a>>),
}

impl<'a> Body<'a> {
    /// The input, if any segment of it can be read directly.
    pub fn seekable(&self) -> Option<&Snapshot<'a>> {
        match self {
            Self::File(Unwrapped::Binary(file)) => Some(file),
            _ => None,
        }
    }

    pub fn as_stream(&mut self) -> &mut (dyn Read + Send + 'a) {
        match self {
            Self::Stream(stream) => stream,
            Self::File(file) => file,
        }
    }

    pub fn tolerate_faults(&mut self) {
        match self {
            Self::Stream(stream) => stream.tolerate_faults(),
            Self::File(file) => file.tolerate_faults(),
        }
    }
}

impl<'a> Container<'a> {
    /// Reads the header.
    pub fn open(input: Input<'a>) -> Result<Self, Error> {
        match input.0 {
            Source::Stream(stream) => Unwrapped::open(stream)
                .map(|(header, rest)| Self { header, body: Body::Stream(rest) }),
            Source::Positioned(source) => Unwrapped::open(Snapshot::new(source)?)
                .map(|(header, rest)| Self { header, body: Body::File(rest) }),
        }
    }

    /// The header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Whether the container came as armored text.
    pub fn is_armored(&self) -> bool {
        matches!(self.body, Body::Stream(Unwrapped::Armored(_)) | Body::File(Unwrapped::Armored(_)))
    }

    /// The plaintext length that the container's size implies. A stream is read to its end.
    pub fn claimed_len(mut self) -> Result<u64, Error> {
        payload::plaintext_len(match self.body.seekable() {
            Some(file) => file.size - self.header.size(),
            None => io::copy(self.body.as_stream(), &mut io::sink()).map_err(Error::reading)?,
        })
    }
}
