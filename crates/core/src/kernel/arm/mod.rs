//! ChaCha20 on NEON, alone or with scalar Poly1305 woven in, for aarch64 and ARMv7.
//!
//! Small cores issue in order, so the two overlap only if their instructions alternate, which no
//! compiler promises. The loops are therefore assembly, and `weave.s` does the alternating. On
//! ARMv7, stable Rust has no other way to NEON. After a change, run `make bench-arm`.
//!
//! The `.s` files are templates: `{name}` is a constant from Rust, and `{{ }}` a list of registers.

pub(super) mod neon;
mod strides;
