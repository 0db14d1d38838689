use std::io::Write;
use std::sync::Arc;

use super::writer::Writer;
use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::base::threads::Threads;
use crate::encoding::encoded::{Encoded, Encoding};
use crate::frames::writer::{FrameWriter, Framing};
use crate::io::input::{Input, Source};
use crate::io::transfer::read_fully;
use crate::keys::derivation::KeyMaker;
use crate::parallel::fingerprint::Fingerprint;
use crate::parallel::input::BatchInput;
use crate::parallel::{digest, seal};
use crate::stream::sealer::Sealer;
use crate::stream::writer::SegmentWriter;
use crate::wire::layout::{Layout, SEGMENT_SIZE};

/// Writes containers. Clones share the locks, and are cheap.
///
/// ```
/// use sivcrypt_format::{Encryptor, Input, Key};
///
/// let encryptor = Encryptor::builder().key(Key::generate()?).deterministic(true).build()?;
/// let (mut first, mut second) = (Vec::new(), Vec::new());
/// encryptor.encrypt(Input::positioned(&b"same"[..]), &mut first)?;
/// encryptor.encrypt(Input::positioned(&b"same"[..]), &mut second)?;
/// assert_eq!(first, second);
/// # Ok::<(), sivcrypt_format::Error>(())
/// ```
#[derive(Clone)]
pub struct Encryptor {
    pub(super) keys: Arc<KeyMaker>,
    /// Whether anything that an attacker cannot know goes into a new file key.
    pub(super) has_secret: bool,
    pub(super) deterministic: bool,
    pub(super) encoding: Encoding,
    pub(super) framing: Option<Framing>,
    pub(super) threads: Threads,
}

impl Encryptor {
    /// This encryptor with another limit on threads, for work on several files at once.
    #[must_use]
    pub fn with_threads(&self, threads: usize) -> Self {
        Self { threads: Threads(threads), ..self.clone() }
    }

    /// Encrypts all of `input` on several threads, and returns its length.
    ///
    /// After an error, what was written is not a valid container.
    pub fn encrypt(&self, input: Input<'_>, output: impl Write + Send) -> Result<u64, Error> {
        let mut source = input.open()?;
        self.check(source.as_file().is_some())?;
        let mut output = Encoded::new(output, self.encoding)?;
        if let Some(framing) = self.framing {
            let segments = SegmentWriter::new(self.keys.clone(), output)?;
            let mut frames = FrameWriter::new(segments, framing, self.threads);
            let len = frames.write_from(&mut source)?;
            return frames.finish(&[]).map(|_| len);
        }
        let len = self.seal_all(source, &mut output)?;
        output.finish()?;
        Ok(len)
    }

    /// A [`Write`] adapter that encrypts on the caller's thread, and compresses on several.
    /// Deterministic mode has none.
    pub fn writer<W: Write>(&self, output: W) -> Result<Writer<W>, Error> {
        self.check(false)?;
        let segments = SegmentWriter::new(self.keys.clone(), Encoded::new(output, self.encoding)?)?;
        Ok(Writer::new(segments, self.framing, self.threads))
    }

    pub(super) fn check(&self, seekable: bool) -> Result<(), Error> {
        if !self.has_secret {
            return Err(Error::UntrustedGenerator);
        }
        if self.deterministic && !seekable { Err(Error::NotSeekable) } else { Ok(()) }
    }

    /// The first segment goes into the file key, so it is sealed before any thread starts.
    fn seal_all<W: Write + Send>(
        &self,
        mut source: Source,
        output: &mut Encoded<W>,
    ) -> Result<u64, Error> {
        let size = source.as_file().map_or(u64::MAX, |file| file.size);
        let mut first = Buffer::new(size.saturating_add(1).min(SEGMENT_SIZE as u64) as usize)?;
        let len = read_fully(&mut source, &mut first)?;
        let (first, rest) = (&mut first[..len], 1..u64::MAX);

        let mut fingerprint = None;
        let whole_input = match source.as_file() {
            Some(file) if self.deterministic && size > len as u64 => {
                let rest = BatchInput::from_file(file, Layout::PLAINTEXT, rest.clone());
                let fingerprint = fingerprint.insert(Fingerprint::new(&self.keys));
                Some(digest::hash(first, &rest, fingerprint, self.threads)?)
            }
            _ => self.deterministic.then(|| blake3::hash(first)),
        };
        let mut sealer = Sealer::start(&self.keys, whole_input, first, output)?;
        if len < SEGMENT_SIZE {
            return sealer.write_trailer(output).map(|()| len as u64);
        }
        let rest = match &mut source {
            Source::File(file) => BatchInput::from_file(file, Layout::PLAINTEXT, rest),
            Source::Stream(stream) => BatchInput::from_stream(stream, Layout::PLAINTEXT, rest)?,
        };
        let len = seal::run(&mut sealer, &rest, fingerprint.as_ref(), output, self.threads)?;
        sealer.write_trailer(output).map(|()| len)
    }
}
