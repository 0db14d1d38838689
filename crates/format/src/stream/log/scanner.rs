//! Reading a log from its start, in flat memory.

use std::io::{self, Read};

use sivcrypt_core::Backend;

use super::run::{Depth, Run};
use super::window::{Horizon, RunStart, Window};
use crate::base::buffer::Buffer;
use crate::base::error::{Error, ErrorKind, LogFault};
use crate::base::gap::Gap;
use crate::keys::keyring::Keyring;
use crate::stream::findings::Findings;
use crate::wire::layout::{SEALED_SIZE, TAG_SIZE};
use crate::wire::log::{PREFIX_LEN, record_len};
use crate::wire::signature::SIGNATURE_LEN;

const BEFORE: u64 = TAG_SIZE as u64;
const PREFIX: u64 = PREFIX_LEN as u64;

/// Records are passed on in pieces of about this size.
const GATHERED: usize = 3 * SEALED_SIZE;

/// More would only repeat these.
const MAX_FAULTS: usize = 16;

/// What opening a run's header counts as, in bytes checked.
const HEADER_WORK: u64 = 4096;

/// What the next bytes should be.
#[derive(Clone, Copy, PartialEq)]
enum Expecting {
    Run,
    Record,
    Trailer,
    /// They are torn, until something good is found.
    Anything,
}

enum Step {
    Moved,
    NeedsInput,
    Done,
}

enum Record {
    Undecided,
    Bad,
    /// With this much plaintext.
    Good(usize),
}

pub(crate) enum Progress {
    Plaintext,
    /// The input would block. All that it has given so far has been passed on.
    Idle,
    End,
}

pub(crate) struct LogScanner<R> {
    input: R,
    window: Window,
    keyring: Keyring,
    backend: Backend,
    depth: Depth,
    /// Whether damage goes into the findings, in place of ending the work.
    salvages: bool,
    position: u64,
    expecting: Expecting,
    run: Option<Run>,
    gap: Option<Gap>,
    is_idle: bool,
    plaintext: Buffer,
    filled: usize,
    failure: Option<Error>,
    pub findings: Findings,
}

impl<R: Read> LogScanner<R> {
    pub fn new(
        input: R,
        keyring: Keyring,
        backend: Backend,
        depth: Depth,
        salvages: bool,
    ) -> Result<Self, Error> {
        Ok(Self {
            input,
            window: Window::default(),
            keyring,
            backend,
            depth,
            salvages,
            position: 0,
            expecting: Expecting::Run,
            run: None,
            gap: None,
            is_idle: false,
            plaintext: Buffer::new(GATHERED + SEALED_SIZE)?,
            filled: 0,
            failure: None,
            findings: Findings {
                signature_verified: depth != Depth::Checksums,
                ..Findings::default()
            },
        })
    }

    /// What the last [`Progress::Plaintext`] brought, which ends at `findings.reached`. It is
    /// plaintext only at [`Depth::Plaintext`].
    pub fn plaintext(&self) -> &[u8] {
        &self.plaintext[..self.filled]
    }

    /// An error comes only after all that precedes it, and is final.
    pub fn advance(&mut self) -> Result<Progress, Error> {
        self.filled = 0;
        loop {
            let step = self.failure.clone().map_or_else(|| self.step(), Err);
            self.failure = step.as_ref().err().cloned();
            match step {
                Ok(Step::Moved) if self.filled < GATHERED => {}
                _ if self.filled > 0 => return Ok(Progress::Plaintext),
                Ok(Step::Done) => return Ok(Progress::End),
                Err(error) => return Err(error),
                Ok(_) => match self.window.read_more(&mut self.input, self.position) {
                    Ok(()) => self.is_idle = false,
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                        self.is_idle = !self.is_idle;
                        if !self.is_idle {
                            return Ok(Progress::Idle);
                        }
                    }
                    Err(error) => self.failure = Some(Error::reading(error)),
                },
            }
        }
    }

    fn step(&mut self) -> Result<Step, Error> {
        if self.window.is_overworked() {
            let fault =
                Error::DamagedLog { offset: self.position, fault: LogFault::TooManyFailures };
            return self.report(fault).map(|()| Step::Done);
        }
        let horizon = self.window.horizon();
        if horizon.is_final && self.position >= horizon.offset {
            return self.cross(horizon.offset);
        }
        match self.expecting {
            Expecting::Run if self.position < horizon.offset => Ok(self.tear()),
            Expecting::Run => Ok(Step::NeedsInput),
            Expecting::Record => self.next_record(horizon),
            Expecting::Trailer => self.trailer(horizon),
            Expecting::Anything => self.search(horizon),
        }
    }

    fn report(&mut self, fault: Error) -> Result<(), Error> {
        if !self.salvages || fault.kind() == ErrorKind::Io {
            return Err(fault);
        }
        self.findings.signature_verified = false;
        if self.findings.other_faults.len() < MAX_FAULTS {
            self.findings.other_faults.push(fault);
        }
        Ok(())
    }

    /// Starts a gap here.
    fn tear(&mut self) -> Step {
        let is_in_run = matches!(self.expecting, Expecting::Record | Expecting::Trailer);
        let lacks_signature = is_in_run && self.run.as_ref().is_some_and(|run| run.is_signed);
        let torn = self.position..self.position;
        self.gap = Some(Gap { offset: self.findings.reached, torn, lacks_signature });
        (self.expecting, self.findings.signature_verified) = (Expecting::Anything, false);
        Step::Moved
    }

    fn end_gap(&mut self, end: u64) {
        let gap = self.gap.take().map(|gap| Gap { torn: gap.torn.start.min(end)..end, ..gap });
        self.findings.gaps.extend(gap);
    }

    /// Deals with a split, or with the end of the input.
    fn cross(&mut self, offset: u64) -> Result<Step, Error> {
        self.position = offset;
        if matches!(self.expecting, Expecting::Record | Expecting::Trailer) {
            self.tear();
        }
        self.end_gap(offset);
        (self.run, self.expecting) = (None, Expecting::Run);
        // A link may hold a torn magic. As with a record, a follower must not wait to be sure.
        if !self.is_idle && self.window.is_next_run_in_doubt() {
            return Ok(Step::NeedsInput);
        }
        let Some((_, start)) = self.window.splits.pop_first() else {
            if self.findings.runs == 0 && self.findings.other_faults.is_empty() {
                self.report(Error::DamagedLog { offset: 0, fault: LogFault::NoRun })?;
            }
            return Ok(Step::Done);
        };
        if start.records > self.window.horizon().offset && self.window.horizon().is_final {
            return Ok(Step::Moved);
        }
        self.findings.runs += 1;
        match Run::open(&start, &self.keyring, self.backend, self.depth) {
            Ok(mut run) => {
                run.doubt =
                    (start.link != self.window.link_at(offset)).then_some(LogFault::WrongLink);
                self.findings.signature_verified &= run.is_signed;
                (self.position, self.expecting, self.run) =
                    (run.records, Expecting::Record, Some(run));
            }
            Err(fault) => self.report(fault)?,
        }
        Ok(Step::Moved)
    }

    /// The length of the record at `offset`, if its prefix is good and all of it is there.
    fn measure(&self, offset: u64, horizon: Horizon) -> Record {
        let cut_off = if horizon.is_final { Record::Bad } else { Record::Undecided };
        if offset + PREFIX > horizon.offset {
            return cut_off;
        }
        match record_len(self.window.get(offset - BEFORE, offset + PREFIX)) {
            None => Record::Bad,
            Some(len) if record_end(offset, len) > horizon.offset => cut_off,
            Some(len) => Record::Good(len),
        }
    }

    /// Leaves a good record's plaintext just after what has been gathered.
    fn check(&mut self, offset: u64, horizon: Horizon) -> Record {
        let (measured, Some(run)) = (self.measure(offset, horizon), &self.run) else {
            return Record::Bad;
        };
        let Record::Good(len) = measured else { return measured };
        let bytes = self.window.get(offset - BEFORE, record_end(offset, len));
        if run.verifies(offset, bytes, &mut self.plaintext[self.filled..]) {
            return measured;
        }
        self.window.work += len as u64 + HEADER_WORK / 16;
        Record::Bad
    }

    /// Takes the record that was just found good.
    fn accept(&mut self, offset: u64, len: usize) -> Result<Step, Error> {
        let Some(run) = &mut self.run else { return Ok(Step::Moved) };
        self.position = record_end(offset, len);
        if let Some(transcript) = &mut run.transcript {
            transcript.add(&blake3::hash(self.window.get(offset, self.position)));
        }
        self.expecting = match len {
            0 if run.is_signed => Expecting::Trailer,
            0 => Expecting::Run,
            _ => Expecting::Record,
        };
        if let Some(fault) = run.doubt.take() {
            let offset = if fault == LogFault::RecordsAfterDamage { offset } else { run.offset };
            self.report(Error::DamagedLog { offset, fault })?;
        }
        self.filled += len;
        self.findings.reached += len as u64;
        Ok(Step::Moved)
    }

    fn next_record(&mut self, mut horizon: Horizon) -> Result<Step, Error> {
        // One record in 256 ends like the start of a magic. It must not wait for the next one.
        if self.is_idle && !horizon.is_final {
            horizon.offset = self.window.end();
        }
        match self.check(self.position, horizon) {
            Record::Undecided => Ok(Step::NeedsInput),
            Record::Bad => Ok(self.tear()),
            Record::Good(len) => self.accept(self.position, len),
        }
    }

    fn trailer(&mut self, horizon: Horizon) -> Result<Step, Error> {
        let end = self.position + SIGNATURE_LEN as u64;
        let Some(run) = self.run.as_ref().filter(|_| end <= horizon.offset) else {
            return Ok(if horizon.is_final { self.tear() } else { Step::NeedsInput });
        };
        let trailer = self.window.get(self.position, end);
        match run.transcript.as_ref().map_or(Ok(()), |transcript| transcript.check(trailer)) {
            Ok(()) => {}
            Err(_) if run.is_zero_filled(trailer) => return Ok(self.tear()),
            Err(fault) => self.report(fault)?,
        }
        (self.position, self.expecting) = (end, Expecting::Run);
        Ok(Step::Moved)
    }

    /// Looks in torn bytes for what proves them to be more than a power cut's work.
    fn search(&mut self, horizon: Horizon) -> Result<Step, Error> {
        let misplaced =
            self.window.misplaced.range(self.position..).next().map(|(&offset, _)| offset);
        if misplaced == Some(self.position) {
            return self.try_misplaced(horizon);
        }
        let room = if horizon.is_final || self.run.is_none() { 0 } else { PREFIX - 1 };
        let end = horizon.offset.saturating_sub(room).min(misplaced.unwrap_or(u64::MAX));
        if self.position >= end {
            return Ok(Step::NeedsInput);
        }
        let is_prefix = |&offset: &u64| !matches!(self.measure(offset, horizon), Record::Bad);
        let Some(offset) = self.run.as_ref().and_then(|_| (self.position..end).find(is_prefix))
        else {
            self.position = end;
            return Ok(Step::Moved);
        };
        self.position = offset;
        match (self.check(offset, horizon), &mut self.run) {
            (Record::Undecided, _) => return Ok(Step::NeedsInput),
            (Record::Good(len), Some(run)) => {
                (run.doubt, run.transcript) = (Some(LogFault::RecordsAfterDamage), None);
                self.end_gap(offset);
                return self.accept(offset, len);
            }
            _ => self.position += 1,
        }
        Ok(Step::Moved)
    }

    fn try_misplaced(&mut self, horizon: Horizon) -> Result<Step, Error> {
        let offset = self.position;
        let first = self.measure(self.window.misplaced[&offset].records, horizon);
        if let Record::Undecided = first {
            return Ok(Step::NeedsInput);
        }
        let start: Option<RunStart> = self.window.misplaced.remove(&offset);
        let (Record::Good(_), Some(start)) = (first, start) else { return Ok(Step::Moved) };
        let run = match Run::open(&start, &self.keyring, self.backend, self.depth) {
            Err(error) if error.kind() == ErrorKind::Io => return Err(error),
            run => run.ok().map(|mut run| {
                run.doubt = Some(LogFault::MisplacedRun);
                run
            }),
        };
        let before = std::mem::replace(&mut self.run, run);
        if let Record::Good(len) = self.check(start.records, horizon) {
            self.end_gap(offset);
            return self.accept(start.records, len);
        }
        (self.run, self.window.work) = (before, self.window.work + HEADER_WORK);
        Ok(Step::Moved)
    }
}

fn record_end(offset: u64, len: usize) -> u64 {
    offset + (PREFIX_LEN + len + TAG_SIZE) as u64
}
