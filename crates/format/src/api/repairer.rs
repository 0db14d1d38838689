//! Checking, mending, adding and removing repair data, with no key.

use std::io::{self, IoSlice, Read, Write};

use sivcrypt_core::Backend;
use sivcrypt_core::gf256::Multiplier;

use super::open::Start;
use crate::base::error::Error;
use crate::base::repair_report::RepairReport;
use crate::base::threads::Threads;
use crate::encoding::encoded::{Encoded, Encoding};
use crate::encoding::repair::file::FileCursor;
use crate::encoding::repair::read::BlockReader;
use crate::encoding::repair::source::BlockSource;
use crate::io::input::{Input, Source};
use crate::io::measured::Measured;
use crate::io::transfer::retry;

const COPY_SIZE: usize = 256 * 1024;

/// Works on the repair data of one file. It needs no key, and so cannot notice tampering.
///
/// ```
/// use sivcrypt_format::{Encryptor, Input, Key, Repairer};
///
/// let mut file = Vec::new();
/// let encryptor = Encryptor::builder().key(Key::generate()?).parity(5).build()?;
/// encryptor.encrypt(Input::stream(&b"a backup"[..]), &mut file)?;
/// let mut damaged = file.clone();
/// damaged[..100].fill(0);
///
/// let report = Repairer::new(Input::positioned(&damaged[..])).check()?;
/// assert!(!report.is_whole() && report.is_repairable());
/// let mut mended = Vec::new();
/// Repairer::new(Input::positioned(&damaged[..])).write(&mut mended)?;
/// assert_eq!(mended, file);
/// # Ok::<(), sivcrypt_format::Error>(())
/// ```
#[must_use]
pub struct Repairer<'a> {
    input: Input<'a>,
    copies: Vec<Input<'a>>,
    parity: Option<u8>,
    backend: Backend,
}

type Blocks<'s> = BlockReader<Box<dyn Read + 's>>;

impl<'a> Repairer<'a> {
    /// Starts with no copies, and keeps the amount of repair data.
    pub fn new(input: Input<'a>) -> Self {
        Self { input, copies: Vec::new(), parity: None, backend: Backend::detect() }
    }

    /// Takes good blocks from another copy of the file too, however damaged that is.
    pub fn copy(mut self, copy: Input<'a>) -> Self {
        self.copies.push(copy);
        self
    }

    /// Sets the repair data that [`write`](Self::write) gives any binary container. 0 is none.
    pub fn parity(self, percent: u8) -> Self {
        Self { parity: Some(percent), ..self }
    }

    /// Sets the kernels.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Reads every block, and compares all parity with its data. Damage is in the report, not an
    /// error.
    pub fn check(self) -> Result<RepairReport, Error> {
        let (mut source, mut copies) = open(self.input, self.copies)?;
        let Start::Other(fault) = Start::of(&mut source)? else { return Err(Error::NoRepairData) };
        let report = read_to_end(&mut blocks(&mut source, &mut copies, self.backend, fault)?)?;
        confirm_unchanged(&source).map(|()| report)
    }

    /// Writes the file as it was before any damage, and reports what that was.
    ///
    /// If it cannot mend everything, it fails with [`Error::BeyondRepair`]. What it has written
    /// by then is right, but incomplete.
    pub fn write(self, output: impl Write) -> Result<RepairReport, Error> {
        let encoding = |percent| Encoding::with_parity(percent, self.backend);
        let wanted = self.parity.map(encoding).transpose()?;
        let (mut source, mut copies) = open(self.input, self.copies)?;
        let (output, report) = match (Start::of(&mut source)?, wanted) {
            (Start::Other(fault), _) => {
                let mut blocks = blocks(&mut source, &mut copies, self.backend, fault)?;
                let encoding = wanted.map_or_else(|| encoding(blocks.family().percent), Ok)?;
                let (mut output, monitor) =
                    (Encoded::new(output, encoding, Threads(1))?, blocks.monitor().clone());
                copy_while(&mut blocks, &mut output, || {
                    monitor.update(|report| report.is_repairable())
                })?;
                let report = read_to_end(&mut blocks)?;
                monitor.require_repairable()?;
                (output, report)
            }
            (Start::Armor(_), Some(_)) => return Err(Error::ParityWithArmor),
            (Start::Header, Some(encoding)) if copies.is_empty() => {
                let mut output = Encoded::new(output, encoding, Threads(1))?;
                copy_while(&mut source, &mut output, || true)?;
                (output, RepairReport::default())
            }
            _ => return Err(Error::NoRepairData),
        };
        confirm_unchanged(&source)?;
        output.finish().map(|_| report)
    }
}

fn open<'a>(
    input: Input<'a>,
    copies: Vec<Input<'a>>,
) -> Result<(Source<'a>, Vec<Source<'a>>), Error> {
    Ok((input.open()?, copies.into_iter().map(Input::open).collect::<Result<_, _>>()?))
}

fn confirm_unchanged(source: &Source) -> Result<(), Error> {
    source.as_file().map_or(Ok(()), Measured::confirm_unchanged)
}

/// `fault` is the error if `source` has no blocks.
fn blocks<'s>(
    source: &'s mut Source,
    copies: &'s mut [Source],
    backend: Backend,
    fault: Error,
) -> Result<Blocks<'s>, Error> {
    fn find<'s>(source: &'s mut Source) -> Result<Option<BlockSource<Box<dyn Read + 's>>>, Error> {
        let input: Box<dyn Read> = match source {
            Source::Stream(stream) => Box::new(stream),
            Source::File(file) => Box::new(FileCursor::new(&*file, file.size)),
        };
        BlockSource::open(input).map_err(Error::reading)
    }
    let size = source.as_file().map(|file| file.size);
    let own = find(source)?.ok_or(fault)?;
    let copies = copies.iter_mut().enumerate().map(|(index, copy)| {
        find(copy)?.filter(|copy| copy.family == own.family).ok_or(Error::NotACopy(index))
    });
    let copies = copies.collect::<Result<_, _>>()?;
    Ok(BlockReader::new(own, size, Multiplier::new(backend))?.thorough(copies))
}

/// Asks `is_good` between each read and its write.
fn copy_while(
    input: &mut impl Read,
    output: &mut Encoded<impl Write>,
    is_good: impl Fn() -> bool,
) -> Result<(), Error> {
    let mut buffer = vec![0; COPY_SIZE];
    loop {
        match retry(|| input.read(&mut buffer))? {
            len if len == 0 || !is_good() => return Ok(()),
            len => output.write(&mut [IoSlice::new(&buffer[..len])])?,
        }
    }
}

fn read_to_end(blocks: &mut Blocks) -> Result<RepairReport, Error> {
    io::copy(blocks, &mut io::sink()).map_err(Error::reading)?;
    let trailer = blocks.source().trailer().map_err(Error::reading)?;
    let mut report = blocks.monitor().report();
    if !report.truncated {
        (report.trailing_bytes, report.trailing_file) = trailer;
        report.foreign_bytes = blocks.foreign_bytes();
    }
    Ok(report)
}
