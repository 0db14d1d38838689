//! Reading segments: check a batch on any core, then release it in order. Pulling takes those steps
//! on the caller's thread, with helpers if it is given any, and draining on all.

use std::io::{self, IoSlice};
use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::batch::{BATCH_SEGMENTS, Batch, SegmentHashes};
use super::input::{BatchInput, Feed};
use super::queue::{Job, Queue};
use super::signature;
use super::workers;
use crate::base::error::Error;
use crate::base::threads::{Helpers, Threads};
use crate::base::wiped_box::WipedBox;
use crate::encoding::stored::Stored;
use crate::io::ledger::Ledger;
use crate::io::transfer;
use crate::keys::signature::Transcript;
use crate::stream::findings::Findings;
use crate::stream::pieces::{EVERYTHING, Next, Output, Pieces};
use crate::stream::release::{Holder, OnDamage, Part, Release, Request, Verdict};
use crate::stream::segment::Payload;
use crate::wire::layout::{Layout, plaintext_of, segments_of};

/// After this many segments in a row, a reader is likely to want more.
const BEFORE_READING_AHEAD: u64 = 16;

/// What a container's segments hold: its plaintext, or its frames.
pub(crate) struct Segments<'a> {
    pub stored: Stored<'a>,
    feed: Option<Feed>,
    checker: Checker,
    pass: Pass,
    /// What pulling has read last, and the part of it that is out.
    pulled: Option<WipedBox<Pulled>>,
    piece: Option<Part>,
    queue: Queue<WipedBox<Pulled>>,
    spare: Vec<Batch>,
}

struct Pulled {
    batch: Batch,
    checked: Checked,
    checker: Checker,
    checks_trailer: bool,
    /// A failed read. It is raised in order, so that what came before is still given.
    fault: Option<Error>,
}

impl Job for WipedBox<Pulled> {
    type Tools = ();

    fn run(&mut self, (): &mut ()) {
        let Pulled { batch, checked, checker, checks_trailer, .. } = &mut **self;
        checker.check(batch, checked, *checks_trailer);
    }
}

/// What all threads share.
#[derive(Clone)]
struct Checker {
    payload: Arc<WipedBox<Payload>>,
    request: Request,
    /// The segments that the trailer was seen to sign.
    proof: Option<Arc<Ledger>>,
}

/// What is kept beside a batch.
#[derive(Default)]
struct Checked {
    verdicts: [Option<Verdict>; BATCH_SEGMENTS],
    hashes: SegmentHashes,
}

#[derive(Default)]
struct Pass {
    /// The segments that are left.
    indices: Range<u64>,
    /// How many have been read by pulling, and how many of those are in the queue.
    pulled: u64,
    ahead: u64,
    has_read_all: bool,
    /// There is one if this pass checks the trailer.
    transcript: Option<Transcript>,
    bad_trailer: Option<Error>,
    release: Release,
    /// What comes after the parts that are out.
    ending: Option<Result<(), Error>>,
}

impl<'a> Segments<'a> {
    pub fn new(
        stored: Stored<'a>,
        payload: Payload,
        on_damage: OnDamage,
        threads: Threads,
    ) -> Self {
        let request = Request { wanted: EVERYTHING, on_damage, threads };
        let checker = Checker { payload: WipedBox::new(payload).into(), request, proof: None };
        let pass = checker.new_pass();
        let (queue, (feed, pulled, piece, spare)) =
            (Queue::new(Helpers::none()), Default::default());
        Self { stored, feed, checker, pass, pulled, piece, queue, spare }
    }

    /// Has them check the segments of a file ahead of a long pull.
    pub fn share_work_with(&mut self, helpers: Helpers) {
        self.queue = Queue::new(helpers);
    }

    fn forget_what_is_ahead(&mut self) {
        while let Some(pulled) = self.queue.pop(true) {
            self.spare.push(pulled.into_inner().batch);
        }
    }

    /// Like [`select`](Pieces::select), and changes what damage does.
    pub fn restart(&mut self, wanted: Range<u64>, on_damage: OnDamage) -> Result<(), Error> {
        if self.feed.is_some() {
            return Err(Error::NotSeekable);
        }
        (self.checker.request.wanted, self.checker.request.on_damage) = (wanted, on_damage);
        self.forget_what_is_ahead();
        (self.pass, self.piece) = (self.checker.new_pass(), None);
        Ok(())
    }

    /// Where what the last segment holds starts, if the input can seek.
    pub fn last_start(&self) -> Option<u64> {
        let size = self.stored.as_file()?.size;
        Some(Layout::PLAINTEXT.offset(self.checker.payload.layout.locate(size).0))
    }

    pub fn spool(&mut self) -> Result<(), Error> {
        match self.feed {
            Some(_) => Err(Error::NotSeekable),
            None => self.stored.spool(self.checker.payload.layout.offset(0)),
        }
    }

    /// Checks the trailer first, and holds every later read to the bytes that it signs.
    pub fn prove(&mut self) -> Result<(), Error> {
        self.spool()?;
        let Checker { payload, request, .. } = &self.checker;
        let (transcript, mut ledger) = (payload.transcript.clone(), Ledger::new());
        let input = batches(&mut self.stored, &mut self.feed, payload.layout, EVERYTHING)?;
        signature::check(
            &input,
            transcript.ok_or(Error::Unsigned)?,
            Some(&mut ledger),
            request.threads,
        )?;
        (self.checker.proof, self.pass.transcript) = (Some(ledger.into()), None);
        Ok(())
    }

    /// The first read of a part of a file is small, since the caller may want no more.
    fn pull(&mut self) -> Result<(), Error> {
        let Self { stored, feed, checker, pass, pulled, queue, spare, .. } = self;
        spare.extend(pulled.take().map(|it| it.into_inner().batch));
        let (layout, Range { start, end }) = (checker.payload.layout, pass.indices.clone());
        let is_file = stored.as_file().is_some();
        // A read of a stream may wait, and must hold nothing back.
        let reads_ahead = is_file && pass.pulled >= BEFORE_READING_AHEAD;
        let next = loop {
            if let Some(next) = queue.pop(!reads_ahead || pass.has_read_all) {
                break pulled.insert(next);
            }
            let end = if is_file && pass.pulled == 0 { end.min(start + 1) } else { end };
            let input = batches(stored, feed, layout, start + pass.ahead..end)?;
            let mut batch = spare.pop().map_or_else(|| input.new_batch(), Ok)?;
            let fault = input.fill(&mut batch, &AtomicBool::new(false)).err();
            pass.pulled += batch.count as u64;
            pass.ahead += batch.count as u64;
            pass.has_read_all = batch.count == 0 || batch.ending.is_some();
            let (checked, checks_trailer) = (Checked::default(), pass.transcript.is_some());
            let job = Pulled { batch, checked, checker: checker.clone(), checks_trailer, fault };
            queue.push(WipedBox::new(job), reads_ahead);
        };
        let Pulled { batch, checked, fault, .. } = &mut **next;
        fault.take().map_or(Ok(()), Err)?;
        pass.ahead -= batch.count as u64;
        if pass
            .take(checker, &batches(stored, feed, layout, start..end)?, batch, checked)?
            .is_break()
        {
            pass.finish(checker)?;
        }
        Ok(())
    }
}

/// A stream goes on where it stands.
pub(crate) fn batches<'s>(
    stored: &'s mut Stored,
    feed: &'s mut Option<Feed>,
    layout: Layout,
    indices: Range<u64>,
) -> Result<BatchInput<'s>, Error> {
    if stored.as_file().is_none() {
        let feed = match feed {
            Some(feed) => feed,
            None => feed.insert(Feed::new(layout, 0)?),
        };
        return Ok(BatchInput::from_stream(stored, feed, layout, indices.end));
    }
    Ok(BatchInput::from_file(stored.as_file().ok_or(Error::NotSeekable)?, layout, indices))
}

impl Checker {
    fn new_pass(&self) -> Pass {
        let checks_trailer = self.request.wanted == EVERYTHING && self.proof.is_none();
        let transcript = self.payload.transcript.clone().filter(|_| checks_trailer);
        Pass { indices: segments_of(&self.request.wanted), transcript, ..Pass::default() }
    }

    fn check(&self, batch: &mut Batch, checked: &mut Checked, checks_trailer: bool) {
        checked.hashes = if checks_trailer || self.proof.is_some() {
            batch.hashes(0)
        } else {
            Default::default()
        };
        let mut tag = batch.previous_tag;
        for ((index, sealed), verdict) in batch.segments(0).zip(&mut checked.verdicts) {
            *verdict = self.request.check(&self.payload, index, &mut tag, sealed);
        }
    }
}

impl Pass {
    /// Adds a batch's parts to those that may go out, and breaks if no more is needed.
    fn take(
        &mut self,
        Checker { payload, request, proof }: &Checker,
        input: &BatchInput,
        batch: &mut Batch,
        Checked { verdicts, hashes }: &mut Checked,
    ) -> Result<ControlFlow<()>, Error> {
        for (index, hash) in (batch.first_index..).zip(hashes.iter().flatten()) {
            self.transcript.iter_mut().for_each(|transcript| transcript.add(hash));
            proof.iter().try_for_each(|proof| proof.check(index, &signature::mark(hash)))?;
        }
        if batch.ending.is_some() {
            input.confirm_unchanged()?;
            let last = &mut verdicts[batch.count - 1];
            self.take_trailer((payload.layout, &input.trailer()?), last, request.on_damage);
        }
        self.indices.start = batch.first_index + batch.count as u64;
        for (place, ((index, opened), verdict)) in (0..).zip(batch.segments(0).zip(verdicts)) {
            if let (Some(verdict), None) = (verdict.take(), &self.release.true_end) {
                let held = plaintext_of(index, opened.len());
                self.release.take((payload, request), place, held, verdict)?;
            }
        }
        let is_over = batch.ending.is_some() || batch.count == 0 || self.release.true_end.is_some();
        Ok(if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn take_trailer(
        &mut self,
        (layout, trailer): (Layout, &[u8]),
        last: &mut Option<Verdict>,
        on_damage: OnDamage,
    ) {
        let check = |signature| self.transcript.iter().try_for_each(|it| it.check(signature));
        self.bad_trailer = layout.signature_in(trailer).and_then(check).err();
        self.release.findings.signature_verified =
            self.transcript.is_some() && self.bad_trailer.is_none();
        match (&mut *last, &self.bad_trailer) {
            (Some(Ok(())), Some(fault)) if on_damage == OnDamage::Fail => {
                *last = Some(Err(WipedBox::new((fault.clone(), None))));
            }
            // If the file was cut, those bytes belong to the segment.
            (Some(Err(failure)), _) => {
                failure.1.iter_mut().for_each(|suspect| suspect.stored.extend(trailer))
            }
            _ => {}
        }
    }

    fn finish(&mut self, checker: &Checker) -> Result<(), Error> {
        self.release.finish((&checker.payload, &checker.request))?;
        // After any other damage, a bad trailer says nothing new.
        if self.release.findings.is_intact() {
            self.release.findings.other_faults.extend(self.bad_trailer.take());
        }
        self.ending = Some(Ok(()));
        Ok(())
    }

    fn bytes<'s>(&'s self, part: &Part, batch: Option<&'s Batch>) -> &'s [u8] {
        let holder = match (part.holder, batch, &self.release.true_end) {
            (Holder::Segment(place), Some(batch), _) => batch.slot(place.into()),
            (Holder::TrueEnd, _, Some(end)) => &end.opened[..],
            _ => return &[],
        };
        &holder[part.range.start as usize..part.range.end as usize]
    }

    /// Writes the parts that may go out, each run of good ones in one call.
    fn write(&mut self, batch: Option<&Batch>, output: Output) -> Result<(), Error> {
        let (mut pieces, mut count) = ([IoSlice::new(&[]); BATCH_SEGMENTS + 1], 0);
        for part in &self.release.parts {
            if let Holder::Nobody = part.holder {
                transfer::write_all(output, &mut pieces[..std::mem::take(&mut count)])?;
                transfer::write_zeros(output, part.range.end - part.range.start)?;
            } else {
                pieces[count] = IoSlice::new(self.bytes(part, batch));
                count += 1;
            }
        }
        transfer::write_all(output, &mut pieces[..count])?;
        self.release.parts.clear();
        Ok(())
    }
}

impl Pieces for Segments<'_> {
    fn verified_len(&mut self) -> Result<u64, Error> {
        let (start, on_damage) = (self.last_start(), self.checker.request.on_damage);
        self.restart(start.ok_or(Error::NotSeekable)?..u64::MAX, OnDamage::Fail)?;
        let result = self.drain(&mut io::sink());
        self.checker.request.on_damage = on_damage;
        result.map(|()| self.pass.release.findings.reached)
    }

    fn select(&mut self, wanted: Range<u64>) -> Result<(), Error> {
        self.restart(wanted, self.checker.request.on_damage)
    }

    fn advance(&mut self) -> Result<Next, Error> {
        loop {
            self.piece = self.pass.release.parts.pop_front();
            match (&self.piece, &self.pass.ending) {
                (Some(Part { holder: Holder::Nobody, range }), _) => {
                    return Ok(Next::Lost(range.end - range.start));
                }
                (Some(_), _) => return Ok(Next::Piece),
                (None, Some(ending)) => return ending.clone().map(|()| Next::End),
                (None, None) => {
                    if let Err(error) = self.pull() {
                        self.pass.ending = Some(Err(error));
                    }
                }
            }
        }
    }

    fn piece(&self) -> &[u8] {
        let batch = self.pulled.as_ref().map(|it| &it.batch);
        self.piece.as_ref().map_or(&[], |part| self.pass.bytes(part, batch))
    }

    fn findings(&self) -> Findings {
        let mut findings = self.pass.release.findings.clone();
        findings.signature_verified |= self.checker.proof.is_some();
        findings
    }

    fn drain(&mut self, output: Output) -> Result<(), Error> {
        self.forget_what_is_ahead();
        let Self { stored, feed, checker, pass, pulled, piece, .. } = self;
        *piece = None;
        pass.write(pulled.as_ref().map(|it| &it.batch), output)?;
        if let Some(ending) = &pass.ending {
            return ending.clone();
        }
        let input = batches(stored, feed, checker.payload.layout, pass.indices.clone())?;
        let (checker, checks_trailer) = (&*checker, pass.transcript.is_some());
        let work = |batch: &mut Batch, checked: &mut Checked| {
            checker.check(batch, checked, checks_trailer)
        };
        workers::each(&input, checker.request.threads, work, |batch, checked| {
            let flow = pass.take(checker, &input, batch, checked);
            pass.write(Some(batch), output).and(flow)
        })?;
        pass.finish(checker)?;
        pass.write(None, output)
    }
}
