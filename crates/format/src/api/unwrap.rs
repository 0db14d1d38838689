//! Taking repair blocks off an input, before anything else looks at it.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use sivcrypt_core::Backend;
use sivcrypt_core::gf256::Multiplier;

use super::detect;
use crate::base::error::{Error, ErrorKind};
use crate::encoding::repair::file::{FileCursor, UnwrappedFile, is_bad_sector};
use crate::encoding::repair::layout::MARK;
use crate::encoding::repair::monitor::RepairMonitor;
use crate::encoding::repair::read::BlockReader;
use crate::encoding::repair::seek::SeekableReader;
use crate::encoding::repair::source::BlockSource;
use crate::encoding::repair::view::BlockView;
use crate::io::input::{Input, Source};
use crate::io::replay::{Recorder, Replay};
use crate::io::snapshot::Snapshot;

/// What an input starts with.
pub(super) enum Start {
    Header,
    Armor,
    /// Repair blocks, if anything. If there are none, this is what is wrong with it.
    Other(Error),
}

impl Start {
    fn read(input: &mut dyn Read) -> Result<Self, Error> {
        match detect::read_header(input) {
            Ok((_, decoded)) if decoded.armor().is_some() => Ok(Self::Armor),
            Ok(_) => Ok(Self::Header),
            // The armor is there, so it is what `read_header` must report on.
            Err(Error::Armor(_)) => Ok(Self::Armor),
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

/// A binary or armored container, and the monitor of the blocks that it was in.
type Unwrapped<T> = (T, Option<RepairMonitor>);

/// Gives back an input that has no repair blocks, for which a stream is kept in memory meanwhile.
pub(super) fn source_if_wrapped(mut source: Source<'_>) -> Result<Unwrapped<Source<'_>>, Error> {
    let Start::Other(fault) = Start::of(&mut source)? else { return Ok((source, None)) };
    let has_blocks = match source.as_file() {
        Some(file) => {
            BlockSource::open(FileCursor::new(file, file.size)).map(|found| found.is_some())
        }
        None => source.look_ahead(|input| BlockSource::open(input).map(|found| found.is_some())),
    };
    if has_blocks.map_err(Error::reading)? {
        blocks(source)?.ok_or(fault)
    } else {
        Ok((source, None))
    }
}

pub(super) fn blocks(source: Source<'_>) -> Result<Option<Unwrapped<Source<'_>>>, Error> {
    let multiplier = Multiplier::new(Backend::detect());
    let found = match source {
        Source::Stream(stream) => from_stream(stream, multiplier),
        Source::File(file) => from_file(file, multiplier),
    };
    let Some((input, monitor)) = found.map_err(Error::reading)? else { return Ok(None) };
    Ok(Some((input.open()?, Some(monitor))))
}

type Opened<'a> = io::Result<Option<(Input<'a>, RepairMonitor)>>;

fn from_stream<'a>(input: impl Read + Send + 'a, multiplier: Multiplier) -> Opened<'a> {
    BlockSource::open(input)?.map_or(Ok(None), |blocks| in_order(blocks, None, multiplier))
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
fn from_file(file: Snapshot<'_>, multiplier: Multiplier) -> Opened<'_> {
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

/// A caller's own reader, which can seek if that can.
pub(super) enum Unwrapping<R> {
    Bare(Replay<R>),
    Blocks(Box<SeekableReader<Replay<R>>>),
}

pub(super) fn reader<R: Read>(
    input: R,
    backend: Backend,
) -> Result<Unwrapped<Unwrapping<R>>, Error> {
    let mut recorder = Recorder::new(input);
    match Start::read(&mut recorder)? {
        Start::Header | Start::Armor => Ok((Unwrapping::Bare(recorder.replay()), None)),
        Start::Other(error @ Error::Read(_)) => Err(error),
        Start::Other(fault) => {
            let blocks =
                BlockSource::open(recorder.replay()).map_err(Error::reading)?.ok_or(fault)?;
            let reader = BlockReader::new(blocks, None, Multiplier::new(backend))?;
            let monitor = reader.monitor().clone();
            Ok((Unwrapping::Blocks(Box::new(SeekableReader::new(reader))), Some(monitor)))
        }
    }
}

impl<R: Read> Read for Unwrapping<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Bare(input) => input.read(buffer),
            Self::Blocks(blocks) => blocks.read(buffer),
        }
    }
}

impl<R: Read + Seek> Seek for Unwrapping<R> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        match self {
            Self::Bare(input) => input.seek(target),
            Self::Blocks(blocks) => blocks.seek(target),
        }
    }
}

/// For an error in reading the header of what was unwrapped.
pub(super) fn explain(error: Error, monitor: &Option<RepairMonitor>) -> Error {
    monitor.iter().fold(error, |error, monitor| monitor.explain(error))
}
