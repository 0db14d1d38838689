use std::io::{self, IoSlice, Write};
use std::ops::Range;

use sivcrypt_core::Backend;

use crate::armor::Sink;
use crate::buffer::Buffer;
use crate::header::Binding;
use crate::input::read_fully;
use crate::payload::{self, Payload, SEALED_SIZE};
use crate::pipeline::Supply;
use crate::pipeline::open::{self, OnDamage};
use crate::pipeline::threads::Threads;
use crate::secret::Secret;
use crate::{Container, Encryptor, Error, Header};

/// Where a range of the plaintext starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Offset {
    /// This many bytes after the start.
    FromStart(u64),
    /// This many bytes before the end. It needs a positioned input that is not armored.
    FromEnd(u64),
}

/// What changing keys does with the slots that a file has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OldSlots {
    /// They go.
    Replace,
    /// They stay, unknown types included.
    Keep,
}

/// What a pass over a payload found.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub(crate) written: u64,
    lost: Vec<Range<u64>>,
    end_fault: Option<Error>,
}

impl Findings {
    /// Whether every segment that was needed verified.
    pub fn is_intact(&self) -> bool {
        self.lost.is_empty() && self.end_fault.is_none()
    }

    /// The plaintext bytes that were covered, lost ones included.
    pub fn bytes(&self) -> u64 {
        self.written
    }

    /// The plaintext bytes that failed to verify, in order, with neighbours joined.
    pub fn lost(&self) -> &[Range<u64>] {
        &self.lost
    }

    /// [`Error::Truncated`] or [`Error::BadEnd`], if the true length is unknown.
    pub fn end_fault(&self) -> Option<&Error> {
        self.end_fault.as_ref()
    }

    pub(crate) fn record(&mut self, lost: Range<u64>, fault: Error) {
        match self.lost.last_mut() {
            Some(last) if last.end == lost.start => last.end = lost.end,
            _ if lost.is_empty() => {}
            _ => self.lost.push(lost),
        }
        if !matches!(fault, Error::DamagedSegment { .. }) {
            self.end_fault = Some(fault);
        }
    }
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
    container: Container<'a>,
    file_key: Secret,
    binding: Binding,
    backend: Backend,
    threads: Threads,
    range: Option<(Offset, Option<u64>)>,
}

impl<'a> Unlocked<'a> {
    pub(crate) fn new(
        container: Container<'a>,
        file_key: Secret,
        binding: Binding,
        backend: Backend,
        threads: Threads,
    ) -> Self {
        Self { container, file_key, binding, backend, threads, range: None }
    }

    /// Narrows decrypting, verifying or salvaging to `length` bytes from `offset`, or to the end.
    ///
    /// Only the segments that hold them are verified, and the last one if the range reaches it.
    /// A range is cut to fit the plaintext. A stream is read up to the range, and then left.
    #[must_use]
    pub fn range(self, offset: Offset, length: Option<u64>) -> Self {
        Self { range: Some((offset, length)), ..self }
    }

    /// Sets the most threads to use for this file.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Threads(threads), ..self }
    }

    /// Writes the plaintext up to the first fault, and returns the number of bytes.
    pub fn decrypt(self, output: impl Write + Send) -> Result<u64, Error> {
        Ok(self.run(OnDamage::Fail, output)?.written)
    }

    /// Checks every segment. Damage is in the findings, not an error.
    pub fn verify(self) -> Result<Findings, Error> {
        self.run(OnDamage::WriteZeros, io::sink())
    }

    /// Writes every segment that verifies, and zeros for the others. Damage is in the findings,
    /// not an error. Segments are found by position, so none is after bytes were added or dropped.
    pub fn salvage(mut self, output: impl Write + Send) -> Result<Findings, Error> {
        self.container.body.tolerate_faults();
        self.run(OnDamage::WriteZeros, output)
    }

    /// A header that opens the same payload with the locks of `locks`, whose other settings do
    /// not count. It needs no seed: the file key is the secret.
    ///
    /// The payload keeps its key, so whoever could open the old file can open the new one.
    pub fn rekeyed_header(&self, locks: &Encryptor, old_slots: OldSlots) -> Result<Header, Error> {
        let kept = if old_slots == OldSlots::Keep {
            self.container.header.slots.clone()
        } else {
            Vec::new()
        };
        locks.keying.change_keys(&self.binding, kept, &self.file_key)
    }

    /// Writes [`rekeyed_header`](Self::rekeyed_header) and the payload, which is not verified.
    /// The output is armored if the input was.
    pub fn rekey(
        mut self,
        locks: &Encryptor,
        old_slots: OldSlots,
        output: impl Write,
    ) -> Result<(), Error> {
        let mut output = Sink::new(output, self.container.is_armored());
        output.put(&mut [IoSlice::new(self.rekeyed_header(locks, old_slots)?.as_bytes())])?;
        let mut buffer = Buffer::new(SEALED_SIZE)?;
        loop {
            let len = read_fully(self.container.body.as_stream(), &mut buffer)?;
            output.put(&mut [IoSlice::new(&buffer[..len])])?;
            if len < buffer.len() {
                return output.finish().map(drop);
            }
        }
    }

    fn run(mut self, on_damage: OnDamage, output: impl Write + Send) -> Result<Findings, Error> {
        let payload =
            Payload::new(&self.file_key, &self.binding, self.container.header.size(), self.backend);
        let wanted = self.wanted(&payload, on_damage)?;
        let body = &mut self.container.body;
        let supply = match body.seekable() {
            Some(file) => Supply::File(file, payload.start),
            None => Supply::Stream(body.as_stream()),
        };
        open::run(&payload, supply, wanted, on_damage, output, self.threads)
    }

    /// Resolves the range. If it depends on the end, that is verified before anything is released.
    fn wanted(&self, payload: &Payload, on_damage: OnDamage) -> Result<Range<u64>, Error> {
        let Some((offset, length)) = self.range else { return Ok(0..u64::MAX) };
        let from = |start: u64| start..start.saturating_add(length.unwrap_or(u64::MAX));
        let Some(file) = self.container.body.seekable() else {
            return if let Offset::FromStart(start) = offset {
                Ok(from(start))
            } else {
                Err(Error::NotSeekable)
            };
        };
        let size = file.size - payload.start;
        let last_start = payload::plaintext_offset(payload::last_segment(size).0);
        let verify_end = || {
            open::run(
                payload,
                Supply::File(file, payload.start),
                last_start..u64::MAX,
                OnDamage::Fail,
                io::sink(),
                Threads(1),
            )
        };
        match offset {
            Offset::FromEnd(back) => {
                Ok(from((last_start + verify_end()?.written).saturating_sub(back)))
            }
            Offset::FromStart(start)
                if on_damage == OnDamage::Fail && from(start).end > last_start =>
            {
                verify_end().map(|_| from(start))
            }
            Offset::FromStart(start) => Ok(from(start)),
        }
    }
}
