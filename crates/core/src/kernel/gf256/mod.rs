//! Sums of products in GF(2^8), for repair data. It sees only ciphertext, so it may use tables.

/// Implements `Gf256Kernel` for a token, on `$width` vectors at a time.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! gf256_kernel {
    ($token:ty, $name:literal, $features:literal, $width:literal) => {
        impl Gf256Kernel for $token {
            fn name(&self) -> &'static str {
                $name
            }

            fn multiply_add(&self, matrix: &[u8], sources: &[&[u8]], sums: &mut [&mut [u8]]) {
                #[target_feature(enable = $features)]
                fn entry(isa: $token, matrix: &[u8], sources: &[&[u8]], sums: &mut [&mut [u8]]) {
                    super::matrix::multiply_add::<_, $width>(isa, matrix, sources, sums)
                }
                // SAFETY: the token exists only where these features were detected.
                unsafe { entry(*self, matrix, sources, sums) }
            }
        }
    };
}

pub(crate) mod field;
mod matrix;
#[cfg(target_arch = "aarch64")]
pub(super) mod neon;
pub(super) mod portable;
#[cfg(target_arch = "x86_64")]
pub(super) mod x86;

pub(crate) trait Gf256Kernel: Send + Sync + core::panic::RefUnwindSafe {
    fn name(&self) -> &'static str;

    /// `matrix` has a row for each sum and a column for each source. All strings have one length.
    fn multiply_add(&self, matrix: &[u8], sources: &[&[u8]], sums: &mut [&mut [u8]]);
}

/// Operations on vectors of field elements.
trait Elements: Copy {
    type Vector: Copy;
    /// A vector in the form in which it is multiplied.
    type Operand: Copy;
    /// An element in the form in which it multiplies.
    type Factor: Copy;
    const BYTES: usize;

    fn load(self, bytes: &[u8]) -> Self::Vector;
    fn store(self, vector: Self::Vector, bytes: &mut [u8]);
    fn operand(self, vector: Self::Vector) -> Self::Operand;
    fn factor(self, element: u8) -> Self::Factor;
    fn multiply_add(self, sum: Self::Vector, x: Self::Operand, by: &Self::Factor) -> Self::Vector;
}
