//! Decrypting, verifying and salvaging a file with frames, whole or by ranges of its plaintext.

use std::io::{self, Write};
use std::mem::discriminant;
use std::ops::Range;

use super::bytes::Bytes;
use super::decoder::{Decoder, IndexDecoder};
use super::expander::Expander;
use super::layout::{self, MAX_STORED, PADDING, PAIR};
use super::queue::Task;
use super::table::{Table, in_plaintext};
use crate::base::error::{Error, ErrorKind, FrameFault};
use crate::base::threads::Threads;
use crate::stream::findings::Findings;
use crate::stream::release::{OnDamage, Request};

pub(crate) const EVERYTHING: Range<u64> = 0..u64::MAX;
const DAMAGED_TAIL: Error = Error::Frames(FrameFault::DamagedTail);

type Output<'a> = &'a mut (dyn Write + Send);

/// The bytes that a container's segments hold.
pub(crate) trait Stored {
    /// A stream allows only one pass.
    fn is_seekable(&self) -> bool;

    /// Their length, from a verified last segment.
    fn verified_len(&mut self) -> Result<u64, Error>;

    fn pass(&mut self, request: &Request, output: Output) -> Result<Findings, Error>;
}

/// What is kept between passes over one file.
#[derive(Default)]
pub(crate) struct Cache {
    table: Option<Table>,
    /// What is wrong beside lost frames, once for each kind.
    faults: Vec<Error>,
}

pub(crate) struct Framed<'a> {
    pub stored: &'a mut dyn Stored,
    pub cache: &'a mut Cache,
    pub on_damage: OnDamage,
    pub threads: Threads,
}

impl Framed<'_> {
    pub fn plaintext_len(&mut self) -> Result<u64, Error> {
        self.with_table(|_, table| Ok(table.plaintext_len))
    }

    /// Like a pass over segments. A whole read that is no salvage checks the table, and also
    /// writes the index.
    pub fn run(
        &mut self,
        wanted: Range<u64>,
        output: Output,
        index: Output,
    ) -> Result<Findings, Error> {
        let is_whole = wanted == EVERYTHING;
        let fills = self.on_damage != OnDamage::Fail;
        if (!is_whole || self.on_damage == OnDamage::Salvage) && self.has_table()? {
            return self.by_table(wanted, fills, output);
        }
        let (mut findings, result) = self.in_order(wanted.clone(), output, index);
        let fault = match result {
            Ok(()) => return Ok(findings),
            Err(fault) if fills && fault.kind() == ErrorKind::Damaged => fault,
            Err(error) => return Err(error),
        };
        let is_in_segment =
            matches!(fault, Error::DamagedSegment { .. } | Error::BadEnd { .. } | Error::Truncated)
                || matches!(fault, Error::Frames(FrameFault::DamagedTail));
        if self.on_damage == OnDamage::List && !is_in_segment {
            return Err(fault);
        }
        if self.on_damage == OnDamage::List && self.has_table()? {
            let listed = self.by_table(wanted, true, &mut io::sink())?;
            return if listed.is_intact() { Err(fault) } else { Ok(listed) };
        }
        findings.end_fault = Some(match fault {
            Error::BadEnd { .. } | Error::Truncated => fault,
            _ => {
                findings.other_faults.push(fault);
                Error::Frames(FrameFault::NoTable)
            }
        });
        Ok(findings)
    }

    /// Writes a range up to the first frame that is lost, which is an error even in a salvage.
    pub fn read_range(&mut self, wanted: Range<u64>, output: Output) -> Result<(), Error> {
        if self.has_table()? {
            self.by_table(wanted, false, output).map(drop)
        } else {
            self.in_order(wanted, output, &mut io::sink()).1
        }
    }

    /// Writes the index, by the table.
    pub fn read_index(&mut self, output: Output) -> Result<(), Error> {
        self.with_table(|framed, table| {
            let (mut decoder, mut frame) = (IndexDecoder::default(), Bytes::default());
            for number in table.skippable() {
                let (stored, mut header) = (table.stored(number..number + 1), [0; PAIR]);
                framed.read_tail(stored.start, &mut header)?;
                if layout::unpair(header).0 == PADDING {
                    break;
                }
                frame.resize((stored.end - stored.start) as usize)?;
                framed.read_tail(stored.start, &mut frame)?;
                decoder.take(&frame, output)?;
            }
            Ok(())
        })
    }

    /// Reads from the start, up to the first fault.
    pub fn in_order(
        &mut self,
        wanted: Range<u64>,
        output: Output,
        index: Output,
    ) -> (Findings, Result<(), Error>) {
        let mut decoder = Decoder::new(Expander::new(output, wanted, false, self.threads), index);
        let written = self.stored.pass(&request(EVERYTHING, OnDamage::Fail), &mut decoder);
        let signature_verified = written.as_ref().is_ok_and(Findings::signature_verified);
        let result = decoder.finish(written.map(drop), self.on_damage != OnDamage::Fail);
        (Findings { signature_verified, ..std::mem::take(&mut decoder.expander.findings) }, result)
    }

    fn by_table(
        &mut self,
        wanted: Range<u64>,
        fills: bool,
        output: Output,
    ) -> Result<Findings, Error> {
        self.with_table(|framed, table| {
            let mut expander = Expander::new(output, wanted.clone(), fills, framed.threads);
            let mut next = table.frame_at(wanted.start);
            let end = if wanted.is_empty() { next } else { table.frame_at(wanted.end - 1) + 1 };
            let mut buffer = Bytes::default();
            while next < end {
                let len = |end| table.stored(next..end).end - table.stored(next..end).start;
                let count =
                    1 + (next + 2..=end).take_while(|&end| len(end) <= MAX_STORED as u64).count();
                framed.expand(table, next..next + count, &mut buffer, &mut expander)?;
                next += count;
            }
            expander.finish()?;

            let mut findings = std::mem::take(&mut expander.findings);
            if fills && wanted == EVERYTHING {
                let tail = request(table.stored(table.skippable()), framed.on_damage);
                let is_whole = framed.stored.pass(&tail, &mut io::sink())?.lost.is_empty();
                findings.other_faults.extend((!is_whole).then_some(DAMAGED_TAIL));
            }
            findings.other_faults.extend(framed.cache.faults.iter().cloned());
            Ok(findings)
        })
    }

    /// Reads neighbouring frames at once, so that few segments are opened twice.
    fn expand(
        &mut self,
        table: &Table,
        frames: Range<usize>,
        buffer: &mut Bytes,
        expander: &mut Expander,
    ) -> Result<(), Error> {
        let all = table.stored(frames.clone());
        buffer.truncate(0);
        buffer.resize((all.end - all.start) as usize)?;
        let (lost, fault) = self.read(all.start, buffer)?;
        for frame in frames {
            let Range { start, end } = table.stored(frame..frame + 1);
            let mut job = expander.job(table.plaintext(frame));
            if lost.iter().any(|lost| lost.start < end && start < lost.end) {
                let fault = in_plaintext(fault.clone(), Some(job.plaintext.start));
                (job.task, job.failure) = (Task::Nothing, Some(fault));
            } else {
                job.input
                    .extend(&buffer[(start - all.start) as usize..(end - all.start) as usize])?;
            }
            expander.push(job)?;
        }
        Ok(())
    }

    /// Fills a buffer with stored bytes, and returns those of them that are lost, and why.
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<(Vec<Range<u64>>, Error), Error> {
        let (end, mut unfilled) = (offset + buffer.len() as u64, buffer);
        let result = self.stored.pass(&request(offset..end, self.on_damage), &mut unfilled);
        let missing = Some(end - unfilled.len() as u64..end).filter(|range| !range.is_empty());
        match result {
            Ok(Findings { mut lost, other_faults, .. }) => {
                for fault in other_faults {
                    if !self.cache.faults.iter().any(|it| discriminant(it) == discriminant(&fault))
                    {
                        self.cache.faults.push(fault);
                    }
                }
                lost.extend(missing);
                Ok((lost, Error::Frames(FrameFault::DamagedFrame)))
            }
            Err(fault) if fault.kind() == ErrorKind::Damaged && missing.is_some() => {
                Ok((Vec::from_iter(missing), fault))
            }
            Err(error) => Err(error),
        }
    }

    fn read_tail(&mut self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
        if self.read(offset, buffer)?.0.is_empty() { Ok(()) } else { Err(DAMAGED_TAIL) }
    }

    /// Only a salvage goes on without a table that is there but invalid.
    fn has_table(&mut self) -> Result<bool, Error> {
        match self.with_table(|_, _| Ok(())) {
            Ok(()) => Ok(true),
            Err(Error::NotSeekable | Error::Frames(FrameFault::DamagedTail)) => Ok(false),
            Err(Error::Frames(_)) if self.on_damage == OnDamage::Salvage => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn with_table<T>(
        &mut self,
        work: impl FnOnce(&mut Self, &Table) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let table = match self.cache.table.take() {
            Some(table) => table,
            None => {
                Table::load(self.stored_len()?, |offset, buffer| self.read_tail(offset, buffer))?
            }
        };
        let result = work(self, &table);
        self.cache.table = Some(table);
        result
    }

    /// If other bytes follow the container, only a salvage of all of it finds its end.
    fn stored_len(&mut self) -> Result<u64, Error> {
        if !self.stored.is_seekable() {
            return Err(Error::NotSeekable);
        }
        match self.stored.verified_len() {
            Err(fault)
                if fault.kind() == ErrorKind::Damaged && self.on_damage == OnDamage::Salvage =>
            {
                let all = Request {
                    wanted: EVERYTHING,
                    on_damage: self.on_damage,
                    threads: self.threads,
                };
                let findings = self.stored.pass(&all, &mut io::sink())?;
                findings.end_fault.map_or(Ok(findings.reached), |_| Err(DAMAGED_TAIL))
            }
            result => result.map_err(|error| in_plaintext(error, None)),
        }
    }
}

/// The other threads are for decompressing, which is the slower work by far.
fn request(wanted: Range<u64>, on_damage: OnDamage) -> Request {
    Request { wanted, on_damage, threads: Threads(1) }
}
