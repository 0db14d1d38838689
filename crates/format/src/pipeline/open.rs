//! Decrypting: verify on any core, then release in order.

use std::io::{IoSlice, Write};
use std::ops::Range;

use super::batch::{BATCH_SEGMENTS, Batch};
use super::crew::{self, Halt, Turnstile, Worker};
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

struct Opening<'a, W> {
    payload: &'a Payload,
    feed: Feed<'a>,
    wanted: Range<u64>,
    on_damage: OnDamage,
    output: Turnstile<(Sink<W>, Findings)>,
}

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
    let opening = Opening {
        payload,
        feed,
        wanted,
        on_damage,
        output: Turnstile::new((Sink::new(output, false), Findings::default())),
    };
    crew::run(
        opening.feed.workers(threads),
        || opening.feed.new_batch(),
        |worker, mut batch| opening.work(worker, &mut batch),
    )?;
    let (output, findings) = opening.output.into_inner();
    output.finish()?;
    Ok(findings)
}

impl<W: Write> Opening<'_, W> {
    fn work(&self, worker: &Worker, batch: &mut Batch) -> Result<(), Halt> {
        loop {
            match self.feed.fill(worker, batch) {
                // In its turn, so that what came before is still released.
                Err(Halt::Failed(error)) => {
                    return worker.take_turn(&self.output, batch.turn, |_| Err(error));
                }
                filled => filled?,
            }
            if batch.count == 0 {
                return Ok(());
            }
            self.open_and_release(worker, batch)?;
        }
    }

    /// The part of a segment's plaintext that is wanted, or `None` if the segment is not needed.
    fn share(&self, index: u64, stored_len: usize) -> Option<Range<u64>> {
        let start = plaintext_offset(index);
        let end = start + stored_len.saturating_sub(TAG_SIZE) as u64;
        let needed =
            start < self.wanted.end && (end > self.wanted.start || stored_len < SEALED_SIZE);
        needed.then(|| self.wanted.start.clamp(start, end)..self.wanted.end.clamp(start, end))
    }

    fn open_and_release(&self, worker: &Worker, batch: &mut Batch) -> Result<(), Halt> {
        let (turn, is_last, mut previous) =
            (batch.turn, batch.ending.is_some(), batch.previous_tag);
        let mut pieces = [IoSlice::new(&[]); BATCH_SEGMENTS];
        let mut faults = Vec::new();
        for (piece, (index, sealed)) in pieces.iter_mut().zip(batch.segments(0)) {
            let tag = sealed.last_chunk().copied().unwrap_or_default();
            let before = std::mem::replace(&mut previous, tag);
            let Some(share) = self.share(index, sealed.len()) else { continue };
            if let Err(fault) = self.payload.open(index, &before, sealed) {
                faults.push((share.clone(), fault));
                if self.on_damage == OnDamage::Fail {
                    break;
                }
            }
            let within = |offset: u64| (offset - plaintext_offset(index)) as usize;
            *piece = IoSlice::new(&sealed[within(share.start)..within(share.end)]);
        }

        worker.take_turn(&self.output, turn, |(output, findings)| {
            if is_last {
                self.feed.confirm_unchanged()?;
            }
            findings.written += pieces.iter().map(|piece| piece.len() as u64).sum::<u64>();
            output.put(&mut pieces)?;
            faults.into_iter().try_for_each(|(lost, fault)| match self.on_damage {
                OnDamage::Fail => Err(fault),
                OnDamage::WriteZeros => {
                    findings.record(lost, fault);
                    Ok(())
                }
            })
        })
    }
}
