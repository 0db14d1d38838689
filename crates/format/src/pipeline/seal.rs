//! Encrypting: hash on any core, link in order, encrypt on any core, write in order.

use std::io::{IoSlice, Write};

use sivcrypt_core::chain::{ChainCipher, Segment};

use super::Feed;
use super::batch::{BATCH_SEGMENTS, Batch};
use super::crew::{self, Item, Stages};
use super::digest::{self, Leaves, Tree};
use super::threads::Threads;
use crate::Error;
use crate::armor::Sink;
use crate::payload::{TAG_SIZE, Tag, nonce, plaintext_offset};

/// Where the chain stands.
pub(crate) struct Chain {
    pub tag: Tag,
    /// In deterministic mode: the hash of what was sealed so far, and what it must come to.
    pub recheck: Option<(Tree, blake3::Hash)>,
}

/// What is kept for each segment of a batch.
#[derive(Default)]
struct State {
    segments: [Segment; BATCH_SEGMENTS],
    leaves: Leaves,
}

/// Seals the rest of the input, and returns the length of all of it.
pub(crate) fn run<W: Write + Send>(
    cipher: &dyn ChainCipher,
    chain: Chain,
    feed: &Feed,
    output: &mut Sink<W>,
    threads: Threads,
) -> Result<u64, Error> {
    let Chain { mut tag, mut recheck } = chain;
    let (rechecks, mut total) = (recheck.is_some(), 0);
    let work = |linked: Option<Item<State>>, mut fresh: Option<Item<State>>| {
        if let (true, Some((batch, state))) = (rechecks, &mut fresh) {
            state.leaves = digest::leaves(batch);
        }
        finish_and_hash(cipher, linked, fresh);
    };
    let mut link = |batch: &mut Batch, state: &mut State| {
        for ((_, slot), segment) in batch.segments(TAG_SIZE).zip(&mut state.segments) {
            tag = cipher.link(segment, &tag);
            let tag_start = slot.len() - TAG_SIZE;
            slot[tag_start..].copy_from_slice(&tag);
        }
    };
    let mut deliver = |batch: &mut Batch, state: &mut State| {
        recheck.iter_mut().for_each(|(tree, _)| tree.extend(&state.leaves));
        // All input has been read by now, so a change fails before the last segment is written.
        if let Some(len) = batch.ending {
            feed.confirm_unchanged()?;
            if recheck.as_ref().is_some_and(|(tree, expected)| tree.root() != *expected) {
                return Err(Error::InputChanged);
            }
            total = plaintext_offset(batch.first_index + batch.count as u64 - 1) + len as u64;
        }
        let mut sealed = batch.segments(TAG_SIZE).map(|(_, bytes)| &*bytes);
        output.put(
            &mut [(); BATCH_SEGMENTS].map(|()| IoSlice::new(sealed.next().unwrap_or_default())),
        )
    };
    crew::run(feed, Stages { work: &work, link: Some(&mut link), deliver: &mut deliver }, threads)?;
    Ok(total)
}

fn segments<'a>(
    item: Option<Item<'a, State>>,
) -> impl Iterator<Item = ((u64, &'a mut [u8]), &'a mut Segment)> {
    item.into_iter().flat_map(|(batch, state)| batch.segments(0).zip(&mut state.segments))
}

/// Encrypts the linked batch in the same loops that hash the fresh one.
fn finish_and_hash(
    cipher: &dyn ChainCipher,
    linked: Option<Item<State>>,
    fresh: Option<Item<State>>,
) {
    let (mut to_finish, mut to_hash) = (segments(linked), segments(fresh));
    loop {
        match (to_finish.next(), to_hash.next()) {
            (Some(((_, data), segment)), Some(((index, plaintext), next))) => {
                cipher.finish_and_hash(segment, data, next, &nonce(index), plaintext)
            }
            (Some(((_, data), segment)), None) => cipher.finish(segment, data),
            (None, Some(((index, plaintext), next))) => cipher.hash(next, &nonce(index), plaintext),
            (None, None) => return,
        }
    }
}
