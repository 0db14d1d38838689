//! What becomes of segments once they have been checked: only verified plaintext goes out.

use std::collections::VecDeque;
use std::ops::Range;

use super::findings::Findings;
use super::pieces::{share, share_within};
use super::segment::Payload;
use super::true_end::{Suspect, TrueEnd};
use crate::base::error::Error;
use crate::base::threads::Threads;
use crate::base::wiped_box::WipedBox;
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

/// Plaintext that may go out.
pub(crate) struct Part {
    pub holder: Holder,
    /// Within the holder's plaintext.
    pub range: Range<u64>,
}

#[derive(Clone, Copy)]
pub(crate) enum Holder {
    /// The segment at this place among those that were taken last.
    Segment(u8),
    TrueEnd,
    /// It is lost.
    Nobody,
}

/// Takes the checked segments in order, and says what may go out.
#[derive(Default)]
pub(crate) struct Release {
    pub parts: VecDeque<Part>,
    pub findings: Findings,
    /// Once this is found, no more segments are needed.
    pub true_end: Option<TrueEnd>,
    failed: Option<FailedRun>,
}

impl Release {
    pub fn take(
        &mut self,
        (payload, request): (&Payload, &Request),
        place: u8,
        held: Range<u64>,
        verdict: Verdict,
    ) -> Result<(), Error> {
        self.findings.reached = held.end;
        let Err(failure) = verdict else {
            self.give_up_run();
            self.add_part(Holder::Segment(place), held, request);
            return Ok(());
        };
        let ((fault, suspect), lost) = (failure.into_inner(), share(held, &request.wanted));
        match fault {
            _ if request.on_damage == OnDamage::Fail => return Err(fault),
            Error::DamagedSegment { .. } => {}
            _ => self.findings.end_fault = Some(fault),
        }
        if let Some(suspect) = &suspect
            && let Some(end) = suspect.before_padding(payload)?
        {
            self.give_up_run();
            self.end_with((payload, request), suspect, end);
            return Ok(());
        }
        let run =
            self.failed.get_or_insert(FailedRun { first: suspect, lost: lost.clone(), count: 0 });
        (run.lost.end, run.count) = (lost.end, run.count + 1);
        if run.count == PATIENCE { self.search_run((payload, request)) } else { Ok(()) }
    }

    pub fn finish(&mut self, pass: (&Payload, &Request)) -> Result<(), Error> {
        self.search_run(pass).map(|()| self.give_up_run())
    }

    fn add_part(&mut self, holder: Holder, held: Range<u64>, request: &Request) {
        let Range { start, end } = share_within(held, &request.wanted);
        self.findings.written += (end - start) as u64;
        self.parts.push_back(Part { holder, range: start as u64..end as u64 });
    }

    /// Looks for the true end in the first failed segment.
    fn search_run(&mut self, (payload, request): (&Payload, &Request)) -> Result<(), Error> {
        if let Some(suspect) = self.failed.as_mut().and_then(|run| run.first.take())
            && let Some(end) = suspect.at_any_length(&payload.cipher, request.threads)?
        {
            self.failed = None;
            self.end_with((payload, request), &suspect, end);
        }
        Ok(())
    }

    fn end_with(&mut self, (payload, request): (&Payload, &Request), last: &Suspect, end: TrueEnd) {
        let (layout, held) = (payload.layout, plaintext_of(last.index, end.stored_len));
        let with_trailer = end.stored_len + layout.trailer;
        self.findings.reached = held.end;
        // What was taken for the trailer can hide a cut, even one just after a full segment.
        let was_cut = self.findings.end_fault.take().is_some() && with_trailer > last.stored.len();
        self.findings.end_fault = (end.stored_len == SEALED_SIZE).then_some(Error::Truncated);
        self.findings.other_faults.push(match was_cut {
            true if layout.end_mark.is_empty() => Error::BadSignature,
            true => Error::NoEndMark,
            false => {
                Error::TrailingBytes { stored_len: layout.offset(last.index) + with_trailer as u64 }
            }
        });
        self.add_part(Holder::TrueEnd, held, request);
        self.true_end = Some(end);
    }

    fn give_up_run(&mut self) {
        let Some(FailedRun { lost, .. }) = self.failed.take() else { return };
        self.findings.written += lost.end - lost.start;
        self.findings.add_lost(lost.clone());
        self.parts.push_back(Part { holder: Holder::Nobody, range: lost });
    }
}
