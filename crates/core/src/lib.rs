//! Authenticated ciphers on SIMD kernels that are chosen at run time. No allocator, I/O or threads.
//!
//! | Type | If a nonce repeats |
//! |---|---|
//! | [`Aes128GcmSiv`], [`Aes256GcmSiv`] (RFC 8452) | only equal messages show |
//! | [`ChaCha20Poly1305Psiv`] | only equal messages show |
//! | [`Aes128Gcm`], [`Aes192Gcm`], [`Aes256Gcm`], [`Gmac`] (SP 800-38D) | secrecy and authenticity are lost |
//! | [`ChaCha20Poly1305`] (RFC 8439) | secrecy and authenticity are lost |
//!
//! The ciphers implement the [`aead`] traits. A failed open fills the output with zeros, and keys
//! are wiped on drop. The code has had no outside audit.
//!
//! ```
//! use sivcrypt_core::{AeadInOut, Aes256GcmSiv, KeyInit, Nonce};
//!
//! let cipher = Aes256GcmSiv::new(&[7; 32].into());
//! let nonce = Nonce::from([1; 12]);
//! let mut message = *b"attack at dawn";
//! let tag = cipher.encrypt_inout_detached(&nonce, b"label", message.as_mut_slice().into())?;
//! cipher.decrypt_inout_detached(&nonce, b"label", message.as_mut_slice().into(), &tag)?;
//! assert_eq!(&message, b"attack at dawn");
//! # Ok::<(), sivcrypt_core::Error>(())
//! ```
//!
//! # Layers
//!
//! A module imports only those named before it.
//!
//! 1. `cpu`, `wipe`: what the CPU can do, and the zeroing of secrets.
//! 2. `kernel`: the primitives on each instruction set, with their unsafe code.
//! 3. `backend`: the names under which a caller chooses kernels.
//! 4. `segment`: what a cipher keeps of a segment between its passes.
//! 5. `mode`: the ciphers.
//! 6. `chain`, `gf256`, `hazmat`: the public faces of segments and of kernels.
#![no_std]
#![cfg_attr(mips_assembly, feature(asm_experimental_arch))]

mod backend;
pub mod chain;
mod cpu;
pub mod gf256;
#[cfg(feature = "hazmat")]
pub mod hazmat;
#[allow(unsafe_code)]
mod kernel;
mod mode;
mod segment;
mod wipe;

pub use aead::{self, AeadCore, AeadInOut, Error, Key, KeyInit, KeySizeUser};
pub use backend::{Backend, Simd};
pub use mode::chacha20_poly1305::ChaCha20Poly1305;
pub use mode::gcm::{Aes128Gcm, Aes192Gcm, Aes256Gcm, AesGcm, GcmKeySize, GcmTagSize};
pub use mode::gcm_siv::{Aes128GcmSiv, Aes256GcmSiv};
pub use mode::gmac::{BlockChange, Gmac};
pub use mode::psiv::ChaCha20Poly1305Psiv;
pub use mode::psiv::prefix::PsivWithPrefix;
pub use mode::{Nonce, Tag};
