//! Undoing frames, on any number of cores.
//!
//! A whole read finds each frame by the one before, and checks the table against them. A range,
//! and whatever follows damage, goes by the table if there is one.

use std::mem;
use std::ops::Range;

use super::bytes::Bytes;
use super::index::ArchiveIndex;
use super::jobs::Expansion;
use super::layout::{self, FRAME_SIZE, PADDING, PAIR};
use super::splitter::{Frame, Splitter};
use super::stored::{DAMAGED_TAIL, StoredBytes};
use super::table::{Table, in_plaintext};
use crate::base::error::{Error, ErrorKind, FrameFault};
use crate::base::threads::{Helpers, Threads};
use crate::parallel::open::Segments;
use crate::parallel::queue::{JOBS_PER_THREAD, Queue};
use crate::stream::findings::Findings;
use crate::stream::pieces::{EVERYTHING, Next, Pieces, share, share_within};
use crate::stream::release::OnDamage;
use crate::wire::params::{Flag, Params};

/// Expanding this takes about as long as waking a thread.
const SMALL_FRAME: usize = 16 << 10;

pub(crate) struct Frames<'a> {
    stored: StoredBytes<'a>,
    /// The first data frame that holds less is the last.
    least: usize,
    on_damage: OnDamage,
    reads_ahead: bool,
    queue: Queue<Expansion>,
    /// Jobs that came back, for their buffers.
    spare: Vec<Expansion>,
    table: Option<Table>,
    index: ArchiveIndex,
    /// Unless somebody wants it, the index is only checked.
    keeps_index: bool,
    pass: Pass,
}

struct Pass {
    wanted: Range<u64>,
    guide: Guide,
    /// The frame that is out.
    current: Option<Expansion>,
    /// What comes after the frames in the queue.
    ending: Option<Result<(), Error>>,
    /// Why the table took over.
    cause: Option<Error>,
    findings: Findings,
}

/// What finds the next frame.
#[allow(clippy::large_enum_variant, reason = "a reader has one, in memory that is wiped")]
enum Guide {
    Sequence {
        splitter: Splitter,
        /// Where the next data frame starts in the plaintext.
        position: u64,
        /// The last one waits until the table and the container's end are verified.
        last: Option<Expansion>,
    },
    Table(Range<usize>),
    Done,
}

impl Pass {
    fn new(wanted: Range<u64>, least: usize) -> Self {
        let guide = Guide::Sequence { splitter: Splitter::new(least), position: 0, last: None };
        Self {
            wanted,
            guide,
            current: None,
            ending: None,
            cause: None,
            findings: Findings::default(),
        }
    }
}

impl<'a> Frames<'a> {
    pub fn new(
        mut segments: Segments<'a>,
        params: Params,
        on_damage: OnDamage,
        threads: Threads,
    ) -> Result<Self, Error> {
        let least = if params.has(Flag::ShortFrames) { 1 } else { FRAME_SIZE };
        let helpers = Helpers::new(threads, (2 * JOBS_PER_THREAD + 3) * FRAME_SIZE);
        segments.share_work_with(helpers.clone());
        let mut stored = StoredBytes::new(segments);
        stored.select(EVERYTHING, OnDamage::Fail)?;
        let (queue, index) = (Queue::new(helpers), ArchiveIndex::default());
        let (reads_ahead, pass) = (threads.0 != 1, Pass::new(EVERYTHING, least));
        Ok(Self {
            stored,
            least,
            on_damage,
            reads_ahead,
            queue,
            spare: Vec::new(),
            table: None,
            index,
            keeps_index: false,
            pass,
        })
    }

    pub fn segments(&self) -> &Segments<'a> {
        &self.stored.segments
    }

    pub fn segments_mut(&mut self) -> &mut Segments<'a> {
        &mut self.stored.segments
    }

    /// Has whole reads keep the index that they pass.
    pub fn keep_index(&mut self) {
        self.keeps_index = true;
    }

    /// The index that a whole read has just passed, if it was kept.
    pub fn passed_index(&mut self) -> Option<ArchiveIndex> {
        let is_at_end = matches!(self.pass.guide, Guide::Done) && self.pass.cause.is_none();
        let is_whole = self.pass.wanted == EVERYTHING && self.pass.findings.is_intact();
        (is_at_end && is_whole && mem::take(&mut self.keeps_index))
            .then(|| mem::take(&mut self.index))
    }

    /// Reads the index by the table. Call `select` next.
    pub fn read_index(&mut self) -> Result<ArchiveIndex, Error> {
        self.load_table()?;
        let table = self.table.as_ref().ok_or(DAMAGED_TAIL)?;
        self.stored.select(table.stored(table.skippable()), self.on_damage)?;
        let mut index = ArchiveIndex::default();
        let mut frame = Bytes::default();
        for Range { start, end } in table.skippable().map(|at| table.stored(at..at + 1)) {
            let mut header = [0; PAIR];
            self.stored.fill_from_tail(&mut header)?;
            if layout::unpair(header).0 == PADDING {
                break;
            }
            frame.resize((end - start) as usize)?;
            frame[..PAIR].copy_from_slice(&header);
            self.stored.fill_from_tail(&mut frame[PAIR..])?;
            index.add(&frame, true)?;
        }
        Ok(index)
    }

    fn load_table(&mut self) -> Result<(), Error> {
        if self.table.is_none() {
            let (stored, on_damage) = (&mut self.stored, self.on_damage);
            self.table =
                Some(Table::load(stored.len(on_damage)?, self.least, |offset, buffer| {
                    stored.select(offset..offset + buffer.len() as u64, on_damage)?;
                    stored.fill_from_tail(buffer)
                })?);
        }
        Ok(())
    }

    /// Goes on from `start` by the table, if there is one. Only a salvage does without one that is
    /// there but invalid.
    fn follow_table(&mut self, start: u64) -> Result<bool, Error> {
        match self.load_table() {
            Ok(()) | Err(Error::NotSeekable | Error::Frames(FrameFault::DamagedTail)) => {}
            Err(Error::Frames(_)) if self.on_damage == OnDamage::Salvage => {}
            Err(error) => return Err(error),
        }
        let Some(table) = &self.table else { return Ok(false) };
        let frames = table.frames_of(&(start..self.pass.wanted.end));
        self.stored.select(table.stored(frames.clone()), self.on_damage)?;
        (self.pass.guide, self.pass.ending) = (Guide::Table(frames), None);
        Ok(true)
    }

    fn empty_queue(&mut self) {
        self.spare.extend(self.pass.current.take());
        while let Some(job) = self.queue.pop(true) {
            self.spare.push(job);
        }
    }

    /// Puts the next frame in the queue, and says whether there may be another.
    fn feed(&mut self) -> Result<bool, Error> {
        let Self { stored, queue, spare, pass: Pass { guide, wanted, .. }, .. } = self;
        let mut expansion = |plaintext| spare.pop().unwrap_or_default().reused(plaintext);
        match (guide, &self.table) {
            (Guide::Table(frames), Some(table)) => {
                let Some(frame) = frames.next() else { return Ok(false) };
                let (mut job, bytes) =
                    (expansion(table.plaintext(frame)), table.stored(frame..frame + 1));
                job.input.resize((bytes.end - bytes.start) as usize)?;
                let start = Some(job.plaintext.start);
                if !stored.fill(&mut job.input).map_err(|error| in_plaintext(error, start))? {
                    job.failure = Some(Error::Frames(FrameFault::DamagedFrame));
                }
                push(queue, job);
                Ok(true)
            }
            (Guide::Sequence { splitter, position, last }, _) => loop {
                let next_frame = last.is_none().then_some(*position);
                let read = stored.read(splitter.room()?);
                let (count @ 1.., _) = read.map_err(|error| in_plaintext(error, next_frame))?
                else {
                    splitter.finish()?;
                    last.take().into_iter().for_each(|job| push(queue, job));
                    return Ok(false);
                };
                match splitter.advance(count)? {
                    Some(Frame::Data { len, is_last }) => {
                        let plaintext = *position..*position + len as u64;
                        *position = plaintext.end;
                        if !is_last && plaintext.end <= wanted.start {
                            self.pass.findings.reached = plaintext.end;
                            continue;
                        }
                        let mut job = expansion(plaintext);
                        mem::swap(&mut job.input, &mut splitter.frame);
                        if !is_last {
                            push(queue, job);
                            return Ok(*position < wanted.end);
                        }
                        *last = Some(job);
                    }
                    Some(Frame::Index) => {
                        self.pass.findings.is_archive = true;
                        self.index.add(&splitter.frame, self.keeps_index)?;
                    }
                    None => {}
                }
            },
            _ => Ok(false),
        }
    }

    /// For when all frames before a fault are out.
    fn recover(&mut self, fault: Error) -> Result<(), Error> {
        let is_in_segment = matches!(
            fault,
            Error::DamagedSegment { .. }
                | Error::BadEnd { .. }
                | Error::Truncated
                | Error::NoEndMark
                | Error::Frames(FrameFault::DamagedTail)
        );
        let goes_on = match self.on_damage {
            OnDamage::Fail => false,
            OnDamage::List => is_in_segment,
            OnDamage::Salvage => fault.kind() == ErrorKind::Damaged,
        };
        let (Guide::Sequence { last, .. }, true) = (&mut self.pass.guide, goes_on) else {
            return Err(fault);
        };
        let (last, start) = (last.take(), self.pass.findings.reached.max(self.pass.wanted.start));
        self.pass.cause = Some(fault.clone());
        if matches!(fault, Error::Frames(FrameFault::BadTable)) || !self.follow_table(start)? {
            last.into_iter().for_each(|job| push(&mut self.queue, job));
            let is_cut = matches!(fault, Error::BadEnd { .. } | Error::Truncated);
            self.pass.findings.other_faults.extend((!is_cut).then(|| fault.clone()));
            let lost_table = Error::Frames(FrameFault::NoTable);
            self.pass.findings.end_fault = Some(if is_cut { fault } else { lost_table });
            self.pass.ending = Some(Ok(()));
        }
        Ok(())
    }

    fn conclude(&mut self) -> Result<(), Error> {
        let Pass { guide, wanted, findings, cause, .. } = &mut self.pass;
        match (mem::replace(guide, Guide::Done), &self.table) {
            (Guide::Table(_), Some(table)) => {
                if *wanted == EVERYTHING
                    && !self.stored.is_whole(table.stored(table.skippable()), self.on_damage)?
                {
                    findings.other_faults.push(DAMAGED_TAIL);
                }
                findings.other_faults.extend(self.stored.faults());
                // Damage that neither frames nor tail show must not be forgotten.
                let unexplained = cause.clone().filter(|_| findings.is_intact());
                findings.other_faults.extend(unexplained);
            }
            (Guide::Done, _) => return Ok(()),
            _ => {}
        }
        findings.signature_verified = self.stored.segments.findings().signature_verified;
        Ok(())
    }
}

fn push(queue: &mut Queue<Expansion>, mut job: Expansion) {
    if job.failure.is_some() || job.find_raw_blocks() {
        queue.push_done(job);
    } else {
        let is_large = job.len() >= SMALL_FRAME;
        queue.push(job, is_large);
    }
}

impl Pieces for Frames<'_> {
    fn verified_len(&mut self) -> Result<u64, Error> {
        self.load_table().map(|()| self.table.as_ref().map_or(0, Table::plaintext_len))
    }

    fn select(&mut self, wanted: Range<u64>) -> Result<(), Error> {
        self.empty_queue();
        self.index = ArchiveIndex::default();
        self.pass = Pass::new(wanted.clone(), self.least);
        if wanted == EVERYTHING || !self.follow_table(wanted.start)? {
            self.stored.select(EVERYTHING, OnDamage::Fail)?;
        }
        Ok(())
    }

    fn advance(&mut self) -> Result<Next, Error> {
        if self.pass.current.as_mut().is_some_and(Expansion::next_piece) {
            return Ok(Next::Piece);
        }
        self.spare.extend(self.pass.current.take());
        loop {
            let Some(mut job) = self.queue.pop(self.pass.ending.is_some() || !self.reads_ahead)
            else {
                match self.pass.ending.clone() {
                    None => {
                        self.pass.ending = self.feed().map(|more| (!more).then_some(())).transpose()
                    }
                    Some(Ok(())) => return self.conclude().map(|()| Next::End),
                    Some(Err(fault)) => self.recover(fault)?,
                }
                continue;
            };
            let wanted = share(job.plaintext.clone(), &self.pass.wanted);
            let (len, Pass { guide, findings, .. }) = (wanted.end - wanted.start, &mut self.pass);
            let may_lose = self.on_damage != OnDamage::Fail && matches!(guide, Guide::Table(_));
            match job.failure.take() {
                Some(fault) if !may_lose || fault.kind() != ErrorKind::Damaged => {
                    // No later frame may go out in its place.
                    if let Guide::Sequence { last, .. } = guide {
                        *last = None;
                    }
                    self.empty_queue();
                    self.pass.ending = Some(Err(fault));
                }
                failure => {
                    (findings.written, findings.reached) =
                        (findings.written + len, job.plaintext.end);
                    if failure.is_none() {
                        self.pass.current = Some(job);
                        return Ok(Next::Piece);
                    }
                    findings.add_lost(wanted);
                    self.spare.push(job);
                    return Ok(Next::Lost(len));
                }
            }
        }
    }

    fn piece(&self) -> &[u8] {
        let Pass { current, wanted, .. } = &self.pass;
        current.as_ref().map_or(&[], |job| &job.bytes()[share_within(job.piece.clone(), wanted)])
    }

    fn findings(&self) -> Findings {
        self.pass.findings.clone()
    }
}
