//! Decrypting: verify on any core, then release in order.

use std::io::{IoSlice, Write};
use std::ops::Range;

use super::batch::{BATCH_SEGMENTS, Batch};
use super::crew::{self, Item, Stages};
use super::threads::Threads;
use super::{Feed, Supply};
use crate::armor::Sink;
use crate::payload::{
    Payload, SEALED_SIZE, SEGMENT_SIZE, TAG_SIZE, last_segment, plaintext_offset,
};
use crate::{Error, Findings};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnDamage {
    Fail,
    WriteZeros,
}

/// For each segment of a batch that is needed: the wanted part of its plaintext, and any fault.
type Verdicts = [Option<(Range<u64>, Result<(), Error>)>; BATCH_SEGMENTS];

/// Writes the `wanted` bytes of the plaintext, as far as there are any.
pub(crate) fn run<'a, W: Write + Send>(
    payload: &'a Payload,
    supply: Supply<'a>,
    wanted: Range<u64>,
    on_damage: OnDamage,
    output: W,
    threads: Threads,
) -> Result<Findings, Error> {
    // A range past the end still needs the last segment, which proves where the end is.
    let first = match supply {
        Supply::Stream(_) => 0,
        Supply::File(file, start) => {
            last_segment(file.size - start).0.min(wanted.start / SEGMENT_SIZE as u64)
        }
    };
    let feed = Feed::new(supply, SEALED_SIZE, first..wanted.end.div_ceil(SEGMENT_SIZE as u64))?;
    let (mut output, mut findings) = (Sink::new(output, false), Findings::default());
    let work = |_: Option<Item<Verdicts>>, fresh: Option<Item<Verdicts>>| {
        fresh.into_iter().for_each(|(batch, verdicts)| open(payload, &wanted, batch, verdicts));
    };
    let mut deliver = |batch: &mut Batch, verdicts: &mut Verdicts| {
        if batch.ending.is_some() {
            feed.confirm_unchanged()?;
        }
        release(batch, verdicts, on_damage, &mut output, &mut findings)
    };
    crew::run(&feed, Stages { work: &work, link: None, deliver: &mut deliver }, threads)?;
    output.finish()?;
    Ok(findings)
}

/// The part of a segment's plaintext that is wanted, or `None` if the segment is not needed.
fn share(wanted: &Range<u64>, index: u64, stored_len: usize) -> Option<Range<u64>> {
    let start = plaintext_offset(index);
    let end = start + stored_len.saturating_sub(TAG_SIZE) as u64;
    let needed = start < wanted.end && (end > wanted.start || stored_len < SEALED_SIZE);
    needed.then(|| wanted.start.clamp(start, end)..wanted.end.clamp(start, end))
}

fn open(payload: &Payload, wanted: &Range<u64>, batch: &mut Batch, verdicts: &mut Verdicts) {
    let mut previous = batch.previous_tag;
    for ((index, sealed), verdict) in batch.segments(0).zip(verdicts) {
        let tag = sealed.last_chunk().copied().unwrap_or_default();
        *verdict = share(wanted, index, sealed.len())
            .map(|share| (share, payload.open(index, &previous, sealed)));
        previous = tag;
    }
}

/// A segment that failed holds zeros.
fn release(
    batch: &mut Batch,
    verdicts: &mut Verdicts,
    on_damage: OnDamage,
    output: &mut Sink<impl Write>,
    findings: &mut Findings,
) -> Result<(), Error> {
    let (mut pieces, mut outcome) = ([IoSlice::new(&[]); BATCH_SEGMENTS], Ok(()));
    for (((index, opened), verdict), piece) in batch.segments(0).zip(verdicts).zip(&mut pieces) {
        let Some((share, result)) = verdict.take() else { continue };
        match result {
            Ok(()) => {}
            Err(fault) if on_damage == OnDamage::WriteZeros => {
                findings.record(share.clone(), fault)
            }
            Err(fault) => {
                outcome = Err(fault);
                break;
            }
        }
        let within = |offset: u64| (offset - plaintext_offset(index)) as usize;
        *piece = IoSlice::new(&opened[within(share.start)..within(share.end)]);
        findings.written += share.end - share.start;
    }
    output.put(&mut pieces).and(outcome)
}
