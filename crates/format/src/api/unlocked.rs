use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;

use sivcrypt_core::Backend;

use super::container::Container;
use super::log_pass::LogPass;
use super::segments::Segments;
use crate::base::error::Error;
use crate::base::threads::Threads;
use crate::encoding::decoded::Decoded;
use crate::frames::pass::{Cache, Framed, Stored};
use crate::io::input::Input;
use crate::io::transfer;
use crate::keys::file_key::FileKey;
use crate::keys::keyring::Keyring;
use crate::stream::findings::Findings;
use crate::stream::log::run::Depth;
use crate::stream::release::{OnDamage, Request};
use crate::stream::segment::Payload;
use crate::wire::layout::SEGMENT_SIZE;
use crate::wire::params::Flag;

/// Where a range of the plaintext starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Offset {
    /// This many bytes after the start.
    FromStart(u64),
    /// This many bytes before the end. It needs a positioned input that is not armored.
    FromEnd(u64),
}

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
pub struct Unlocked<'a> {
    pub(super) container: Container<'a>,
    pub(super) key: FileKey,
    payload: Payload,
    threads: Threads,
    range: Option<(Offset, Option<u64>)>,
    frames: Cache,
    log: Option<LogPass>,
}

impl<'a> Unlocked<'a> {
    pub(super) fn new(
        mut container: Container<'a>,
        keyring: &Keyring,
        backend: Backend,
    ) -> Result<Self, Error> {
        let Container { header, rest, lost_header, .. } = &mut container;
        let (key, header_size) = match lost_header {
            None => (keyring.open(header)?, header.size()),
            Some(lost) => lost
                .unlock(header, rest.read_ahead.get_ref(), keyring, backend)
                .inspect(|(_, size)| rest.read_ahead.set_position(*size))?,
        };
        let payload = Payload::new(&key, header_size, backend);
        let threads = keyring.allowance.threads;
        let log = header.is_log().then(|| LogPass {
            keyring: keyring.clone(),
            backend,
            depth: Depth::Plaintext,
        });
        Ok(Self { container, key, payload, threads, range: None, frames: Cache::default(), log })
    }

    /// Narrows decrypting, verifying or salvaging to `length` bytes from `offset`, or to the end.
    ///
    /// Only the segments that hold them are verified, and the last one if the range reaches it.
    /// A range is cut to fit the plaintext. A stream is read up to the range, and then left.
    #[must_use]
    pub fn range(self, offset: Offset, length: Option<u64>) -> Self {
        Self { range: Some((offset, length)), ..self }
    }

    /// Which credential opened it: the number of keys, identities and plugins that the
    /// [`Decryptor`](crate::Decryptor) was given before that one, or `None` for the passphrase.
    pub fn opened_by(&self) -> Option<usize> {
        self.key.opened_by
    }

    /// Sets the most threads to use for this file.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Threads(threads), ..self }
    }

    /// Writes the plaintext up to the first fault, and returns the number of bytes. A log with gaps
    /// is written in full, and then gives [`Error::IncompleteLog`].
    pub fn decrypt(mut self, mut output: impl Write + Send) -> Result<u64, Error> {
        self.container.require_header()?;
        let findings = self.run(OnDamage::Fail, &mut output, &mut io::sink())?;
        findings.require_no_gaps(findings.written)
    }

    /// Checks every segment. Damage to them is in the findings, not an error.
    pub fn verify(self) -> Result<Findings, Error> {
        self.verify_into(&mut io::sink(), &mut io::sink())
    }

    pub(super) fn verify_into(
        mut self,
        output: &mut (dyn Write + Send),
        index: &mut (dyn Write + Send),
    ) -> Result<Findings, Error> {
        let findings = self.run(OnDamage::List, output, index)?;
        match self.container.rest.decoded.tolerated() {
            Some(fault) if findings.is_intact() => Err(fault),
            _ => Ok(findings),
        }
    }

    /// Writes every segment that verifies, and zeros for the others. Damage is in the findings,
    /// not an error. Segments are found by position, so none is after bytes were added or dropped
    /// before it. Bytes after the last one cost nothing but a search of about a second.
    ///
    /// With frames, damage costs each MiB of plaintext that it touches. If their table is lost, or
    /// the input cannot [seek](Self::spool), it costs all that follows.
    pub fn salvage(mut self, mut output: impl Write + Send) -> Result<Findings, Error> {
        self.run(OnDamage::Salvage, &mut output, &mut io::sink())
    }

    /// Whether this can read a part of the input without what comes before it.
    pub fn is_seekable(&self) -> bool {
        self.container.rest.as_file().is_some()
    }

    /// Whether the plaintext is compressed, padded or an archive.
    pub fn has_frames(&self) -> bool {
        self.key.binding.params.has(Flag::Frames)
    }

    /// Makes a stream or armored text seekable, by copying it to an empty file, still encrypted.
    /// Only then can a salvage find frames after damage. Damage to armor shows in the segments.
    pub fn spool(&mut self, mut file: File) -> Result<(), Error> {
        let rest = &mut self.container.rest;
        rest.decoded.tolerate_damage();
        file.seek(SeekFrom::Start(self.payload.layout.offset(0))).map_err(Error::writing)?;
        let mut buffer = vec![0; SEGMENT_SIZE];
        while let len @ 1.. = transfer::read_fully(rest, &mut buffer)? {
            file.write_all(&buffer[..len]).map_err(Error::writing)?;
        }
        rest.decoded = Decoded::Binary(Input::positioned(file).open()?);
        Ok(())
    }

    pub(super) fn without_range(self) -> Self {
        Self { range: None, ..self }
    }

    fn segments(&mut self) -> Segments<'_, 'a> {
        Segments { rest: &mut self.container.rest, payload: &self.payload }
    }

    pub(super) fn with_frames<T>(
        &mut self,
        on_damage: OnDamage,
        work: impl FnOnce(Framed) -> T,
    ) -> T {
        let stored = &mut Segments { rest: &mut self.container.rest, payload: &self.payload };
        work(Framed { stored, cache: &mut self.frames, on_damage, threads: self.threads })
    }

    pub(super) fn run(
        &mut self,
        on_damage: OnDamage,
        output: &mut (dyn Write + Send),
        index: &mut (dyn Write + Send),
    ) -> Result<Findings, Error> {
        let request = Request { wanted: self.wanted(on_damage)?, on_damage, threads: self.threads };
        if let (Some(monitor), None) = (&self.container.repair, self.range) {
            monitor.check_parity();
        }
        if on_damage != OnDamage::Fail {
            self.container.rest.decoded.tolerate_damage();
        }
        let mut findings = if let Some(log) = &self.log {
            log.run(&mut self.container.rest, request.wanted, on_damage != OnDamage::Fail, output)?
        } else if self.has_frames() {
            self.with_frames(on_damage, |mut frames| frames.run(request.wanted, output, index))?
        } else {
            self.segments().pass(&request, output)?
        };
        findings.repair = self.container.repair.as_ref().map(|monitor| monitor.report());
        findings.other_faults.splice(..0, self.container.require_header().err());
        if !findings.is_intact() {
            findings.other_faults.extend(self.container.rest.decoded.tolerated());
        }
        Ok(findings)
    }

    /// Resolves the range. If it depends on the end, that is verified before anything is released.
    fn wanted(&mut self, on_damage: OnDamage) -> Result<Range<u64>, Error> {
        let Some((offset, length)) = self.range else { return Ok(0..u64::MAX) };
        let from = |start: u64| start..start.saturating_add(length.unwrap_or(u64::MAX));
        if let Some(log) = &self.log {
            return match offset {
                Offset::FromStart(start) => Ok(from(start)),
                Offset::FromEnd(_) if !self.is_seekable() => Err(Error::NotSeekable),
                Offset::FromEnd(back) => {
                    let all = log.whole(&mut self.container.rest, on_damage != OnDamage::Fail)?;
                    Ok(from(all.written.saturating_sub(back)))
                }
            };
        }
        match offset {
            Offset::FromEnd(back) if self.has_frames() => {
                let len = self.with_frames(on_damage, |mut frames| frames.plaintext_len())?;
                Ok(from(len.saturating_sub(back)))
            }
            Offset::FromEnd(back) => Ok(from(self.segments().verified_len()?.saturating_sub(back))),
            Offset::FromStart(start) => {
                let reaches_end =
                    self.segments().last_start().is_some_and(|last| from(start).end > last);
                if reaches_end && on_damage == OnDamage::Fail && !self.has_frames() {
                    self.segments().verified_len()?;
                }
                Ok(from(start))
            }
        }
    }
}
