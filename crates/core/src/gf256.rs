//! Arithmetic in GF(2^8), modulo x^8 + x^4 + x^3 + x^2 + 1, for erasure codes. Addition is XOR.
//!
//! Nothing here runs in constant time. It is for ciphertext, never for secrets.
//!
//! ```
//! use sivcrypt_core::{Backend, gf256::Multiplier};
//!
//! let mut sum = [0; 2];
//! Multiplier::new(Backend::detect()).multiply_add(&[2, 1], &[&[3, 128], &[1, 0]], &mut [&mut sum]);
//! assert_eq!(sum, [7, 0x1d]);
//! ```

use core::fmt;

use crate::backend::Backend;
use crate::kernel::dispatch;
use crate::kernel::gf256::Gf256Kernel;
pub use crate::kernel::gf256::field::{invert, multiply};

/// Multiplies byte strings by a matrix, on one kernel.
#[derive(Clone, Copy)]
pub struct Multiplier(&'static dyn Gf256Kernel);

impl Multiplier {
    /// The fastest kernel that `backend` allows.
    pub fn new(backend: Backend) -> Self {
        Self::available(backend).next().expect("the portable kernel runs anywhere")
    }

    /// Every kernel that `backend` allows, fastest first.
    pub fn available(backend: Backend) -> impl Iterator<Item = Self> {
        dispatch::gf256(backend.features()).map(Self)
    }

    /// The kernel's name.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// Adds `matrix[r * sources.len() + s]` times source `s` to sum `r`, byte by byte, for all
    /// `r` and `s`.
    ///
    /// # Panics
    ///
    /// If the strings differ in length, or the matrix has another size.
    pub fn multiply_add(self, matrix: &[u8], sources: &[&[u8]], sums: &mut [&mut [u8]]) {
        assert_eq!(matrix.len(), sources.len() * sums.len(), "the matrix has another size");
        let mut lengths = sources.iter().map(|s| s.len()).chain(sums.iter().map(|s| s.len()));
        let first = lengths.next();
        assert!(lengths.all(|len| Some(len) == first), "the strings differ in length");
        self.0.multiply_add(matrix, sources, sums);
    }
}

impl fmt::Debug for Multiplier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Multiplier").field(&self.name()).finish()
    }
}
