//! Deterministic mode's first pass: the BLAKE3 hash of a whole input, on all cores. Every segment is a
//! subtree of BLAKE3's tree.

use std::ops::ControlFlow;

use blake3::Hasher;
use blake3::hazmat::{
    ChainingValue, HasherExt, Mode, merge_subtrees_non_root, merge_subtrees_root,
};
use zeroize::Zeroizing;

use super::batch::{BATCH_SEGMENTS, Batch};
use super::fingerprint::{Fingerprint, Marks};
use super::input::BatchInput;
use super::workers;
use crate::base::error::Error;
use crate::base::threads::Threads;
use crate::wire::layout::Layout;

/// The hashes of a batch's segments. An empty last segment has none.
type Leaves = Zeroizing<[Option<ChainingValue>; BATCH_SEGMENTS]>;

fn leaf(hasher: &mut Hasher, index: u64, plaintext: &[u8]) -> Option<ChainingValue> {
    // `reset` would keep the last offset.
    *hasher = Hasher::new();
    hasher.set_input_offset(Layout::PLAINTEXT.offset(index));
    (!plaintext.is_empty()).then(|| hasher.update(plaintext).finalize_non_root())
}

fn leaves(batch: &mut Batch) -> Leaves {
    // One for the batch, since wiping it takes as long as hashing a few KiB.
    let (mut hasher, mut segments) = (Zeroizing::new(Hasher::new()), batch.segments(0));
    Zeroizing::new(std::array::from_fn(|_| {
        segments.next().and_then(|(index, plaintext)| leaf(&mut hasher, index, plaintext))
    }))
}

/// The hash of an input that is longer than one segment, so far.
struct Tree {
    /// The roots of complete subtrees, largest first.
    stack: Zeroizing<Vec<ChainingValue>>,
    leaves: u64,
}

impl Tree {
    fn new(first_segment: &[u8]) -> Self {
        // Deep enough for any input, so that it never grows and leaves a copy behind.
        let mut stack = Zeroizing::new(Vec::with_capacity(64));
        stack.extend(leaf(&mut Zeroizing::new(Hasher::new()), 0, first_segment));
        Self { stack, leaves: 1 }
    }

    /// Merges only when more follows, since the last merge is a different operation.
    fn extend(&mut self, leaves: &Leaves) {
        for leaf in leaves.iter().flatten() {
            while let [.., left, right] = self.stack[..]
                && self.stack.len() > self.leaves.count_ones() as usize
            {
                let merged = merge_subtrees_non_root(&left, &right, Mode::Hash);
                let pair = self.stack.len() - 2..;
                self.stack.splice(pair, [merged]);
            }
            self.stack.push(*leaf);
            self.leaves += 1;
        }
    }

    fn root(&self) -> blake3::Hash {
        let right = self.stack[1..]
            .iter()
            .copied()
            .rev()
            .reduce(|right, left| merge_subtrees_non_root(&left, &right, Mode::Hash));
        merge_subtrees_root(
            &self.stack[0],
            &right.expect("the input has a second segment"),
            Mode::Hash,
        )
    }
}

/// Hashes `first_segment` and the `rest`, and adds the rest to `fingerprint`.
pub(crate) fn hash(
    first_segment: &[u8],
    rest: &BatchInput,
    fingerprint: &mut Fingerprint,
    threads: Threads,
) -> Result<blake3::Hash, Error> {
    let (mut tree, Fingerprint { marker, ledger }) = (Tree::new(first_segment), fingerprint);
    let work = |batch: &mut Batch, state: &mut (Leaves, Marks)| {
        *state = (leaves(batch), marker.marks(batch));
    };
    workers::each(rest, threads, work, |_, (hashes, marks)| {
        tree.extend(hashes);
        marks.iter().flatten().try_for_each(|mark| ledger.push(mark)).map(ControlFlow::Continue)
    })?;
    Ok(tree.root())
}
