mod builder;
pub(crate) mod keying;

use std::io::{IoSlice, Read, Write};
use std::sync::Arc;

pub use builder::EncryptorBuilder;
use keying::{Keying, Purpose};

use crate::armor::Sink;
use crate::buffer::Buffer;
use crate::input::{Snapshot, Source, read_fully};
use crate::payload::{NO_TAG, SEGMENT_SIZE};
use crate::pipeline::digest::{self, Tree};
use crate::pipeline::seal::{self, Chain};
use crate::pipeline::threads::Threads;
use crate::pipeline::{Feed, Supply};
use crate::{Error, Input, Writer};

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
    pub(crate) keying: Arc<Keying>,
    /// Whether anything that an attacker cannot know goes into a new file key.
    has_secret: bool,
    deterministic: bool,
    armor: bool,
    threads: Threads,
}

impl Encryptor {
    /// Starts with no locks, and defaults for all else.
    pub fn builder() -> EncryptorBuilder {
        EncryptorBuilder::default()
    }

    /// This encryptor with another limit on threads, for work on several files at once.
    #[must_use]
    pub fn with_threads(&self, threads: usize) -> Self {
        Self { threads: Threads(threads), ..self.clone() }
    }

    /// Encrypts all of `input` on several threads, and returns its length.
    ///
    /// After an error, what was written is not a valid container.
    pub fn encrypt(&self, input: Input<'_>, output: impl Write + Send) -> Result<u64, Error> {
        self.check(matches!(input.0, Source::Positioned(_)))?;
        let mut output = Sink::new(output, self.armor);
        let len = match input.0 {
            Source::Stream(mut stream) => {
                let (first, len) = first_segment(&mut stream, u64::MAX)?;
                self.seal_all(first, len, Supply::Stream(&mut stream), &mut output)?
            }
            Source::Positioned(source) => {
                let mut file = Snapshot::new(source)?;
                let size = file.size;
                let (first, len) = first_segment(&mut file, size)?;
                self.seal_all(first, len, Supply::File(&file, 0), &mut output)?
            }
        };
        output.finish()?;
        Ok(len)
    }

    /// A [`Write`] adapter that encrypts on the caller's thread. Deterministic mode has none.
    pub fn writer<W: Write>(&self, output: W) -> Result<Writer<W>, Error> {
        self.check(false)?;
        Writer::new(self.keying.clone(), Sink::new(output, self.armor))
    }

    fn check(&self, seekable: bool) -> Result<(), Error> {
        if !self.has_secret {
            return Err(Error::UntrustedGenerator);
        }
        if self.deterministic && !seekable { Err(Error::NotSeekable) } else { Ok(()) }
    }

    /// The first segment goes into the file key, so it is sealed before any thread starts.
    fn seal_all<W: Write + Send>(
        &self,
        mut first: Buffer,
        len: usize,
        rest: Supply,
        output: &mut Sink<W>,
    ) -> Result<u64, Error> {
        let first = &mut first[..len];
        let recheck = match rest {
            Supply::File(file, _) if self.deterministic && file.size > len as u64 => {
                Some((Tree::new(first), digest::hash_rest(Tree::new(first), file, self.threads)?))
            }
            _ => None,
        };
        let content = recheck.as_ref().map_or_else(|| blake3::hash(first), |(_, whole)| *whole);
        let purpose = if self.deterministic { Purpose::Deterministic } else { Purpose::Ordinary };
        let (header, payload) = self.keying.new_file(purpose, content)?;
        let tag = payload.seal(0, &NO_TAG, first);
        output.put(&mut [header.as_bytes(), first, &tag].map(IoSlice::new))?;
        if len < SEGMENT_SIZE {
            return Ok(len as u64);
        }
        let feed = Feed::new(rest, SEGMENT_SIZE, 1..u64::MAX)?;
        seal::run(&*payload.cipher, Chain { tag, recheck }, &feed, output, self.threads)
    }
}

/// A buffer with the first segment, and that segment's length. If it is short, the input has ended.
fn first_segment(input: &mut impl Read, size: u64) -> Result<(Buffer, usize), Error> {
    let mut buffer = Buffer::new(size.saturating_add(1).min(SEGMENT_SIZE as u64) as usize)?;
    let len = read_fully(input, &mut buffer)?;
    Ok((buffer, len))
}
