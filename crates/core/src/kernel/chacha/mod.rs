//! ChaCha20 over any 16-word input, with one block in each lane of a vector.

/// Implements `ChaChaKernel` for a token.
#[cfg(target_arch = "x86_64")]
macro_rules! chacha_kernel {
    ($token:ty, $name:literal, $features:literal) => {
        impl ChaChaKernel for $token {
            fn name(&self) -> &'static str {
                $name
            }

            fn apply_keystream(&self, input: &super::State, data: &mut [u8]) {
                #[target_feature(enable = $features)]
                fn entry(isa: $token, input: &super::State, data: &mut [u8]) {
                    super::stream::apply_keystream(isa, input, data)
                }
                // SAFETY: the token exists only where these features were detected.
                unsafe { entry(*self, input, data) }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
pub(super) mod avx2;
#[cfg(target_arch = "x86_64")]
pub(super) mod avx512;
pub(super) mod rounds;
pub(crate) mod scalar;
#[cfg(target_arch = "x86_64")]
pub(super) mod shuffles;
#[cfg(target_arch = "x86_64")]
pub(super) mod ssse3;
#[cfg(target_arch = "x86_64")]
mod stream;

pub(crate) type State = [u32; 16];

pub(crate) trait ChaChaKernel: Send + Sync + core::panic::RefUnwindSafe {
    fn name(&self) -> &'static str;

    /// Words 12 and 13 are a 64-bit counter that wraps, as PSIV needs. RFC 8439 counts in word 12
    /// alone, and its length limit keeps that from carrying.
    fn apply_keystream(&self, input: &State, data: &mut [u8]);
}

pub(crate) fn counter(input: &State) -> u64 {
    u64::from(input[12]) | u64::from(input[13]) << 32
}

/// Moves the counter on by `blocks`.
pub(crate) fn advance(input: &mut State, blocks: usize) {
    let counter = counter(input).wrapping_add(blocks as u64);
    (input[12], input[13]) = (counter as u32, (counter >> 32) as u32);
}

/// Fills `words` from little-endian bytes.
pub(crate) fn read_words(words: &mut [u32], bytes: &[u8]) {
    for (word, bytes) in words.iter_mut().zip(bytes.as_chunks().0) {
        *word = u32::from_le_bytes(*bytes);
    }
}

/// Operations on vectors of 32-bit words.
pub(super) trait Words: Copy {
    type Vector: Copy;

    fn splat(self, word: u32) -> Self::Vector;
    /// 0, 1, 2 and so on.
    fn lane_numbers(self) -> Self::Vector;
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `bits` is 16, 12, 8 or 7, and constant after inlining.
    fn rotate_left(self, vector: Self::Vector, bits: u32) -> Self::Vector;
    /// 1 where adding a small number to `before` wrapped to `after`: the top bit went from 1 to 0.
    fn carries(self, before: Self::Vector, after: Self::Vector) -> Self::Vector;
}

#[cfg(target_arch = "x86_64")]
pub(super) trait Lanes: Words {
    const LANES: usize;

    /// XORs lane i of the sixteen words into block i of `data`.
    fn xor_blocks(self, words: &[Self::Vector; 16], data: &mut [u8]);
}
