//! Encrypting: hash on any core, link in order, encrypt on that core, write in order.

use std::io::{IoSlice, Write};

use sivcrypt_core::chain::{ChainCipher, Segment};

use super::Feed;
use super::batch::{BATCH_SEGMENTS, Batch};
use super::crew::{self, Halt, Turnstile, Worker};
use super::digest::{self, Tree};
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

/// A batch with the cipher's state for each of its segments.
struct Hand {
    batch: Batch,
    states: [Segment; BATCH_SEGMENTS],
}

struct Sealing<'a, 'input, W> {
    cipher: &'a dyn ChainCipher,
    feed: &'a Feed<'input>,
    rechecks: bool,
    chain: Turnstile<Chain>,
    /// The output, and the length of the plaintext once that is known.
    output: Turnstile<(&'a mut Sink<W>, u64)>,
}

/// Seals the rest of the input, and returns the length of all of it.
pub(crate) fn run<W: Write + Send>(
    cipher: &dyn ChainCipher,
    chain: Chain,
    feed: &Feed,
    output: &mut Sink<W>,
    threads: Threads,
) -> Result<u64, Error> {
    let sealing = Sealing {
        cipher,
        feed,
        rechecks: chain.recheck.is_some(),
        chain: Turnstile::new(chain),
        output: Turnstile::new((output, 0)),
    };
    let hand = || Ok(Box::new(Hand { batch: feed.new_batch()?, states: Default::default() }));
    if feed.may_block() {
        crew::run(feed.workers(threads), hand, |worker, mut hand| {
            sealing.one_at_a_time(worker, &mut hand)
        })?;
    } else {
        crew::run(
            feed.workers(threads),
            || Ok((hand()?, hand()?)),
            |worker, (mut first, mut second)| sealing.stitched(worker, &mut first, &mut second),
        )?;
    }
    Ok(sealing.output.into_inner().1)
}

impl<W: Write> Sealing<'_, '_, W> {
    /// Never waits for input with a batch in hand.
    fn one_at_a_time(&self, worker: &Worker, hand: &mut Hand) -> Result<(), Halt> {
        loop {
            self.feed.fill(worker, &mut hand.batch)?;
            if hand.batch.count == 0 {
                return Ok(());
            }
            for ((index, plaintext), state) in hand.batch.segments(0).zip(&mut hand.states) {
                self.cipher.hash(state, &nonce(index), plaintext);
            }
            self.link(worker, hand)?;
            for ((_, data), state) in hand.batch.segments(0).zip(&mut hand.states) {
                self.cipher.finish(state, data);
            }
            self.write(worker, &mut hand.batch)?;
        }
    }

    /// Encrypts the linked batch in the same loops that hash the next. Either may be empty.
    fn stitched<'h>(
        &self,
        worker: &Worker,
        mut linked: &'h mut Hand,
        mut next: &'h mut Hand,
    ) -> Result<(), Halt> {
        loop {
            self.feed.fill(worker, &mut next.batch)?;
            self.finish_and_hash(linked, next);
            if next.batch.count > 0 {
                self.link(worker, next)?;
            }
            if linked.batch.count > 0 {
                self.write(worker, &mut linked.batch)?;
            }
            if next.batch.count == 0 {
                return Ok(());
            }
            std::mem::swap(&mut linked, &mut next);
        }
    }

    fn finish_and_hash(&self, linked: &mut Hand, next: &mut Hand) {
        let mut to_finish = linked.batch.segments(0).zip(&mut linked.states);
        let mut to_hash = next.batch.segments(0).zip(&mut next.states);
        loop {
            match (to_finish.next(), to_hash.next()) {
                (Some(((_, data), state)), Some(((index, plaintext), next))) => {
                    self.cipher.finish_and_hash(state, data, next, &nonce(index), plaintext)
                }
                (Some(((_, data), state)), None) => self.cipher.finish(state, data),
                (None, Some(((index, plaintext), next))) => {
                    self.cipher.hash(next, &nonce(index), plaintext)
                }
                (None, None) => return,
            }
        }
    }

    /// At the last batch's turn all input has been read, so a change fails before the last segment.
    fn link(&self, worker: &Worker, hand: &mut Hand) -> Result<(), Halt> {
        let leaves =
            if self.rechecks { digest::leaves(&mut hand.batch) } else { Default::default() };
        worker.take_turn(&self.chain, hand.batch.turn, |chain| {
            let is_last = hand.batch.ending.is_some();
            if is_last {
                self.feed.confirm_unchanged()?;
            }
            if let Some((tree, expected)) = &mut chain.recheck {
                tree.extend(&leaves);
                if is_last && tree.root() != *expected {
                    return Err(Error::InputChanged);
                }
            }
            for ((_, slot), state) in hand.batch.segments(TAG_SIZE).zip(&mut hand.states) {
                chain.tag = self.cipher.link(state, &chain.tag);
                let tag_start = slot.len() - TAG_SIZE;
                slot[tag_start..].copy_from_slice(&chain.tag);
            }
            Ok(())
        })
    }

    fn write(&self, worker: &Worker, batch: &mut Batch) -> Result<(), Halt> {
        let turn = batch.turn;
        let total = batch
            .ending
            .map(|len| plaintext_offset(batch.first_index + batch.count as u64 - 1) + len as u64);
        let mut sealed = batch.segments(TAG_SIZE);
        let mut pieces: [_; BATCH_SEGMENTS] =
            std::array::from_fn(|_| IoSlice::new(sealed.next().map_or(&[], |(_, bytes)| bytes)));
        worker.take_turn(&self.output, turn, |(output, length)| {
            *length = total.unwrap_or(0);
            output.put(&mut pieces)
        })
    }
}
