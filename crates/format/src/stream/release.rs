//! What becomes of segments once they have been checked: only verified plaintext goes out.

use std::io::{IoSlice, Write};
use std::ops::{ControlFlow, Range};

use super::findings::Findings;
use super::segment::Payload;
use super::true_end::{Found, Suspect};
use crate::base::error::Error;
use crate::base::threads::Threads;
use crate::base::wiped_box::WipedBox;
use crate::io::transfer;
use crate::wire::layout::{SEALED_SIZE, Tag, plaintext_of};

/// After this many failures in a row, the first is searched at once: the rest of a device is long.
const PATIENCE: u64 = 256;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnDamage {
    Fail,
    /// Lists what is lost, and writes zeros for it.
    List,
    /// The same, but takes bytes after the last segment for what they are.
    Salvage,
}

/// One pass over a payload.
#[derive(Clone)]
pub(crate) struct Request {
    pub wanted: Range<u64>,
    pub on_damage: OnDamage,
    pub threads: Threads,
}

/// The outcome for one segment. Few fail, so that case is kept out of line.
pub(crate) type Verdict = Result<(), WipedBox<(Error, Option<Suspect>)>>;

impl Request {
    pub fn is_whole(&self) -> bool {
        self.wanted == (0..u64::MAX)
    }

    /// The wanted part of a segment's plaintext.
    fn share(&self, index: u64, stored_len: usize) -> Range<u64> {
        let Range { start, end } = plaintext_of(index, stored_len);
        self.wanted.start.clamp(start, end)..self.wanted.end.clamp(start, end)
    }

    /// Opens a segment in place, on any thread, and moves `tag` on. There is no verdict on one that
    /// is not needed. A range past the end needs the last, which proves where the end is.
    pub fn check(
        &self,
        payload: &Payload,
        index: u64,
        tag: &mut Tag,
        sealed: &mut [u8],
    ) -> Option<Verdict> {
        let held = plaintext_of(index, sealed.len());
        let is_last = sealed.len() < SEALED_SIZE;
        if held.start >= self.wanted.end || (held.end <= self.wanted.start && !is_last) {
            *tag = sealed.last_chunk().copied().unwrap_or_default();
            return None;
        }
        // Opening destroys the ciphertext.
        let suspect = (self.on_damage == OnDamage::Salvage).then(|| Suspect {
            index,
            previous_tag: *tag,
            stored: sealed.to_vec(),
        });
        Some(payload.open(index, tag, sealed).map_err(|fault| WipedBox::new((fault, suspect))))
    }
}

/// Segments that failed, up to the present one. Their zeros wait, since they may lie past the end.
struct FailedRun {
    first: Option<Suspect>,
    lost: Range<u64>,
    count: u64,
}

/// Takes the checked segments in order.
pub(crate) struct Release<'a, W> {
    payload: &'a Payload,
    request: &'a Request,
    output: W,
    findings: Findings,
    failed: Option<FailedRun>,
}

impl<'a, W: Write> Release<'a, W> {
    pub fn new(payload: &'a Payload, request: &'a Request, output: W) -> Self {
        Self { payload, request, output, findings: Findings::default(), failed: None }
    }

    /// Takes up to `N` segments, and writes each run of good ones in one call. It breaks once the
    /// true end has been found.
    pub fn take<'s, const N: usize>(
        &mut self,
        segments: impl Iterator<Item = (u64, &'s [u8], Verdict)>,
    ) -> Result<ControlFlow<()>, Error> {
        let (mut pieces, mut count) = ([IoSlice::new(&[]); N], 0);
        for (index, opened, verdict) in segments {
            self.findings.reached = plaintext_of(index, opened.len()).end;
            let Err(failure) = verdict else {
                self.give_up_run()?;
                pieces[count] = self.count_in(index, opened);
                count += 1;
                continue;
            };
            transfer::write_all(&mut self.output, &mut pieces[..std::mem::take(&mut count)])?;
            if self.add_failure(self.request.share(index, opened.len()), failure.into_inner())? {
                return Ok(ControlFlow::Break(()));
            }
        }
        transfer::write_all(&mut self.output, &mut pieces[..count])?;
        Ok(ControlFlow::Continue(()))
    }

    pub fn finish(mut self) -> Result<Findings, Error> {
        self.search_run()?;
        self.give_up_run()?;
        transfer::flush(&mut self.output)?;
        Ok(self.findings)
    }

    /// The wanted part of a verified segment.
    fn count_in<'s>(&mut self, index: u64, opened: &'s [u8]) -> IoSlice<'s> {
        let (share, start) =
            (self.request.share(index, opened.len()), plaintext_of(index, 0).start);
        self.findings.written += share.end - share.start;
        IoSlice::new(&opened[(share.start - start) as usize..(share.end - start) as usize])
    }

    /// Returns whether that was the true end.
    fn add_failure(
        &mut self,
        lost: Range<u64>,
        (fault, suspect): (Error, Option<Suspect>),
    ) -> Result<bool, Error> {
        match fault {
            _ if self.request.on_damage == OnDamage::Fail => return Err(fault),
            Error::DamagedSegment { .. } => {}
            _ => self.findings.end_fault = Some(fault),
        }
        if let Some(suspect) = &suspect
            && let Some(found) = suspect.before_padding(self.payload)?
        {
            self.give_up_run()?;
            return self.end_with(suspect, &found).map(|()| true);
        }
        let run =
            self.failed.get_or_insert(FailedRun { first: suspect, lost: lost.clone(), count: 0 });
        (run.lost.end, run.count) = (lost.end, run.count + 1);
        if run.count == PATIENCE { self.search_run() } else { Ok(false) }
    }

    /// Looks for the true end in the first failed segment, and returns whether it was there.
    fn search_run(&mut self) -> Result<bool, Error> {
        let Some(suspect) = self.failed.as_mut().and_then(|run| run.first.take()) else {
            return Ok(false);
        };
        let Some(found) = suspect.at_any_length(&self.payload.cipher, self.request.threads)? else {
            return Ok(false);
        };
        self.failed = None;
        self.end_with(&suspect, &found).map(|()| true)
    }

    fn end_with(&mut self, suspect: &Suspect, found: &Found) -> Result<(), Error> {
        let (index, layout) = (suspect.index, self.payload.layout);
        let with_trailer = found.stored_len + layout.trailer;
        self.findings.reached = plaintext_of(index, found.stored_len).end;
        // What was taken for the trailer can hide a cut, even one just after a full segment.
        let was_cut =
            self.findings.end_fault.take().is_some() && with_trailer > suspect.stored.len();
        self.findings.end_fault = (found.stored_len == SEALED_SIZE).then_some(Error::Truncated);
        self.findings.other_faults.push(match was_cut {
            true => Error::BadSignature,
            false => {
                Error::TrailingBytes { stored_len: layout.offset(index) + with_trailer as u64 }
            }
        });
        let piece = self.count_in(index, &found.opened[..found.stored_len]);
        transfer::write_all(&mut self.output, &mut [piece])
    }

    /// Counts the failed run as lost, and writes its zeros.
    fn give_up_run(&mut self) -> Result<(), Error> {
        static ZEROS: [u8; 4096] = [0; 4096];
        let Some(FailedRun { lost, .. }) = self.failed.take() else { return Ok(()) };
        let mut left = lost.end - lost.start;
        self.findings.written += left;
        self.findings.add_lost(lost);
        while left > 0 {
            let mut pieces = [(); 64].map(|()| {
                let len = left.min(ZEROS.len() as u64);
                left -= len;
                IoSlice::new(&ZEROS[..len as usize])
            });
            transfer::write_all(&mut self.output, &mut pieces)?;
        }
        Ok(())
    }
}
