use std::io::{self, Read, Write};

use super::encryptor::Encryptor;
use super::sticky::Sticky;
use crate::base::error::Error;
use crate::base::limits::MAGIC;
use crate::base::threads::Threads;
use crate::encoding::encoded::Encoding;
use crate::io::measured::Measured;
use crate::io::read_at::ReadAt;
use crate::io::transfer::read_fully;
use crate::parallel::records;
use crate::stream::log::start::{self, MAX_TORN_START, SEARCHED};
use crate::stream::log::writer::RunWriter;
use crate::wire::header::Header;
use crate::wire::layout::TAG_SIZE;
use crate::wire::log::{Link, is_torn_start};
use crate::wire::params::{Binding, Flag};
use crate::wire::position::Position;
use crate::wire::slot;

/// How a log ends, which the next run is tied to. The default is the end of an empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LogEnd {
    link: Link,
    log_id: [u8; 32],
}

impl LogEnd {
    /// Reads the end of a file, which takes no key. It must be a log, or the torn start of one.
    ///
    /// Before a run is added, the file must be locked, and what it holds must be on stable storage.
    pub fn of(file: impl ReadAt + Send) -> Result<Self, Error> {
        let mut file = Measured::pending(Box::new(file));
        file.measure()?;
        if !is_log(&file)? {
            return Err(Error::NotALog);
        }
        let mut last = [0; TAG_SIZE];
        let len =
            read_fully(&mut file.as_it_was(file.size.saturating_sub(TAG_SIZE as u64)), &mut last)?;
        let log_id = start::log_id(&mut file.as_it_was(0))?;
        Ok(Self { link: Link::after(file.size, &last[..len]), log_id })
    }
}

fn is_log(file: &Measured) -> Result<bool, Error> {
    let mut start = vec![0; file.size.min(MAX_TORN_START) as usize];
    read_fully(&mut file.as_it_was(0), &mut start)?;
    if let Some(Ok(header)) =
        start.strip_prefix(&MAGIC).map(|mut rest| Header::read_after_magic(&mut rest))
    {
        return Ok(header.is_log());
    }
    match is_torn_start(&start) {
        (true, is_sure) if is_sure || file.size <= MAX_TORN_START => Ok(true),
        _ => Ok(start::first_header(&mut file.as_it_was(0).take(SEARCHED))?.is_some()),
    }
}

/// Adds one run to a log. Whatever was flushed can be read, even if the run is never finished.
///
/// `flush` ends the present record and flushes the output. So does the first full record. For a
/// log that survives a power cut, the output's `flush` must sync.
///
/// ```
/// use std::io::Write;
/// use sivcrypt_format::{Decryptor, Encryptor, Key, LogEnd};
///
/// let (key, mut log) = (Key::generate()?, Vec::new());
/// let encryptor = Encryptor::builder().key(key.clone()).build()?;
/// for line in ["one\n", "two\n"] {
///     let mut run = encryptor.log_writer(LogEnd::of(&log[..])?, &mut log)?;
///     run.write_all(line.as_bytes())?;
///     run.finish()?;
/// }
/// let reader = Decryptor::new().key(key).reader(&log[..])?;
/// assert_eq!(std::io::read_to_string(reader)?, "one\ntwo\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[must_use = "a run is complete only after `finish`"]
pub struct LogWriter<W>(Sticky<RunWriter<W>>, Threads);

impl Encryptor {
    /// Starts a run after `end`. Nothing is written until there is a record.
    ///
    /// A log takes keys, recipients and a signature, and no other option.
    pub fn log_writer<W: Write>(&self, end: LogEnd, output: W) -> Result<LogWriter<W>, Error> {
        let Binding { params, .. } = self.keys.binding;
        let has_passphrase =
            self.keys.locks.iter().any(|lock| lock.slot_type() == slot::PASSPHRASE);
        if has_passphrase
            || self.deterministic
            || params.has(Flag::Frames)
            || !matches!(self.encoding, Encoding::Binary)
        {
            return Err(Error::NotForLogs);
        }
        if end == LogEnd::default() { self.check_stream() } else { self.check_secret() }?;
        let mut binding = self.keys.binding.with(Flag::Log);
        if params.has(Flag::Signature) {
            binding = binding.with(Flag::SignedRecords);
        }
        let position =
            if end.link.offset == 0 { Position::Alone } else { Position::InLog(end.log_id) };
        let run = RunWriter::new(self.keys.clone(), binding, (end.link, position), output)?;
        Ok(LogWriter(Sticky::new(run), self.threads))
    }
}

impl<W: Write> LogWriter<W> {
    /// Adds all of `input`, on several threads if it is long. The input may end only for now: the run
    /// stays open.
    pub fn write_from(&mut self, input: impl Read + Send) -> Result<(), Error>
    where
        W: Send,
    {
        self.0.run(|run| records::write(run, input, self.1))
    }

    /// Writes what is left, finishes the run, flushes, and gives the output back.
    pub fn finish(self) -> Result<W, Error> {
        self.0.into_inner()?.finish()
    }
}

impl<W: Write> Write for LogWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(self.0.run(|run| run.write(bytes))?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(self.0.run(RunWriter::flush)?)
    }
}
