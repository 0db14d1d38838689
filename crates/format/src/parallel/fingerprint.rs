//! Noticing that an input differs between two passes, for less than a second BLAKE3.

use std::sync::Mutex;

use zeroize::Zeroizing;

use super::batch::Batch;
use crate::base::entropy;
use crate::base::threads::lock;
use crate::keys::derivation::{KeyMaker, Purpose};
use crate::stream::segment::SegmentCipher;
use crate::wire::layout::NO_TAG;
use crate::wire::suite::Suite;

/// The XOR of the tags of all segments, each under its own nonce. Neither the key nor any tag
/// leaves the process, so whoever changes the input cannot make the changes cancel.
pub(crate) struct Fingerprint {
    cipher: SegmentCipher,
    sum: Mutex<Zeroizing<u128>>,
}

impl Fingerprint {
    pub fn new(keys: &KeyMaker) -> Self {
        let key = keys.root(Purpose::Fingerprint, &keys.binding, &entropy::noise());
        let cipher = SegmentCipher::new(Suite::fastest(keys.backend), &key, keys.backend);
        Self { cipher, sum: Mutex::default() }
    }

    /// Adds a batch's plaintext, or takes it out again if it is the same.
    pub(super) fn toggle(&self, batch: &mut Batch) {
        let tags = batch.segments(0).map(|(index, data)| self.cipher.tag(index, &NO_TAG, data));
        let sum = tags.fold(0, |sum, tag| sum ^ u128::from_le_bytes(tag));
        **lock(&self.sum) ^= sum;
    }

    /// Whether the second pass took out just what the first put in.
    pub(super) fn has_cancelled(&self) -> bool {
        **lock(&self.sum) == 0
    }
}
