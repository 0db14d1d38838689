//! SSSE3 and AVX2: Poly1305 in the gaps of ChaCha20.
//!
//! A round is four chains of dependent instructions, too few to keep a core busy. With AVX2 the
//! table hash fills the gaps, and scalar code in its place is a sixth slower. With SSSE3 there is
//! half as much to hash in the same time, and scalar code is the faster.

#[macro_use]
mod rounds;

pub(crate) mod avx2;
mod batches;
pub(crate) mod ssse3;
