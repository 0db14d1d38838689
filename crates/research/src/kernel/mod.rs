//! The primitives, each behind a trait with one implementation per instruction set.
//!
//! As in `sivcrypt-core`, an instruction set is a zero-sized token that only its `detect` hands
//! out. The algorithms are safe code generic over the token, all `inline(always)` beneath one
//! `target_feature` entry per operation. Closures would not inherit those features, so the hot code
//! uses plain loops.

pub(crate) mod ice2;
mod macros;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod memory;
pub(crate) mod skinny;
