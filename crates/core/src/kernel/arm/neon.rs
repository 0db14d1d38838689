//! Inputs of any length, cut into strides.

use super::strides::{Job, STRIDE};
use crate::cpu::{Features, feature};
use crate::kernel::chacha::scalar::Scalar;
use crate::kernel::chacha::{ChaChaKernel, State, advance};
use crate::kernel::poly1305::element::Element;
use crate::kernel::stitched::{Progress, StitchedKernel};
use crate::wipe::wipe;

struct Neon(());

pub(crate) fn detect_chacha(features: Features) -> Option<&'static dyn ChaChaKernel> {
    features.has(feature::VECTOR_128).then_some(&Neon(()))
}

pub(crate) fn detect_stitched(features: Features) -> Option<&'static dyn StitchedKernel> {
    features.has(feature::VECTOR_128).then_some(&Neon(()))
}

impl Neon {
    fn job(&self, input: &State) -> Job {
        // SAFETY: the token exists only where NEON was detected.
        unsafe { Job::new(input) }
    }
}

impl ChaChaKernel for Neon {
    fn name(&self) -> &'static str {
        "neon"
    }

    fn apply_keystream(&self, input: &State, data: &mut [u8]) {
        if data.len() <= 64 {
            return Scalar.apply_keystream(input, data);
        }
        let (mut job, (strides, tail)) = (self.job(input), data.as_chunks_mut());
        job.mask(strides);
        if tail.len() > 64 {
            let mut padded = [[0; STRIDE]];
            padded[0][..tail.len()].copy_from_slice(tail);
            job.mask(&mut padded);
            tail.copy_from_slice(&padded[0][..tail.len()]);
            wipe(&mut padded[0]);
        } else {
            // One scalar block is quicker than a whole stride.
            let mut last = *input;
            advance(&mut last, strides.len() * (STRIDE / 64));
            Scalar.apply_keystream(&last, tail);
            wipe(&mut last);
        }
    }
}

impl StitchedKernel for Neon {
    fn keystream_beside_hash(
        &self,
        input: &State,
        data: &mut [u8],
        r: &Element,
        state: &mut Element,
        other: &[u8],
    ) -> Progress {
        let len = data.len().min(other.len()) / STRIDE * STRIDE;
        if len > 0 {
            let (data, other) = (data[..len].as_chunks_mut().0, other[..len].as_chunks().0);
            self.job(input).mask_beside_hash(data, r, state, other);
        }
        Progress { masked: len, hashed: len }
    }

    fn keystream_then_hash(
        &self,
        input: &State,
        data: &mut [u8],
        r: &Element,
        state: &mut Element,
    ) -> Progress {
        let (strides, _) = data.as_chunks_mut();
        if strides.len() < 2 {
            return Progress::default();
        }
        self.job(input).mask_then_hash(strides, r, state);
        Progress { masked: strides.len() * STRIDE, hashed: (strides.len() - 1) * STRIDE }
    }
}
