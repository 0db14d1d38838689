//! The one way to tell what an input is: a header or armor; else a log with a torn start; else
//! repair blocks around either; else, for a salvage, a container with a damaged header.

use std::io::{self, BufReader, Cursor, Read};

use sivcrypt_core::Backend;
use sivcrypt_core::gf256::Multiplier;

use super::container::{Container, LostHeader};
use super::detect;
use crate::base::error::{Error, ErrorKind};
use crate::encoding::repair::file::{FileCursor, UnwrappedFile};
use crate::encoding::repair::layout::MARK;
use crate::encoding::repair::monitor::RepairMonitor;
use crate::encoding::repair::read::BlockReader;
use crate::encoding::repair::source::BlockSource;
use crate::encoding::repair::view::BlockView;
use crate::encoding::stored::{Decoded, Stored};
use crate::io::input::{Input, Source};
use crate::io::measured::Measured;
use crate::io::read_at::is_bad_sector;
use crate::io::transfer::read_fully;
use crate::stream::log::start::header_after_tear;
use crate::wire::damaged_header;
use crate::wire::header::Header;
use crate::wire::layout::SEALED_SIZE;
use crate::wire::log::{Link, find_link};

impl<'a> Container<'a> {
    /// Reads the header.
    pub fn open(input: impl Into<Input<'a>>) -> Result<Self, Error> {
        let input = input.into();
        let (salvages, mut source, mut repair) = (input.salvages, input.open()?, None);
        let (header, stored, lost_header) = loop {
            let fault = match Start::of(&mut source)? {
                Start::Header | Start::Armor(None) => {
                    let (header, decoded) = detect::read_header(source)?;
                    let mut stored = Stored::new(decoded);
                    if header.is_log() {
                        stored.read_ahead = Cursor::new(header.as_bytes().into());
                    }
                    break (header, stored, None);
                }
                Start::Armor(Some(fault)) => fault,
                Start::Other(fault) => {
                    // No run of a log lies at its own offset inside repair blocks, so the order is
                    // free. A bad sector is for those blocks to mend.
                    if let Ok(Some(header)) = header_after_tear(&mut source) {
                        break (header, Stored::new(Decoded::Binary(source)), None);
                    }
                    if repair.is_none() && (!salvages || has_blocks(&mut source)?) {
                        let (input, monitor) =
                            unwrap(source).map_err(Error::reading)?.ok_or(fault)?;
                        (source, repair) = (input.open()?, Some(monitor));
                        continue;
                    }
                    fault
                }
            };
            let may_guess =
                fault.kind() == ErrorKind::Damaged || matches!(fault, Error::NewerVersion(_));
            let fault = repair.iter().fold(fault, |fault, monitor| monitor.explain(fault));
            break if salvages && may_guess {
                guess_header(source, fault)?
            } else {
                return Err(fault);
            };
        };
        Ok(Self { header, stored, lost_header, repair, salvages })
    }
}

fn guess_header(
    mut source: Source<'_>,
    fault: Error,
) -> Result<(Header, Stored<'_>, Option<LostHeader>), Error> {
    let mut stored =
        Stored::new(match source.look_ahead(|input| detect::enter_armor(input).map(drop)) {
            Ok(()) => detect::enter_armor(source)?,
            Err(_) => Decoded::Binary(source),
        });
    stored.tolerate_damage();
    let mut start = vec![0; damaged_header::MAX_LEN + LostHeader::SEGMENTS_TRIED * SEALED_SIZE];
    let len = read_fully(&mut stored, &mut start)?;
    start.truncate(len);
    let is_log = find_link(&start, Link::default()).is_some();
    let Some(guesses) = damaged_header::guess(&start, is_log) else { return Err(fault) };
    stored.read_ahead = Cursor::new(start);
    Ok((guesses.header, stored, Some(LostHeader { fault, lengths: guesses.lengths })))
}

/// What an input starts with.
pub(super) enum Start {
    Header,
    /// With what is wrong with it, if that keeps the header from being read.
    Armor(Option<Error>),
    /// Repair blocks, if anything. If there are none, this is what is wrong with it.
    Other(Error),
}

impl Start {
    fn read(input: &mut dyn Read) -> Result<Self, Error> {
        match detect::read_header(input) {
            Ok((_, Decoded::Armored(_))) => Ok(Self::Armor(None)),
            Ok(_) => Ok(Self::Header),
            Err(fault @ Error::Armor(_)) => Ok(Self::Armor(Some(fault))),
            Err(Error::Read(cause)) if is_bad_sector(&cause) => Ok(Self::Other(Error::Read(cause))),
            Err(Error::NewerVersion(MARK)) => Ok(Self::Other(Error::DamagedHeader)),
            Err(fault @ Error::NewerVersion(_)) => Ok(Self::Other(fault)),
            Err(fault) if fault.kind() == ErrorKind::Damaged => Ok(Self::Other(fault)),
            Err(error) => Err(error),
        }
    }

    /// Leaves `source` at its start.
    pub fn of(source: &mut Source) -> Result<Self, Error> {
        // From a file, one read brings most headers.
        let capacity = if source.as_file().is_some() { 512 } else { 0 };
        match source
            .look_ahead(|input| Self::read(&mut BufReader::with_capacity(capacity, input)))?
        {
            Self::Other(error @ Error::Read(_)) if source.as_file().is_none() => Err(error),
            start => Ok(start),
        }
    }
}

/// For this, a stream is kept in memory.
fn has_blocks(source: &mut Source) -> Result<bool, Error> {
    let found = match source.as_file() {
        Some(file) => BlockSource::open(FileCursor::new(file, file.size)).map(|it| it.is_some()),
        None => source.look_ahead(|input| BlockSource::open(input).map(|it| it.is_some())),
    };
    found.map_err(Error::reading)
}

/// What repair blocks hold, and their monitor.
type Opened<'a> = io::Result<Option<(Input<'a>, RepairMonitor)>>;

fn unwrap(source: Source<'_>) -> Opened<'_> {
    let multiplier = Multiplier::new(Backend::detect());
    match source {
        Source::File(file) => from_file(file, multiplier),
        Source::Stream(stream) => {
            BlockSource::open(stream)?.map_or(Ok(None), |blocks| in_order(blocks, None, multiplier))
        }
    }
}

fn in_order<'a>(
    blocks: BlockSource<impl Read + Send + 'a>,
    size: Option<u64>,
    multiplier: Multiplier,
) -> Opened<'a> {
    let reader = BlockReader::new(blocks, size, multiplier)?;
    let monitor = reader.monitor().clone();
    Ok(Some((Input::stream(reader), monitor)))
}

/// A file whose blocks have moved can only be read in order.
fn from_file(file: Measured<'_>, multiplier: Multiplier) -> Opened<'_> {
    let size = file.size;
    let Some(blocks) = BlockSource::open(FileCursor::new(file, size))? else { return Ok(None) };
    let (monitor, mut cursor) =
        (blocks.new_monitor(), FileCursor::new(&blocks.scanner.input.file, size));
    let Some(view) = BlockView::open(&mut cursor, blocks.family, multiplier, monitor.clone())?
    else {
        return in_order(blocks, Some(size), multiplier);
    };
    let file = UnwrappedFile { view, file: blocks.scanner.input.file, size };
    Ok(Some((Input::positioned(file), monitor)))
}
