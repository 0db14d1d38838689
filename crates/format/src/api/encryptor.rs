use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Arc;

use zeroize::Zeroizing;

use super::decryptor::Decryptor;
use super::writer::{Body, Writer};
use crate::base::buffer::Buffer;
use crate::base::entropy;
use crate::base::error::Error;
use crate::base::kdf_cost::KdfCost;
use crate::base::secret::{Extractor, Secret};
use crate::base::threads::{Helpers, Threads};
use crate::base::wiped_box::WipedBox;
use crate::credential::passphrase::Passphrase;
use crate::credential::traits::Wrap;
use crate::encoding::encoded::{Encoded, Encoding};
use crate::frames::writer::{FrameWriter, Framing};
use crate::io::held::Held;
use crate::io::input::{Input, Source};
use crate::io::measured::Measured;
use crate::io::transfer::read_fully;
use crate::keys::derivation::{Basis, KeyMaker, SharedKeyMaker};
use crate::keys::keyring::Keyring;
use crate::parallel::fingerprint::Fingerprint;
use crate::parallel::input::{BatchInput, Feed};
use crate::parallel::writer::SegmentWriter;
use crate::parallel::{digest, seal};
use crate::stream::sealer::Sealer;
use crate::wire::header::Header;
use crate::wire::layout::{Layout, SEGMENT_SIZE};

/// Writes containers. Clones share the locks, and are cheap.
///
/// Each file gets a key of its own, even if the system's generator and clock are dead. It takes the
/// first of these that the machine has: an advancing [seed](crate::EncryptorBuilder::seed) or
/// [trust](crate::EncryptorBuilder::trust_rng), the CPU's generator, a
/// [counter](crate::EncryptorBuilder::counter), a first pass over a positioned input, and the
/// timer's jitter. With none, the error is [`Error::NothingVaries`].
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
    pub(super) keys: SharedKeyMaker,
    /// The locks that also open files.
    pub(super) openers: Arc<Keyring>,
    /// With its salt.
    pub(super) passphrase: Option<(Passphrase, [u8; 16])>,
    pub(super) kdf_cost: KdfCost,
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

    /// Opens files with the keys and the passphrase among the locks.
    pub fn decryptor(&self) -> Decryptor {
        Decryptor { keyring: Keyring::clone(&self.openers), backend: self.keys.backend }
    }

    /// Whether a header has the signer and the slots that this would give it, as far as they show.
    /// A header names no recipient: for those, compare [`recipients_digest`](Self::recipients_digest).
    pub fn has_locked(&self, header: &Header) -> bool {
        let signer = self.keys.signing_key.as_ref().map(|key| key.signer().public_key);
        let secrets = self.keys.all_locks().filter(|lock| lock.material_is_secret()).count();
        let opened = || {
            let key = self.openers.open(header).ok()?;
            self.openers.slots_opened(&header.slots, &key, |_| true).ok().map(BTreeSet::from_iter)
        };
        self.has_slots_of(header)
            && signer == header.signature.as_ref().map(|slot| slot.signer)
            && (secrets == 0 || opened().is_some_and(|places| places.len() == secrets))
    }

    /// Whether a header has as many slots of each kind as this would give it.
    pub fn has_slots_of(&self, header: &Header) -> bool {
        let sorted = |mut types: Vec<u8>| {
            types.sort_unstable();
            types
        };
        sorted(self.keys.all_locks().map(Wrap::slot_type).collect())
            == sorted(header.slots.iter().map(|slot| slot.type_id).collect())
    }

    /// Stands for the recipients and plugins, in any order, with the context. It holds no secret,
    /// but lets guesses at those be tested.
    pub fn recipients_digest(&self) -> Option<[u8; 32]> {
        let public = self.keys.all_locks().filter(|lock| !lock.material_is_secret());
        let materials = BTreeSet::from_iter(public.map(Wrap::material));
        let start = Extractor::new("sivcrypt/v1 recipients").field(&[self.keys.binding.context()]);
        let all = materials.iter().fold(start, |all, material| all.field(&[material]));
        (!materials.is_empty()).then(|| *all.finish().expose())
    }

    /// Encrypts all of `input` on several threads, and returns its length.
    ///
    /// After an error, what was written is not a valid container.
    pub fn encrypt(&self, input: Input<'_>, output: impl Write + Send) -> Result<u64, Error> {
        self.check_secret()?;
        let mut source = match input.open()? {
            Source::Stream(stream) if self.deterministic => {
                Input::positioned(Held::read(stream)?).open()?
            }
            source => source,
        };
        let reads_twice = match source.as_file() {
            Some(_) => self.deterministic || !self.keys.noise.is_unique(),
            None => self.check_stream().map(|()| false)?,
        };
        let mut output = Encoded::new(output, self.encoding, self.threads)?;
        if let Some(framing) = self.framing.filter(|_| !reads_twice) {
            let mut frames = FrameWriter::new(self.keys.clone(), output, framing, self.threads)?;
            let len = frames.write_from(&mut source)?;
            return frames.finish(&[]).map(|_| len);
        }

        // The first segment goes into the file key, so it is read before any thread starts.
        let (mut first, len) = first_segment(&mut source)?;
        let first = &mut first[..len];
        let (keys, fingerprint) = match source.as_file() {
            Some(file) if reads_twice => self.first_pass(first, file)?,
            _ => (self.keys.clone(), None),
        };
        let fingerprint = fingerprint.as_ref();
        let Some(framing) = self.framing else {
            let sealer = Sealer::start(&keys, first, &mut output)?;
            let len = self.seal_rest(sealer, len, source, fingerprint, &mut output)?;
            return output.finish().map(|_| len);
        };
        let (mut frames, mut len) = (FrameWriter::new(keys, output, framing, self.threads)?, 0);
        let mut put = |mut bytes: &[u8]| {
            len += bytes.len() as u64;
            while !bytes.is_empty() {
                bytes = &bytes[frames.write(bytes)?..];
            }
            Ok(())
        };
        put(first)?;
        if let Some(fingerprint) = fingerprint {
            fingerprint.read_again(&later_segments(&mut source, &mut None)?, put)?;
        }
        frames.finish(&[]).map(|_| len)
    }

    /// A [`Write`] adapter that works on the caller's thread, or with frames on several.
    /// Deterministic mode has none.
    pub fn writer<W: Write>(&self, output: W) -> Result<Writer<W>, Error> {
        self.check_stream()?;
        let (keys, output) =
            (self.keys.clone(), Encoded::new(output, self.encoding, self.threads)?);
        Ok(Writer::new(match self.framing {
            None => Body::Plain(SegmentWriter::new(keys, output, Helpers::none())?),
            Some(framing) => {
                Body::Framed(WipedBox::new(FrameWriter::new(keys, output, framing, self.threads)?))
            }
        }))
    }

    pub(super) fn check_secret(&self) -> Result<(), Error> {
        if self.has_secret { Ok(()) } else { Err(Error::UntrustedGenerator) }
    }

    /// For a file whose key is made before its content is known.
    pub(super) fn check_stream(&self) -> Result<(), Error> {
        self.check_secret()?;
        if self.deterministic { Err(Error::NotSeekable) } else { self.keys.noise.require_unique() }
    }

    /// Makes the file key depend on all of `file`. There is a fingerprint if more than `first` is
    /// to be read again.
    fn first_pass(
        &self,
        first: &[u8],
        file: &Measured,
    ) -> Result<(SharedKeyMaker, Option<Fingerprint>), Error> {
        // A deterministic writer has no noise of its own.
        let noise = if self.deterministic { entropy::noise() } else { Zeroizing::default() };
        let mut fingerprint =
            (file.size > first.len() as u64).then(|| Fingerprint::new(&self.keys, &noise));
        let rest = BatchInput::from_file(file, Layout::PLAINTEXT, 1..u64::MAX);
        let hash = Zeroizing::new(match &mut fingerprint {
            Some(it) if self.deterministic => digest::hash(first, &rest, it, self.threads)?,
            Some(it) => it.take(&rest, self.threads)?,
            None => file.confirm_unchanged().map(|()| blake3::hash(first))?,
        });
        let whole = Secret::from_slice(hash.as_bytes()).expect("a hash has 32 bytes");
        let basis = if self.deterministic { Basis::Deterministic } else { Basis::StartAndWhole };
        Ok((KeyMaker { basis: basis(whole), ..KeyMaker::clone(&self.keys) }.shared(), fingerprint))
    }

    /// Seals what follows the first segment, and returns the length of all.
    pub(super) fn seal_rest<W: Write + Send>(
        &self,
        mut sealer: Sealer,
        first_len: usize,
        mut source: Source,
        fingerprint: Option<&Fingerprint>,
        output: &mut Encoded<W>,
    ) -> Result<u64, Error> {
        let mut len = first_len as u64;
        if first_len == SEGMENT_SIZE {
            let mut feed = None;
            let rest = later_segments(&mut source, &mut feed)?;
            len = seal::run(&mut sealer, &rest, fingerprint, output, self.threads)?;
        }
        sealer.write_trailer(output).map(|()| len)
    }
}

/// A buffer, and how much of it is filled.
pub(super) fn first_segment(source: &mut Source) -> Result<(Buffer, usize), Error> {
    let size = source.as_file().map_or(u64::MAX, |file| file.size);
    let mut buffer = Buffer::new(size.saturating_add(1).min(SEGMENT_SIZE as u64) as usize)?;
    read_fully(source, &mut buffer).map(|len| (buffer, len))
}

fn later_segments<'a>(
    source: &'a mut Source,
    feed: &'a mut Option<Feed>,
) -> Result<BatchInput<'a>, Error> {
    let (layout, indices) = (Layout::PLAINTEXT, 1..u64::MAX);
    Ok(match source {
        Source::File(file) => BatchInput::from_file(file, layout, indices),
        Source::Stream(stream) => {
            BatchInput::from_stream(stream, feed.insert(Feed::new(layout, 1)?), layout, indices.end)
        }
    })
}
