//! What the test suites share: known answers, inputs, and slow references.

#[allow(unsafe_code)]
pub mod isa_l;
pub mod kit;
pub mod reference;
pub mod sandbox;
pub mod vectors;

pub use fastrand::Rng;
pub use sivcrypt_test_macros::{needs_programs, needs_ptrace, needs_root, needs_vectors};

/// Whether `make cross` runs this under an emulator, which is up to a hundred times slower.
pub fn is_emulated() -> bool {
    std::env::var_os("SIVCRYPT_TEST_EMULATED").is_some()
}

/// Every length up to `most`. Under emulation, whose kernels have short strides, only every
/// thirteenth one past the first 520.
pub fn lengths_to(most: usize) -> impl Iterator<Item = usize> {
    let step = if is_emulated() { 13 } else { 1 };
    (0..=most).filter(move |len| *len <= 520 || len % step == 0)
}

/// Bytes with a prime period, so that swapped or repeated blocks show.
pub fn pattern(len: usize) -> Vec<u8> {
    (0..len).map(|index| (index % 251) as u8).collect()
}

/// `len` bytes from a seeded generator.
pub fn random_bytes(rng: &mut Rng, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    rng.fill(&mut bytes);
    bytes
}

/// An array from a seeded generator.
pub fn random_array<const N: usize>(rng: &mut Rng) -> [u8; N] {
    let mut bytes = [0; N];
    rng.fill(&mut bytes);
    bytes
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct LibraryPage;
