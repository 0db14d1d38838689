//! A Poly1305 key, and the choice of kernel for each input.

use super::element::Element;
#[cfg(target_arch = "x86_64")]
use super::ifma::Ifma;
use super::{Block, scalar32, scalar64};
use crate::cpu::{Features, feature};
#[cfg(target_arch = "x86_64")]
use crate::kernel::x86::{Avx2, Ssse3};
use crate::wipe::wipe;

/// The clamped multiplier `r`, the final addend `s`, and the kernels to use.
#[derive(Clone)]
pub(crate) struct Poly1305Key {
    r: Element,
    s: u128,
    features: Features,
}

impl Poly1305Key {
    pub fn new(key: &[u32], features: Features) -> Self {
        let join =
            |words: &[u32]| words.iter().rfold(0, |high, &word| high << 32 | u128::from(word));
        let r = join(&key[..4]) & 0x0fff_fffc_0fff_fffc_0fff_fffc_0fff_ffff;
        Self { r: Element::new(r, 0), s: join(&key[4..8]), features }
    }

    pub fn multiplier(&self) -> &Element {
        &self.r
    }

    /// Absorbs `data`, padded with zeros to whole blocks.
    pub fn absorb_padded(&self, state: Element, data: &[u8]) -> Element {
        let (blocks, tail) = data.as_chunks();
        let state = self.absorb(state, blocks);
        if tail.is_empty() {
            return state;
        }
        let mut last = [0; 16];
        last[..tail.len()].copy_from_slice(tail);
        self.absorb(state, &[last])
    }

    fn absorb(&self, state: Element, blocks: &[Block]) -> Element {
        #[cfg(target_arch = "x86_64")]
        let (state, blocks) = self.absorb_vectors(state, blocks);
        #[cfg(any(target_arch = "aarch64", all(target_arch = "arm", target_os = "linux")))]
        let (state, blocks) = super::neon::absorb(self.features, self.r, state, blocks);
        if self.features.has(feature::WIDE_MULTIPLY) {
            return scalar64::absorb(self.r, state, blocks);
        }
        scalar32::absorb(self.r, state, blocks)
    }

    /// Returns the new state, and the blocks that are left for scalar code.
    #[cfg(target_arch = "x86_64")]
    fn absorb_vectors<'a>(&self, state: Element, blocks: &'a [Block]) -> (Element, &'a [Block]) {
        if let Some(isa) = Ifma::detect(self.features) {
            isa.absorb(self.r, state, blocks)
        } else if let Some(isa) = Avx2::detect(self.features) {
            let (state, blocks) = isa.absorb_by_table(&self.r, state, blocks);
            isa.absorb(self.r, state, blocks)
        } else if let Some(isa) = Ssse3::detect(self.features) {
            isa.absorb_by_table(&self.r, state, blocks)
        } else {
            (state, blocks)
        }
    }

    /// Absorbs the block of lengths that ends an AEAD's input (RFC 8439, section 2.8).
    pub fn absorb_lengths(&self, state: Element, associated: usize, message: usize) -> Element {
        self.absorb(state, &[(associated as u128 | (message as u128) << 64).to_le_bytes()])
    }

    /// The tag over an AEAD's padded inputs and their lengths.
    pub fn aead_hash(&self, associated: &[u8], message: &[u8]) -> Block {
        let state = self.absorb_padded(self.absorb_padded(Element::default(), associated), message);
        self.finish(self.absorb_lengths(state, associated.len(), message.len()))
    }

    /// Absorbs the end of a bare Poly1305 message: 1 to 15 bytes, closed by a 1 instead of `2^128`.
    #[cfg(feature = "hazmat")]
    pub fn absorb_short(&self, state: Element, tail: &[u8]) -> Element {
        let mut last = [0; 16];
        last[..tail.len()].copy_from_slice(tail);
        last[tail.len()] = 1;
        state.plus(Element::new(u128::from_le_bytes(last), 0)).times(self.r)
    }

    /// `r^exponent`, for a public exponent of at least 1.
    pub fn power(&self, exponent: u64) -> Element {
        (0..exponent.ilog2()).rev().fold(self.r, |result, bit| {
            let squared = result.times(result);
            if exponent >> bit & 1 == 1 { squared.times(self.r) } else { squared }
        })
    }

    pub fn finish(&self, state: Element) -> Block {
        state.reduced().wrapping_add(self.s).to_le_bytes()
    }
}

impl Drop for Poly1305Key {
    fn drop(&mut self) {
        wipe(core::slice::from_mut(&mut self.r));
        wipe(core::slice::from_mut(&mut self.s));
    }
}
