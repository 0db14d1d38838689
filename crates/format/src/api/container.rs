use std::io::{self, Cursor, IoSliceMut, Read};

use super::detect;
use super::lost_header::LostHeader;
use super::unwrap::{self, Start};
use crate::base::error::{Error, ErrorKind};
use crate::encoding::decoded::Decoded;
use crate::encoding::repair::monitor::RepairMonitor;
use crate::io::input::{Input, Source};
use crate::io::snapshot::Snapshot;
use crate::stream::log::start::header_after_tear;
use crate::wire::header::Header;

/// A container whose header has been read, but not verified. Armor and repair data are found
/// by themselves.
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
    pub(super) header: Header,
    pub(super) rest: AfterHeader<'a>,
    /// If there is one, `header` is a guess.
    pub(super) lost_header: Option<LostHeader>,
    pub(super) repair: Option<RepairMonitor>,
}

/// An input that stands at the payload, or at the first byte of a log.
pub(super) struct AfterHeader<'a> {
    /// What was taken from `decoded` too early.
    pub read_ahead: Cursor<Vec<u8>>,
    pub decoded: Decoded<Source<'a>>,
}

impl<'a> AfterHeader<'a> {
    /// The whole binary container, if any part of it can be read directly.
    pub fn as_file(&self) -> Option<&Snapshot<'a>> {
        match &self.decoded {
            Decoded::Binary(source) => source.as_file(),
            _ => None,
        }
    }
}

impl Read for AfterHeader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.read_ahead).chain(&mut self.decoded).read(buffer)
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        (&mut self.read_ahead).chain(&mut self.decoded).read_vectored(buffers)
    }
}

impl<'a> Container<'a> {
    /// Reads the header.
    pub fn open(input: Input<'a>) -> Result<Self, Error> {
        let mut source = input.open()?;
        let Start::Other(fault) = Start::of(&mut source)? else {
            return Self::from_source(source, None);
        };
        // No run of a log lies at its own offset inside repair blocks, so the order is free. A bad
        // sector is for those blocks to mend.
        if let Ok(Some(header)) = header_after_tear(&mut source) {
            return Ok(Self::torn_log(header, source, None));
        }
        let (mut source, repair) = unwrap::blocks(source)?.ok_or(fault)?;
        if source.look_ahead(|input| detect::read_header(input).is_err())
            && let Ok(Some(header)) = header_after_tear(&mut source)
        {
            return Ok(Self::torn_log(header, source, repair));
        }
        Self::from_source(source, repair)
    }

    /// Like [`open`](Self::open), for [`Unlocked::salvage`](crate::Unlocked::salvage): a damaged
    /// header is no error while anything in it looks like a slot.
    ///
    /// Such a container unlocks if a slot unwraps and one of the first segments verifies. Its
    /// [`header`](Self::header) is a guess, the findings name the damage, and all but salvaging
    /// and verifying fails.
    pub fn open_damaged(input: Input<'a>) -> Result<Self, Error> {
        let (mut source, repair) = unwrap::source_if_wrapped(input.open()?)?;
        let fault = match source.look_ahead(|input| detect::read_header(input).map(drop)) {
            Ok(()) => return Self::from_source(source, repair),
            Err(fault @ Error::NewerVersion(_)) => fault,
            Err(fault) if fault.kind() == ErrorKind::Damaged => fault,
            Err(error) => return Err(error),
        };
        if let Some(header) = header_after_tear(&mut source)? {
            return Ok(Self::torn_log(header, source, repair));
        }
        let mut decoded = match source.look_ahead(|input| detect::enter_armor(input).map(drop)) {
            Ok(()) => detect::enter_armor(source)?,
            Err(_) => Decoded::Binary(source),
        };
        decoded.tolerate_damage();
        let (header, lost_header, start) =
            LostHeader::read(&mut decoded, unwrap::explain(fault, &repair))?;
        let rest = AfterHeader { read_ahead: Cursor::new(start), decoded };
        Ok(Self { header, rest, lost_header: Some(lost_header), repair })
    }

    fn from_source(source: Source<'a>, repair: Option<RepairMonitor>) -> Result<Self, Error> {
        let (header, decoded) =
            detect::read_header(source).map_err(|error| unwrap::explain(error, &repair))?;
        let read_ahead = if header.is_log() { header.as_bytes().to_vec() } else { Vec::new() };
        let rest = AfterHeader { read_ahead: Cursor::new(read_ahead), decoded };
        Ok(Self { header, rest, lost_header: None, repair })
    }

    fn torn_log(header: Header, source: Source<'a>, repair: Option<RepairMonitor>) -> Self {
        let rest = AfterHeader { read_ahead: Cursor::default(), decoded: Decoded::Binary(source) };
        Self { header, rest, lost_header: None, repair }
    }

    /// The header. That of a log is its first good one.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Whether the container came as armored text.
    pub fn is_armored(&self) -> bool {
        self.rest.decoded.armor().is_some()
    }

    /// The amount of repair data, if there is any.
    pub fn parity_percent(&self) -> Option<u8> {
        self.repair.as_ref().map(|monitor| monitor.report().parity_percent)
    }

    /// If there is repair data, damage is mended as it is read. This tells of it, then or later.
    pub fn repair_monitor(&self) -> Option<RepairMonitor> {
        self.repair.clone()
    }

    pub(super) fn require_header(&self) -> Result<(), Error> {
        self.lost_header.as_ref().map_or(Ok(()), |lost| Err(lost.fault.clone()))
    }
}
