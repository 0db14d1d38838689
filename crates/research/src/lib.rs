//! **This crate is for study.** It implements authenticated ciphers from research papers, so that
//! they can be read, tested and timed. None has a standard, the code has had no outside audit, and
//! it claims no interoperability: where a paper is silent, the choices below are our own. To
//! protect data, use [`sivcrypt_core`].
//!
//! | Type | Key, in order | Nonce | Tag | Longest message or associated data |
//! |---|---|--:|--:|--:|
//! | [`GcmSiv3Key`] | hash 16, tag 16, counter mode 16 | 16 | 16 | 2^36 - 16 |
//! | [`GcmSiv2Key`] | hash 16, cipher 16 | 15 | 16 | 2^36 - 16 |
//! | [`GcmSiv1Key`] | 16 | 15 | 16 | 2^36 - 16 |
//! | [`Llsiv`], [`Sct2k`] | cipher 16, hash 24 | 16 | 16 | 2^59 |
//! | [`Pllsiv`] | cipher 16, hash 16 | 16 | 16 | 2^20 |
//! | [`LlsivPolyvalIce2`] | cipher 16, hash 16 | 16 | 16 | 2^38 - 1 |
//! | [`Lldfv`], [`LldfvDirect`], [`Dfv3`] | pNAE 16, cipher 16, hash 24 | 0 | 32 | 2^59 |
//!
//! Sizes are in bytes, and the parts of a key must be independent. [`Skinny`] and [`XorHash`] are
//! the building blocks.
//!
//! The ciphers implement the [`aead`] traits, and a repeated nonce shows only whether two messages
//! were equal. A failed open fills the output with zeros, and keys are wiped on drop. The only
//! branch on a secret is on whether a tag was right, and no address depends on one.
//!
//! ```
//! use sivcrypt_research::{AeadInOut, KeyInit, Llsiv};
//!
//! let cipher = Llsiv::new(&core::array::from_fn(|i| i as u8).into());
//! let nonce = [1; 16].into();
//! let mut message = *b"attack at dawn";
//! let tag = cipher.encrypt_inout_detached(&nonce, b"label", message.as_mut_slice().into())?;
//! cipher.decrypt_inout_detached(&nonce, b"label", message.as_mut_slice().into(), &tag)?;
//! assert_eq!(&message, b"attack at dawn");
//! # Ok::<(), sivcrypt_research::Error>(())
//! ```
//!
//! # Layers
//!
//! A module imports only from the layers before its own.
//!
//! 1. `block`, `limit`: operations on blocks, and the check of lengths.
//! 2. `kernel`: SKINNY and ICE2 for each instruction set, and all the `unsafe` code.
//! 3. `skinny`: the block cipher.
//! 4. `tweakable`: SKINNY under a key, with our layout of the tweakey.
//! 5. `xor_hash`: the universal hash.
//! 6. `mode`: the authenticated ciphers.
//!
#![doc = include_str!("readings.md")]
#![no_std]

mod block;
#[allow(unsafe_code)]
mod kernel;
mod limit;
mod mode;
mod skinny;
mod tweakable;
mod xor_hash;

pub use aead::{self, AeadCore, AeadInOut, Error, Key, KeyInit, KeySizeUser};
pub use mode::dfv::{Dfv3, Lldfv, LldfvDirect};
pub use mode::gcm_siv::{GcmSiv1Key, GcmSiv2Key, GcmSiv3Key};
pub use mode::llsiv::{Llsiv, Pllsiv};
pub use mode::llsiv_ice2::LlsivPolyvalIce2;
pub use mode::sct::Sct2k;
pub use sivcrypt_core::Backend;
pub use skinny::{Rounds, Skinny};
pub use xor_hash::XorHash;
