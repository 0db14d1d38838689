//! Encrypting: hash on any core, link in order, encrypt on any core, write in order.

use std::io::Write;
use std::ops::ControlFlow;
use std::sync::Arc;

use sivcrypt_core::chain::Segment;

use super::batch::{BATCH_SEGMENTS, Batch, SegmentHashes};
use super::fingerprint::{Fingerprint, Marks};
use super::input::BatchInput;
use super::workers::{self, Item, Stages};
use crate::base::error::Error;
use crate::base::threads::Threads;
use crate::base::wiped_box::WipedBox;
use crate::credential::signer::SigningKey;
use crate::encoding::encoded::{Encoded, Encoding, Prepared};
use crate::keys::signature::Transcript;
use crate::stream::sealer::Sealer;
use crate::stream::segment::{InProgress, Payload, SegmentCipher};
use crate::wire::layout::{Layout, TAG_SIZE, Tag};

/// What is kept beside a batch.
#[derive(Default)]
pub(super) struct State {
    segments: [Segment; BATCH_SEGMENTS],
    hashes: SegmentHashes,
    marks: Marks,
    prepared: Prepared,
}

/// The share of the work that any thread can do.
#[derive(Clone)]
pub(super) struct Work {
    payload: Arc<WipedBox<Payload>>,
    signs: bool,
    encoding: Encoding,
}

impl Work {
    pub fn new(sealer: &Sealer, encoding: Encoding) -> Self {
        Self { payload: sealer.payload.clone(), signs: sealer.signing.is_some(), encoding }
    }

    pub fn run(&self, mut linked: Option<Item<State>>, mut fresh: Option<Item<State>>) {
        self.payload.cipher.finish_and_hash(segments(&mut linked), segments(&mut fresh));
        if let Some((batch, state)) = linked {
            if self.signs {
                state.hashes = batch.hashes(TAG_SIZE);
            }
            let offset = self.payload.layout.offset(batch.first_index);
            self.encoding.prepare(&mut state.prepared, offset, &batch.sealed());
        }
    }
}

pub(super) fn segments<'a>(
    item: &'a mut Option<Item<State>>,
) -> impl Iterator<Item = InProgress<'a>> {
    item.iter_mut().flat_map(|(batch, state)| batch.segments(0).zip(&mut state.segments))
}

/// Gives each segment its tag, and moves `tag` on to the last.
pub(super) fn link(cipher: &SegmentCipher, tag: &mut Tag, (batch, state): Item<State>) {
    for ((_, stored), segment) in batch.segments(TAG_SIZE).zip(&mut state.segments) {
        *tag = cipher.link(segment, tag);
        let tag_start = stored.len() - TAG_SIZE;
        stored[tag_start..].copy_from_slice(tag);
    }
}

pub(super) fn write(
    (batch, state): Item<State>,
    signing: &mut Option<(SigningKey, Transcript)>,
    output: &mut Encoded<impl Write>,
) -> Result<(), Error> {
    if let Some((_, transcript)) = signing {
        state.hashes.iter().flatten().for_each(|hash| transcript.add(hash));
    }
    output.write_prepared(&mut batch.sealed(), &mut state.prepared)
}

/// Seals the rest of the input, and returns the length of all of it. With a `fingerprint` from an
/// earlier pass, no segment is written that differs from that pass's.
pub(crate) fn run<W: Write + Send>(
    sealer: &mut Sealer,
    input: &BatchInput,
    fingerprint: Option<&Fingerprint>,
    output: &mut Encoded<W>,
    threads: Threads,
) -> Result<u64, Error> {
    let (sealing, mut total) = (Work::new(sealer, output.encoding()), 0);
    let work = |linked: Option<Item<State>>, mut fresh: Option<Item<State>>| {
        if let (Some(fingerprint), Some((batch, state))) = (fingerprint, &mut fresh) {
            state.marks = fingerprint.marker.marks(batch);
        }
        sealing.run(linked, fresh);
    };
    let Sealer { payload, tag, signing } = sealer;
    let mut link =
        |batch: &mut Batch, state: &mut State| link(&payload.cipher, tag, (batch, state));
    let mut deliver = |batch: &mut Batch, state: &mut State| {
        fingerprint.iter().try_for_each(|fingerprint| fingerprint.check(batch, &state.marks))?;
        // All input has been read by now, so a change fails before the last segment is written.
        if let Some(len) = batch.ending {
            input.confirm_unchanged()?;
            total =
                Layout::PLAINTEXT.offset(batch.first_index + batch.count as u64 - 1) + len as u64;
        }
        write((batch, state), signing, output).map(ControlFlow::Continue)
    };
    let memory = sealing.encoding.memory();
    let stages = Stages { work: &work, link: Some(&mut link), deliver: &mut deliver, memory };
    workers::run(input, stages, threads)?;
    Ok(total)
}
