//! Poly1305 (RFC 8439, section 2.5): for each block, `h = (h + block + 2^128) r` modulo `2^130 - 5`.

#[cfg(target_arch = "x86_64")]
mod avx2;
pub(crate) mod element;
#[cfg(target_arch = "x86_64")]
mod ifma;
pub(crate) mod key;
#[cfg(target_arch = "x86_64")]
mod limbs;
#[cfg(any(target_arch = "aarch64", all(target_arch = "arm", target_os = "linux")))]
mod neon;
mod scalar32;
pub(super) mod scalar64;
#[cfg(target_arch = "x86_64")]
mod ssse3;
#[cfg(target_arch = "x86_64")]
pub(super) mod table;
#[cfg(target_arch = "x86_64")]
mod vector;

type Block = [u8; 16];
