//! What the test suites share: known answers, inputs, and slow references.

pub mod reference;
pub mod sandbox;
pub mod vectors;

pub use fastrand::Rng;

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
