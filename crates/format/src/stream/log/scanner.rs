//! Reading a log from its start, in flat memory.

use std::io::{self, Read};

use super::run::{Depth, Run, RunOpener};
use super::window::{Horizon, RunStart, Window};
use crate::base::buffer::Buffer;
use crate::base::error::{Error, ErrorKind, LogFault};
use crate::base::gap::Gap;
use crate::stream::findings::Findings;
use crate::stream::pieces::Next;
use crate::stream::segment::SegmentCipher;
use crate::wire::layout::{SEALED_SIZE, TAG_SIZE, Tag};
use crate::wire::log::{FULL_RECORD, LINK_LEN, MAX_RECORD, PREFIX_LEN, find_link, record_len};
use crate::wire::position::{NO_HEADER, Position};
use crate::wire::signature::SIGNATURE_LEN;

const PREFIX: u64 = PREFIX_LEN as u64;

/// Records are passed on in pieces of about this size.
const GATHERED: usize = 3 * SEALED_SIZE;

/// More would only repeat these.
const MAX_FAULTS: usize = 16;

/// What opening a run's header counts as, in bytes checked.
const HEADER_WORK: u64 = 4096;

/// The longest damaged header whose run is looked for.
const MAX_DAMAGED_HEADER: u64 = 64 << 10;

/// What the next bytes should be.
#[derive(Clone, Copy, PartialEq)]
enum Expecting {
    Run,
    Record,
    Trailer,
    /// None yet: the records that waited for a trailer go out first.
    Held,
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

/// The place of a run's next record, and what it takes to open it.
pub(crate) struct Ahead<'a> {
    pub offset: u64,
    pub nonce: u64,
    pub before: Tag,
    pub cipher: &'a SegmentCipher,
}

pub(crate) struct LogScanner {
    window: Window,
    opener: RunOpener,
    /// Whether damage goes into the findings, in place of ending the work.
    salvages: bool,
    position: u64,
    expecting: Expecting,
    run: Option<Run>,
    /// The hash of the first header that splits the log.
    log_id: Option<[u8; 32]>,
    has_records: bool,
    /// How many of the last records were full.
    full_records: usize,
    gap: Option<Gap>,
    is_idle: bool,
    plaintext: Buffer,
    filled: usize,
    failure: Option<Error>,
    pub findings: Findings,
}

impl LogScanner {
    pub fn new(opener: RunOpener, salvages: bool) -> Result<Self, Error> {
        let signature_verified = opener.depth != Depth::Checksums;
        Ok(Self {
            window: Window::default(),
            opener,
            salvages,
            position: 0,
            expecting: Expecting::Run,
            run: None,
            log_id: None,
            has_records: false,
            full_records: 0,
            gap: None,
            is_idle: false,
            plaintext: Buffer::new(GATHERED + SEALED_SIZE)?,
            filled: 0,
            failure: None,
            findings: Findings { signature_verified, ..Findings::default() },
        })
    }

    /// What the last [`Next::Piece`] brought, which ends at `findings.reached`. It is plaintext
    /// only at [`Depth::Plaintext`].
    pub fn plaintext(&self) -> &[u8] {
        &self.plaintext[..self.filled]
    }

    /// How much of the log has been read.
    pub fn consumed(&self) -> u64 {
        self.window.end()
    }

    /// An error comes only after all that precedes it, and is final.
    pub fn advance(&mut self, input: &mut dyn Read) -> Result<Next, Error> {
        self.filled = 0;
        loop {
            let step = self.failure.clone().map_or_else(|| self.step(), Err);
            self.failure = step.as_ref().err().cloned();
            match step {
                Ok(Step::Moved) if self.filled < GATHERED => {}
                _ if self.filled > 0 => return Ok(Next::Piece),
                Ok(Step::Done) => return Ok(Next::End),
                Err(error) => return Err(error),
                Ok(_) => {
                    match self.window.read_more(input, self.unread_run().unwrap_or(self.position)) {
                        Ok(()) => self.is_idle = false,
                        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                            self.is_idle = !self.is_idle;
                            if !self.is_idle {
                                return Ok(Next::Idle);
                            }
                        }
                        Err(error) => self.failure = Some(Error::reading(error)),
                    }
                }
            }
        }
    }

    /// There is one after `streak` full records, if only their tags vouch for them.
    pub fn ahead(&self, streak: usize) -> Option<Ahead<'_>> {
        let is_steady = self.full_records >= streak && self.expecting == Expecting::Record;
        let run =
            self.run.as_ref().filter(|run| run.records < self.position && !run.is_signed())?;
        let (offset, cipher) = (self.position, run.cipher.as_ref()?);
        (is_steady && self.failure.is_none() && !self.opener.requires_signer()).then(|| Ahead {
            offset,
            nonce: offset - run.records,
            before: self.before(offset),
            cipher,
        })
    }

    /// Counts full records that the caller has verified from [`ahead`](Self::ahead) on, in none of
    /// which a magic begins.
    pub fn skip(&mut self, count: u64, last: Tag) {
        self.position += count * FULL_RECORD as u64;
        self.findings.reached += count * MAX_RECORD as u64;
        self.window.jump(self.position, last);
        self.full_records = 0;
    }

    /// The offset of a run whose first record comes next.
    fn unread_run(&self) -> Option<u64> {
        let is_first =
            |run: &&Run| run.records == self.position && self.expecting == Expecting::Record;
        self.run.as_ref().filter(is_first).map(|run| run.offset)
    }

    fn step(&mut self) -> Result<Step, Error> {
        if self.window.is_overworked() {
            let fault =
                Error::DamagedLog { offset: self.position, fault: LogFault::TooManyFailures };
            return self.report(fault).map(|()| Step::Done);
        }
        let horizon = self.window.horizon();
        if horizon.is_final && self.position >= horizon.offset && self.expecting != Expecting::Held
        {
            return self.cross(horizon.offset);
        }
        match self.expecting {
            Expecting::Run if self.position < horizon.offset => Ok(self.tear()),
            Expecting::Run => Ok(Step::NeedsInput),
            Expecting::Record => self.next_record(horizon),
            Expecting::Trailer => self.trailer(horizon),
            Expecting::Held => self.release_held(),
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
        let lacks_signature = is_in_run && self.run.as_ref().is_some_and(Run::has_trailer);
        let torn = self.position..self.position;
        self.window.suspects.insert(self.position);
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
        let log_id = *self.log_id.get_or_insert(start.hash);
        if start.records > self.window.horizon().offset && self.window.horizon().is_final {
            return Ok(Step::Moved);
        }
        self.findings.runs += 1;
        match self.opener.open(&start) {
            Ok(mut run) => {
                run.doubt = match start.header.map(|header| header.position) {
                    _ if start.link != self.window.link_at(offset) => Some(LogFault::WrongLink),
                    // Its writer may have found less of a header than there now is.
                    Ok(Position::InLog(NO_HEADER)) if !self.has_records => None,
                    Ok(Position::InLog(id)) if id != log_id => Some(LogFault::OtherLog),
                    _ => None,
                };
                self.findings.signature_verified &= run.is_signed();
                (self.position, self.expecting, self.run) =
                    (run.records, Expecting::Record, Some(run));
            }
            Err(fault) => self.report(fault)?,
        }
        Ok(Step::Moved)
    }

    /// The 16 bytes before a record.
    fn before(&self, offset: u64) -> Tag {
        let run = self.run.as_ref().filter(|run| run.records == offset);
        run.map_or_else(|| self.window.link_at(offset).last, |run| run.link_end)
    }

    /// The length of the record at `offset`, if its prefix is good and all of it is there.
    fn measure(&self, offset: u64, horizon: Horizon) -> Record {
        let signature_len = self.run.as_ref().map_or(0, Run::signature_len) as u64;
        let cut_off = if horizon.is_final { Record::Bad } else { Record::Undecided };
        if offset + PREFIX > horizon.offset {
            return cut_off;
        }
        match record_len(&self.before(offset), self.window.get(offset, offset + PREFIX)) {
            None => Record::Bad,
            Some(len) if record_end(offset, len) + signature_len > horizon.offset => cut_off,
            Some(len) => Record::Good(len),
        }
    }

    /// Leaves a good record's plaintext just after what has been gathered.
    fn check(&mut self, offset: u64, horizon: Horizon) -> Record {
        let (measured, Some(run)) = (self.measure(offset, horizon), &self.run) else {
            return Record::Bad;
        };
        let Record::Good(len) = measured else { return measured };
        let record = self.window.get(offset, record_end(offset, len));
        if run.verifies(offset, &self.before(offset), record, &mut self.plaintext[self.filled..]) {
            return measured;
        }
        self.window.work += len as u64 + HEADER_WORK / 16;
        Record::Bad
    }

    /// Takes the record that was just found good.
    fn accept(&mut self, offset: u64, len: usize) -> Result<Step, Error> {
        let (before, end) = (self.before(offset), record_end(offset, len));
        let Some(run) = &mut self.run else { return Ok(Step::Moved) };
        let (record, next) = (self.window.get(offset, end), end + run.signature_len() as u64);
        run.transcript.iter_mut().for_each(|transcript| transcript.add(&blake3::hash(record)));
        let signature = self.window.get(end, next);
        let checking = run.transcript.as_ref().filter(|_| !signature.is_empty());
        let bad_signature = checking.and_then(|transcript| transcript.check(signature).err());
        if bad_signature.is_some() {
            let is_torn = run.is_zero_filled(signature);
            run.transcript = None;
            if is_torn {
                (self.position, self.expecting) = (offset, Expecting::Record);
                self.tear();
                self.position = next;
                return Ok(Step::Moved);
            }
        }
        run.held.iter_mut().try_for_each(|held| held.push(offset, before, record))?;
        let is_proven = run.transcript.is_some() && run.held.is_none();
        (self.position, self.has_records, run.is_finished) = (next, true, len == 0);
        self.full_records = if len == MAX_RECORD { self.full_records + 1 } else { 0 };
        self.expecting = match len {
            0 if run.has_trailer() => Expecting::Trailer,
            0 => Expecting::Run,
            _ => Expecting::Record,
        };
        let doubt = run.doubt.take().map(|fault| {
            let offset = if fault == LogFault::RecordsAfterDamage { offset } else { run.offset };
            Error::DamagedLog { offset, fault }
        });
        doubt.into_iter().chain(bad_signature).try_for_each(|fault| self.report(fault))?;
        if is_proven || !self.opener.requires_signer() {
            self.pass_on(len);
        }
        Ok(Step::Moved)
    }

    fn pass_on(&mut self, len: usize) {
        self.filled += len;
        self.findings.reached += len as u64;
    }

    fn release_held(&mut self) -> Result<Step, Error> {
        let room = &mut self.plaintext[self.filled..];
        match self.run.as_mut().map_or(Ok(0), |run| run.release_held(room))? {
            0 => self.expecting = Expecting::Run,
            len => self.pass_on(len),
        }
        Ok(Step::Moved)
    }

    fn next_record(&mut self, mut horizon: Horizon) -> Result<Step, Error> {
        // One record in 256 ends like the start of a magic. It must not wait for the next one.
        if self.is_idle && !horizon.is_final {
            horizon.offset = self.window.end();
        }
        match self.check(self.position, horizon) {
            Record::Undecided => Ok(Step::NeedsInput),
            Record::Bad => {
                let is_link_wrong =
                    self.run.as_ref().is_some_and(|run| run.doubt == Some(LogFault::WrongLink));
                let step = match self.unread_run().filter(|_| is_link_wrong) {
                    Some(offset) => self.try_damaged_header(offset, horizon)?,
                    None => None,
                };
                Ok(step.unwrap_or_else(|| self.tear()))
            }
            Record::Good(len) => self.accept(self.position, len),
        }
    }

    fn trailer(&mut self, horizon: Horizon) -> Result<Step, Error> {
        let end = self.position + SIGNATURE_LEN as u64;
        let Some(run) = self.run.as_mut().filter(|_| end <= horizon.offset) else {
            return Ok(if horizon.is_final { self.tear() } else { Step::NeedsInput });
        };
        let trailer = self.window.get(self.position, end);
        match run.transcript.as_ref().map(|transcript| transcript.check(trailer)) {
            Some(Ok(())) if run.held.is_some() => {
                run.held.iter_mut().try_for_each(|held| held.rewind())?;
                (self.position, self.expecting) = (end, Expecting::Held);
                return Ok(Step::Moved);
            }
            Some(Err(_)) if run.is_zero_filled(trailer) => return Ok(self.tear()),
            Some(Err(fault)) => self.report(fault)?,
            _ => {}
        }
        (self.position, self.expecting) = (end, Expecting::Run);
        Ok(Step::Moved)
    }

    /// Looks in torn bytes for what proves them to be more than a power cut's work.
    fn search(&mut self, horizon: Horizon) -> Result<Step, Error> {
        let misplaced = self.window.misplaced.range(self.position..).next().map(|(&at, _)| at);
        let suspect = self.window.suspects.range(self.position..).next().copied();
        if misplaced == Some(self.position) {
            return self.try_misplaced(horizon);
        } else if suspect == Some(self.position) {
            let offset = self.position;
            return Ok(self.try_damaged_header(offset, horizon)?.unwrap_or_else(|| {
                self.window.suspects.remove(&offset);
                Step::Moved
            }));
        }
        let room = if horizon.is_final || self.run.is_none() { 0 } else { PREFIX - 1 };
        let end = misplaced
            .into_iter()
            .chain(suspect)
            .fold(horizon.offset.saturating_sub(room), u64::min);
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
        let run = match self.opener.open(&start) {
            Err(error) if error.kind() == ErrorKind::Io => return Err(error),
            run => run.ok().map(|mut run| {
                run.doubt = Some(LogFault::MisplacedRun);
                run
            }),
        };
        let before = std::mem::replace(&mut self.run, run);
        match self.check(start.records, horizon) {
            Record::Good(len) => {
                self.end_gap(offset);
                return self.accept(start.records, len);
            }
            // Only its signature is still to come.
            Record::Undecided => {
                self.run = before;
                self.window.misplaced.insert(offset, start);
                return Ok(Step::NeedsInput);
            }
            Record::Bad => {}
        }
        (self.run, self.window.work) = (before, self.window.work + HEADER_WORK);
        Ok(Step::Moved)
    }

    /// Gives `None` if no run with a damaged header or link begins at `offset`.
    fn try_damaged_header(&mut self, offset: u64, horizon: Horizon) -> Result<Option<Step>, Error> {
        // A header and its link hold no second magic, so no byte is searched twice.
        let next = self.window.suspects.range(offset + 1..).next().copied();
        let end = next.unwrap_or(u64::MAX).min(offset + MAX_DAMAGED_HEADER);
        if self.opener.depth != Depth::Plaintext {
            return Ok(None);
        } else if end > self.window.end() && !horizon.is_final && !self.is_idle {
            return Ok(Some(Step::NeedsInput));
        }
        let bytes = self.window.get(offset, end.min(self.window.end()));
        let Some((header_len, link)) = find_link(bytes, self.window.link_at(offset)) else {
            return Ok(None);
        };
        let records = offset + (header_len + LINK_LEN) as u64;
        let len = record_len(&link.last, &bytes[header_len + LINK_LEN..]).unwrap_or(0);
        let end = record_end(records, len);
        if end + SIGNATURE_LEN as u64 > horizon.offset && !horizon.is_final {
            return Ok(Some(Step::NeedsInput));
        } else if end > horizon.offset {
            return Ok(None);
        }
        let (header, record) = (&bytes[..header_len], self.window.get(records, end));
        let run =
            self.opener.open_damaged(header, link, record, &mut self.plaintext[self.filled..]);
        let Some(run) = run.filter(|run| end + run.signature_len() as u64 <= horizon.offset) else {
            self.window.work += len as u64;
            return Ok(None);
        };
        self.findings.runs += u64::from(self.unread_run().is_none());
        let is_torn_before = self.gap.as_ref().is_some_and(|gap| gap.torn.start < offset);
        if !is_torn_before && self.run.as_ref().is_none_or(|before| before.is_finished) {
            self.gap = None;
        }
        self.end_gap(offset);
        self.run = Some(run);
        self.accept(records, len).map(Some)
    }
}

fn record_end(offset: u64, len: usize) -> u64 {
    offset + (PREFIX_LEN + len + TAG_SIZE) as u64
}
