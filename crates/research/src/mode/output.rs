//! Where LLSIV's cipher calls go: call 0 is the tag, and the others are keystream.

use crate::block::{Block, xor_into};

pub(super) struct Output<'a> {
    /// What the keystream has yet to reach.
    data: &'a mut [u8],
    /// The number of the next call.
    pub counter: u64,
    pub tag: Block,
}

impl<'a> Output<'a> {
    pub fn new(data: &'a mut [u8]) -> Self {
        Self { data, counter: 0, tag: [0; 16] }
    }

    pub fn calls_left(&self) -> usize {
        self.data.len().div_ceil(16) + usize::from(self.counter == 0)
    }

    /// Takes the results of the next calls, at least one.
    pub fn take(&mut self, results: &[Block]) {
        let mut keystream = results;
        if self.counter == 0 {
            (self.tag, keystream) = (results[0], &results[1..]);
        }
        self.counter += results.len() as u64;
        let data = core::mem::take(&mut self.data);
        let (now, later) = data.split_at_mut(data.len().min(16 * keystream.len()));
        xor_into(now, keystream);
        self.data = later;
    }
}
