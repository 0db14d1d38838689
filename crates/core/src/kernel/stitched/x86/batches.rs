//! The loop over batches of ChaCha20 blocks.

use crate::kernel::chacha::rounds::{add_input, blocks, start};
use crate::kernel::chacha::{self, Lanes, State, Words};
use crate::kernel::poly1305::element::Element;
use crate::kernel::stitched::Progress;

/// A running hash that takes one batch's worth of bytes during the rounds of a batch.
pub(super) trait Passenger<W: Words> {
    /// Below this many bytes, stitching does not pay for setting up.
    const WORTHWHILE: usize;

    /// It is filled in place, by `start`, so that no move leaves a copy of its secrets.
    fn blank(isa: W) -> Self;
    fn start(&mut self, r: &Element, state: &Element);
    /// Permutes `words`, and hashes most of the first batch of `message`.
    fn during_rounds(&mut self, isa: W, words: &mut [W::Vector; 16], message: &[u8]);
    /// The rest of that work, for when the words have left the registers.
    fn after_rounds(&mut self, message: &[u8]);
    /// Gives the state, and wipes the rest.
    fn finish(&mut self) -> Element;
}

/// Hashes `other`, or without it the output, one batch behind.
#[inline(always)]
pub(super) fn run<W: Lanes, P: Passenger<W>>(
    isa: W,
    input: &State,
    data: &mut [u8],
    r: &Element,
    state: &mut Element,
    other: Option<&[u8]>,
) -> Progress {
    let batch = 64 * W::LANES;
    let masked = data.len().min(other.map_or(usize::MAX, <[u8]>::len)) / batch * batch;
    if masked < P::WORTHWHILE {
        return Progress::default();
    }
    let mut hash = P::blank(isa);
    hash.start(r, state);
    let lag = if other.is_some() { 0 } else { batch };
    if lag > 0 {
        isa.xor_blocks(&blocks(isa, input, chacha::counter(input)), data);
    }
    for at in (lag..masked).step_by(batch) {
        let start = start(isa, input, chacha::counter(input).wrapping_add(at as u64 / 64));
        let mut words = start;
        hash.during_rounds(isa, &mut words, &other.unwrap_or(data)[at - lag..][..batch]);
        add_input(isa, &mut words, &start);
        isa.xor_blocks(&words, &mut data[at..][..batch]);
        hash.after_rounds(&other.unwrap_or(data)[at - lag..][..batch]);
    }
    *state = hash.finish();
    Progress { masked, hashed: masked - lag }
}

/// Implements `StitchedKernel` for a token.
macro_rules! stitched_kernel {
    ($token:ty, $passenger:ty, $features:literal) => {
        const _: () = {
            use crate::kernel::chacha::State;
            use crate::kernel::stitched::Progress;

            #[target_feature(enable = $features)]
            #[inline(never)]
            fn entry(
                isa: $token,
                input: &State,
                data: &mut [u8],
                r: &Element,
                state: &mut Element,
                other: Option<&[u8]>,
            ) -> Progress {
                super::batches::run::<_, $passenger>(isa, input, data, r, state, other)
            }

            impl StitchedKernel for $token {
                fn keystream_beside_hash(
                    &self,
                    input: &State,
                    data: &mut [u8],
                    r: &Element,
                    state: &mut Element,
                    other: &[u8],
                ) -> Progress {
                    // SAFETY: the token exists only where these features were detected.
                    unsafe { entry(*self, input, data, r, state, Some(other)) }
                }

                fn keystream_then_hash(
                    &self,
                    input: &State,
                    data: &mut [u8],
                    r: &Element,
                    state: &mut Element,
                ) -> Progress {
                    // SAFETY: the token exists only where these features were detected.
                    unsafe { entry(*self, input, data, r, state, None) }
                }
            }
        };
    };
}
pub(super) use stitched_kernel;
