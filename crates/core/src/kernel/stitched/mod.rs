//! ChaCha20 and Poly1305 in one loop, for CPUs on which they keep different units busy.

#[cfg(target_arch = "x86_64")]
pub(super) mod x86;

use super::chacha::State;
use super::poly1305::element::Element;

/// How many leading bytes a kernel dealt with. The separate kernels do the rest.
#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    /// A multiple of 64.
    pub masked: usize,
    /// A multiple of 16.
    pub hashed: usize,
}

/// Inputs have any length, and a kernel stops where it likes. `input` counts as in
/// [`ChaChaKernel`](super::chacha::ChaChaKernel), `r` is the clamped multiplier, and `state` is the
/// hash so far.
pub(crate) trait StitchedKernel: Send + Sync + core::panic::RefUnwindSafe {
    /// XORs the keystream into `data` while it hashes `other`.
    fn keystream_beside_hash(
        &self,
        input: &State,
        data: &mut [u8],
        r: &Element,
        state: &mut Element,
        other: &[u8],
    ) -> Progress;

    /// XORs the keystream into `data`, and hashes the result, so no more than it has masked.
    fn keystream_then_hash(
        &self,
        input: &State,
        data: &mut [u8],
        r: &Element,
        state: &mut Element,
    ) -> Progress;
}
