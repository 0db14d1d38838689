//! Decrypting: verify on any core, then release in order.

use std::io::Write;

use super::batch::{BATCH_SEGMENTS, Batch, SegmentHashes};
use super::input::BatchInput;
use super::workers::{self, Item, Stages};
use crate::base::error::Error;
use crate::base::wiped_box::WipedBox;
use crate::stream::findings::Findings;
use crate::stream::release::{OnDamage, Release, Request, Verdict};
use crate::stream::segment::Payload;

/// What is kept beside a batch.
#[derive(Default)]
struct State {
    verdicts: [Option<Verdict>; BATCH_SEGMENTS],
    hashes: SegmentHashes,
}

/// Writes the wanted bytes of the plaintext, as far as there are any.
pub(crate) fn run(
    payload: &Payload,
    input: &BatchInput,
    request: &Request,
    output: &mut (dyn Write + Send),
) -> Result<Findings, Error> {
    let mut release = Release::new(payload, request, output);
    let mut transcript = payload.transcript.clone().filter(|_| request.is_whole());
    let (checks_signature, mut signature) = (transcript.is_some(), None);
    let work = |_: Option<Item<State>>, fresh: Option<Item<State>>| {
        let Some((batch, state)) = fresh else { return };
        if checks_signature {
            state.hashes = batch.hashes(0);
        }
        let mut tag = batch.previous_tag;
        for ((index, sealed), verdict) in batch.segments(0).zip(&mut state.verdicts) {
            *verdict = request.check(payload, index, &mut tag, sealed);
        }
    };
    let mut deliver = |batch: &mut Batch, State { verdicts, hashes }: &mut State| {
        if let Some(transcript) = &mut transcript {
            hashes.iter().flatten().for_each(|hash| transcript.add(hash));
        }
        if batch.ending.is_some() {
            input.confirm_unchanged()?;
            let trailer = input.trailer()?;
            signature = transcript.as_ref().map(|transcript| transcript.check(&trailer));
            amend_last(&mut verdicts[batch.count - 1], &trailer, &signature, request.on_damage);
        }
        let segments = batch.segments(0).zip(verdicts);
        release.take::<BATCH_SEGMENTS>(
            segments
                .filter_map(|((index, opened), verdict)| Some((index, &*opened, verdict.take()?))),
        )
    };
    workers::run(
        input,
        Stages { work: &work, link: None, deliver: &mut deliver },
        request.threads,
    )?;

    let mut findings = release.finish()?;
    findings.signature_verified = matches!(signature, Some(Ok(())));
    // After any other damage, a bad signature says nothing new.
    if findings.is_intact() {
        findings.other_faults.extend(signature.and_then(Result::err));
    }
    Ok(findings)
}

/// What the trailer means for the last segment.
fn amend_last(
    verdict: &mut Option<Verdict>,
    trailer: &[u8],
    signature: &Option<Result<(), Error>>,
    on_damage: OnDamage,
) {
    match (&mut *verdict, signature) {
        (Some(Ok(())), Some(Err(fault))) if on_damage == OnDamage::Fail => {
            *verdict = Some(Err(WipedBox::new((fault.clone(), None))));
        }
        // If the file was cut, those bytes belong to the segment.
        (Some(Err(failure)), _) => {
            failure.1.iter_mut().for_each(|suspect| suspect.stored.extend(trailer))
        }
        _ => {}
    }
}
