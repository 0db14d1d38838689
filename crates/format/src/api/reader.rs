use std::io::{self, BufRead, IoSlice, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use crate::base::error::Error;
use crate::base::wiped_box::WipedBox;
use crate::encoding::repair::monitor::RepairMonitor;
use crate::encoding::stored::Stored;
use crate::frames::index::ArchiveIndex;
use crate::frames::reader::Frames;
use crate::io::transfer;
use crate::parallel::open::Segments;
use crate::parallel::records::Records;
use crate::stream::findings::Findings;
use crate::stream::pieces::{EVERYTHING, Next, Pieces};
use crate::stream::release::OnDamage;

/// Where a range of the plaintext starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Offset {
    /// This many bytes after the start.
    FromStart(u64),
    /// This many bytes before the end. It needs a positioned input that is not armored.
    FromEnd(u64),
}

/// The plaintext of any container. It gives only verified bytes, and verifies the last segment
/// before it reports a length or an end of file. A gap in a log stands in place of that end.
///
/// Once it fails it stays failed, until another [`select`](Self::select). Only in a
/// [salvage](crate::Input::salvage) does it go on after an error for bytes that are lost.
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
pub struct Reader<'a> {
    body: WipedBox<Body<'a>>,
    repair: Option<RepairMonitor>,
    pub(super) on_damage: OnDamage,
    pub(super) header_fault: Option<Error>,
    /// A signer is required, and only a whole read would check the trailer.
    pub(super) owes_proof: bool,
    /// How much of the body's piece has been given.
    taken: usize,
    /// Where the selection starts, and where reading stands.
    start: u64,
    position: u64,
    failure: Option<Error>,
}

#[allow(clippy::large_enum_variant, reason = "it is boxed as a whole")]
pub(super) enum Body<'a> {
    Plain(Segments<'a>),
    Framed(Frames<'a>),
    Log(Records<'a>),
}

impl<'a> Body<'a> {
    fn pieces(&self) -> &dyn Pieces {
        match self {
            Self::Plain(segments) => segments,
            Self::Framed(frames) => frames,
            Self::Log(records) => records,
        }
    }

    fn pieces_mut(&mut self) -> &mut dyn Pieces {
        match self {
            Self::Plain(segments) => segments,
            Self::Framed(frames) => frames,
            Self::Log(records) => records,
        }
    }

    fn segments(&mut self) -> Option<&mut Segments<'a>> {
        match self {
            Self::Plain(segments) => Some(segments),
            Self::Framed(frames) => Some(frames.segments_mut()),
            Self::Log(_) => None,
        }
    }

    fn stored(&self) -> &Stored<'a> {
        match self {
            Self::Plain(segments) => &segments.stored,
            Self::Framed(frames) => &frames.segments().stored,
            Self::Log(records) => &records.stored,
        }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn new(body: Body<'a>, repair: Option<RepairMonitor>) -> Self {
        let (body, on_damage) = (WipedBox::new(body), OnDamage::Fail);
        let (header_fault, owes_proof, taken, start, position, failure) = Default::default();
        Self { body, repair, on_damage, header_fault, owes_proof, taken, start, position, failure }
    }

    /// If a range depends on the end, that is verified before anything is released.
    pub(super) fn narrowed(mut self, range: Option<(Offset, Option<u64>)>) -> Result<Self, Error> {
        let Some((offset, length)) = range else { return Ok(self) };
        let start = match offset {
            Offset::FromStart(start) => start,
            Offset::FromEnd(back) => self.verified_len()?.saturating_sub(back),
        };
        let wanted = start..start.saturating_add(length.unwrap_or(u64::MAX));
        if let (Body::Plain(segments), Offset::FromStart(_)) = (&*self.body, offset)
            && segments.last_start().is_some_and(|last| wanted.end > last)
            && self.on_damage == OnDamage::Fail
        {
            self.verified_len()?;
        }
        self.select(wanted).map(|()| self)
    }

    /// Whether it can give a part without reading what comes before: not from a pipe, armor or a log.
    pub fn is_seekable(&self) -> bool {
        !matches!(*self.body, Body::Log(_)) && self.body.stored().as_file().is_some()
    }

    /// Makes a pipe or armor seekable, by copying it to a temporary file, still encrypted. Nothing
    /// may have been read yet.
    pub fn spool(&mut self) -> Result<(), Error> {
        self.body.segments().ok_or(Error::NotSeekable)?.spool()
    }

    /// Starts anew, to read just these bytes. Unless it is seekable, nothing may have been read yet.
    pub fn select(&mut self, wanted: Range<u64>) -> Result<(), Error> {
        (self.failure, self.taken, self.start, self.position) =
            (None, 0, wanted.start, wanted.start);
        self.attempt(|reader| {
            if wanted != EVERYTHING {
                reader.prove()?;
            }
            reader.body.pieces_mut().select(wanted)
        })
    }

    /// Writes all that is left, on all cores, with zeros for what a salvage has lost.
    pub fn copy_to(&mut self, mut output: impl Write + Send) -> Result<Findings, Error> {
        self.attempt(|reader| {
            let pieces = reader.body.pieces_mut();
            let rest = &pieces.piece()[std::mem::take(&mut reader.taken)..];
            transfer::write_all(&mut output, &mut [IoSlice::new(rest)])?;
            pieces.drain(&mut output)?;
            transfer::flush(&mut output)
        })?;
        let findings = self.findings();
        self.position = self.start + findings.written;
        match self.body.stored().tolerated() {
            Some(fault) if self.on_damage == OnDamage::List && findings.is_intact() => Err(fault),
            _ => Ok(findings),
        }
    }

    /// What has been found since the start, or since the last seek or selection.
    pub fn findings(&self) -> Findings {
        let mut findings = self.body.pieces().findings();
        findings.repair = self.repair.as_ref().map(RepairMonitor::report);
        findings.other_faults.splice(..0, self.header_fault.clone());
        if !findings.is_intact() {
            findings.other_faults.extend(self.body.stored().tolerated());
        }
        findings
    }

    /// Has the next whole read keep an archive's [`index`](Self::index), which comes last.
    pub fn keep_index(&mut self) {
        if let Body::Framed(frames) = &mut *self.body {
            frames.keep_index();
        }
    }

    /// An archive's index, which is empty in other files with frames. Unless a whole read has just
    /// kept it, it needs a seekable input, and what is read next must be [selected](Self::select).
    pub fn index(&mut self) -> Result<ArchiveIndex, Error> {
        if let Body::Framed(frames) = &mut *self.body
            && let Some(index) = frames.passed_index()
        {
            return Ok(index);
        }
        self.prove()?;
        let Body::Framed(frames) = &mut *self.body else { return Err(Error::NoFrames) };
        frames.read_index()
    }

    /// The input below, for a caller that reads nothing through this.
    pub(super) fn stored_mut(&mut self) -> &mut Stored<'a> {
        match &mut *self.body {
            Body::Plain(segments) => &mut segments.stored,
            Body::Framed(frames) => &mut frames.segments_mut().stored,
            Body::Log(records) => &mut records.stored,
        }
    }

    /// A check of the segments releases nothing, and so goes on without.
    fn prove(&mut self) -> Result<(), Error> {
        if self.owes_proof && self.on_damage == OnDamage::Fail {
            self.body.segments().map_or(Ok(()), Segments::prove)?;
            self.owes_proof = false;
        }
        Ok(())
    }

    fn verified_len(&mut self) -> Result<u64, Error> {
        self.prove()?;
        self.body.pieces_mut().verified_len()
    }

    fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        // Set meanwhile too, in case the input or output panics and the caller goes on.
        if let Some(earlier) = self.failure.replace(Error::Truncated) {
            return Err(self.failure.insert(earlier).clone());
        }
        let result = step(self);
        self.failure = result.as_ref().err().cloned();
        result
    }
}

impl BufRead for Reader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.failure.is_some() || self.taken == self.body.pieces().piece().len() {
            self.taken = 0;
            match self.attempt(|reader| reader.body.pieces_mut().advance())? {
                Next::Piece | Next::Lost(0) => {}
                Next::Lost(len) => {
                    self.position += len;
                    return Err(Error::Lost(self.position - len..self.position).into());
                }
                Next::Idle => return Err(io::ErrorKind::WouldBlock.into()),
                Next::End => return Ok(self.findings().check_end().map(|()| &[][..])?),
            }
        }
        Ok(&self.body.pieces().piece()[self.taken..])
    }

    fn consume(&mut self, count: usize) {
        (self.taken, self.position) = (self.taken + count, self.position + count as u64);
    }
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|&count| self.consume(count))
    }
}

impl Seek for Reader<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.attempt(|_| Ok(()))?;
        let position = match target {
            SeekFrom::Current(0) => return Ok(self.position),
            _ if !self.is_seekable() => return Err(Error::NotSeekable.into()),
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => {
                let len = self.attempt(Self::verified_len)?;
                self.select(self.position..u64::MAX)?;
                len.checked_add_signed(step)
            }
        };
        let position = position.ok_or_else(|| {
            io::Error::new(io::ErrorKind::InvalidInput, "seek to before the start")
        })?;
        let piece_len = self.body.pieces().piece().len() as u64;
        match position.checked_sub(self.position - self.taken as u64) {
            Some(within) if within < piece_len => {
                (self.taken, self.position) = (within as usize, position)
            }
            _ => self.select(position..u64::MAX)?,
        }
        Ok(position)
    }
}
