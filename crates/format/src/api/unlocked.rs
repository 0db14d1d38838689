use std::io::{self, Write};

use super::container::{Container, LostHeader};
use super::reader::{Body, Offset, Reader};
use crate::base::buffer::Buffer;
use crate::base::error::{Error, ErrorKind};
use crate::base::threads::Threads;
use crate::frames::reader::Frames;
use crate::keys::file_key::FileKey;
use crate::parallel::open::Segments;
use crate::parallel::records::Records;
use crate::stream::findings::Findings;
use crate::stream::log::run::RunOpener;
use crate::stream::release::OnDamage;
use crate::stream::segment::Payload;
use crate::wire::layout::{NO_TAG, SEALED_SIZE};
use crate::wire::params::Flag;
use crate::wire::position::Place;

/// A container whose header is verified, and whose file key is known.
///
/// ```
/// use sivcrypt_format::{Container, Decryptor, Encryptor, Input, Key, Offset};
///
/// let (key, mut file) = (Key::generate()?, Vec::new());
/// Encryptor::builder().key(key.clone()).build()?.encrypt(Input::stream(&[7; 200_000][..]), &mut file)?;
/// file[100_000] ^= 1;
///
/// let decryptor = Decryptor::new().key(key);
/// let unlock = || decryptor.unlock(Container::open(Input::positioned(&file[..]))?);
/// assert_eq!(unlock()?.verify()?.lost(), [65_536..131_072]);
///
/// let mut tail = Vec::new();
/// unlock()?.range(Offset::FromEnd(3), None).decrypt(&mut tail)?;
/// assert_eq!(tail, [7; 3]);
/// # Ok::<(), sivcrypt_format::Error>(())
/// ```
#[must_use]
pub struct Unlocked<'a> {
    container: Container<'a>,
    opener: RunOpener,
    /// With the header's length. A log with a damaged first header has none.
    key: Option<(FileKey, u64)>,
    range: Option<(Offset, Option<u64>)>,
    on_damage: OnDamage,
    is_withheld: bool,
}

impl<'a> Unlocked<'a> {
    pub(super) fn new(mut container: Container<'a>, opener: RunOpener) -> Result<Self, Error> {
        let key = match &container.lost_header {
            None => Some((opener.keyring.open(&container.header)?, container.header.size())),
            Some(_) if container.header.is_log() => None,
            Some(_) => Some(unlock_guess(&mut container, &opener)?),
        };
        Ok(Self::with_key(container, opener, key))
    }

    fn with_key(container: Container<'a>, opener: RunOpener, key: Option<(FileKey, u64)>) -> Self {
        let on_damage = if container.salvages { OnDamage::Salvage } else { OnDamage::Fail };
        Self { container, opener, key, range: None, on_damage, is_withheld: false }
    }

    /// Unlocks the same file again, with no plugin or Argon2, and holds nothing open meanwhile.
    pub fn reopener(&self) -> impl Fn(Container<'a>) -> Result<Self, Error> + use<'a> {
        let (opener, known) = (self.opener.clone(), self.key.clone());
        move |container| {
            let is_same = |(key, _): &(FileKey, u64)| {
                container.lost_header.is_none()
                    && key.authenticates(&container.header)
                    && key.position == container.header.position
            };
            match known.clone().filter(is_same) {
                Some((key, _)) => {
                    let size = container.header.size();
                    Ok(Self::with_key(container, opener.clone(), Some((key, size))))
                }
                None => Self::new(container, opener.clone()),
            }
        }
    }

    /// Where an archive stands in its series, if it says so.
    pub fn place(&self) -> Option<Place> {
        self.container.header.place()
    }

    /// Narrows the work to `length` bytes from `offset`, or to the end.
    ///
    /// Only the segments that hold them are verified, and the last one if the range reaches it.
    /// A range is cut to fit the plaintext. A stream is read up to the range, and then left.
    pub fn range(self, offset: Offset, length: Option<u64>) -> Self {
        Self { range: Some((offset, length)), ..self }
    }

    /// Sets the most threads to use for this file.
    pub fn threads(mut self, threads: usize) -> Self {
        self.opener.keyring.allowance.threads = Threads(threads);
        self
    }

    /// Promises that nobody sees any plaintext unless it is read to its end with no error, as when
    /// a file gets its name only then. A whole read then checks a signer in the same pass.
    pub fn withheld(self, is_withheld: bool) -> Self {
        Self { is_withheld, ..self }
    }

    /// For a reader that only checks: it is [withheld](Self::withheld), and goes on after damaged
    /// segments to list them all.
    pub fn checking(self) -> Self {
        let on_damage = if self.container.salvages { OnDamage::Salvage } else { OnDamage::List };
        Self { on_damage, is_withheld: true, ..self }
    }

    /// Which credential opened it: the number of keys, identities and plugins that the
    /// [`Decryptor`](crate::Decryptor) was given before that one, or `None` for the passphrase.
    pub fn opened_by(&self) -> Option<usize> {
        self.key.as_ref()?.0.opened_by
    }

    /// Whether a key or the passphrase opened it, or a signer is required. Otherwise anyone who has
    /// the public key can have written it.
    pub fn is_from_a_known_writer(&self) -> bool {
        self.key.as_ref().is_some_and(|(key, _)| self.opener.keyring.vouches_for(key.opened_by))
    }

    /// Whether its input is to be [salvaged](crate::Input::salvage).
    pub fn salvages(&self) -> bool {
        self.container.salvages
    }

    /// Whether the plaintext is compressed, padded or an archive.
    pub fn has_frames(&self) -> bool {
        self.key.as_ref().is_some_and(|(key, _)| key.binding.params.has(Flag::Frames))
    }

    /// Writes the plaintext, and returns the number of bytes. Anything short of all that was asked
    /// for is an error, a gap in a log too.
    pub fn decrypt(self, output: impl Write + Send) -> Result<u64, Error> {
        let findings = self.copy_to(output)?;
        findings.check_end()?;
        findings.lost.first().cloned().map(Error::Lost).map_or(Ok(findings.written), Err)
    }

    /// Writes the plaintext, with zeros for what a salvage has lost. That, and the gaps of a log,
    /// are in the findings.
    pub fn copy_to(self, output: impl Write + Send) -> Result<Findings, Error> {
        self.reader()?.copy_to(output)
    }

    /// Checks every segment. Damage to them is in the findings, not an error.
    pub fn verify(self) -> Result<Findings, Error> {
        self.checking().copy_to(io::sink())
    }

    /// Starts reading.
    pub fn reader(self) -> Result<Reader<'a>, Error> {
        let Self { container, opener, key, range, on_damage, is_withheld } = self;
        let Container { header, mut stored, lost_header, repair, salvages } = container;
        let (threads, needs_proof) = (opener.keyring.allowance.threads, opener.requires_signer());
        if on_damage != OnDamage::Fail {
            stored.tolerate_damage();
        }
        if let (Some(monitor), None) = (&repair, range) {
            monitor.check_parity();
        }
        let Some((key, header_size)) = key.filter(|_| !header.is_log()) else {
            let records = Records::new(stored, opener, on_damage != OnDamage::Fail)?;
            return Reader::new(Body::Log(records), repair).narrowed(range);
        };
        let (payload, params) =
            (Payload::new(&key, header_size, opener.backend), key.binding.params);
        let mut segments = Segments::new(stored, payload, on_damage, threads);
        if needs_proof && (salvages || !is_withheld) {
            segments.prove().map_err(|error| match error.kind() {
                ErrorKind::Damaged if salvages => Error::SalvageUnproven,
                _ => repair.iter().fold(error, |error, monitor| monitor.explain(error)),
            })?;
        } else if salvages && params.has(Flag::Frames) {
            segments.spool()?;
        }
        let body = match params.has(Flag::Frames) {
            true => Body::Framed(Frames::new(segments, params, on_damage, threads)?),
            false => Body::Plain(segments),
        };
        let mut reader = Reader::new(body, repair);
        (reader.on_damage, reader.owes_proof) =
            (on_damage, needs_proof && is_withheld && !salvages);
        reader.header_fault = lost_header.map(|lost| lost.fault);
        reader.narrowed(range)
    }
}

/// The file key of a container whose header is damaged, and that header's true length.
fn unlock_guess(container: &mut Container, opener: &RunOpener) -> Result<(FileKey, u64), Error> {
    let Container { header, stored, lost_header: Some(lost), .. } = container else {
        return Err(Error::DamagedHeader);
    };
    let (start, mut buffer) = (stored.read_ahead.get_ref(), Buffer::new(SEALED_SIZE)?);
    let confirm = |key: &FileKey| {
        lost.lengths.iter().copied().find(|&len| {
            let (payload, mut tag) = (Payload::new(key, len as u64, opener.backend), NO_TAG);
            let end = len.max(start.len().saturating_sub(payload.layout.trailer));
            let segments = start[len..end].chunks(SEALED_SIZE).take(LostHeader::SEGMENTS_TRIED);
            (0..).zip(segments).any(|(index, stored)| {
                buffer[..stored.len()].copy_from_slice(stored);
                payload.open(index, &mut tag, &mut buffer[..stored.len()]).is_ok()
            })
        })
    };
    let (key, len) =
        opener.keyring.open_guess(header, confirm)?.ok_or_else(|| lost.fault.clone())?;
    // A version that opens as ours was never a newer one.
    lost.fault = Error::DamagedHeader;
    stored.read_ahead.set_position(len as u64);
    Ok((key, len as u64))
}
