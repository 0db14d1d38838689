//! Sealing a chain of messages, each with the tag before it as associated data, on many cores.
//!
//! A polynomial hash is linear. For a message of n blocks, a block A of associated data and the
//! block of lengths, the result is `hash(message, lengths) + A H^(n+2)`. So any core can
//! [`hash`](ChainCipher::hash) a segment without knowing A, and only [`link`](ChainCipher::link),
//! one multiplication and one cipher call, is serial. Each segment comes out as an ordinary
//! message of its cipher.
//!
//! ```
//! use sivcrypt_core::chain::{ChainCipher, Segment};
//! use sivcrypt_core::{Aes256GcmSiv, KeyInit};
//!
//! let cipher = Aes256GcmSiv::new(&[7; 32].into());
//! let (mut first, mut second) = (*b"first", *b"second");
//! let (mut a, mut b) = (Segment::default(), Segment::default());
//!
//! cipher.hash(&mut a, &[0; 12], &first);
//! let first_tag = cipher.link(&mut a, &[0; 16]);
//! cipher.finish_and_hash(&mut a, &mut first, &mut b, &[1; 12], &second);
//! let second_tag = cipher.link(&mut b, &first_tag);
//! cipher.finish(&mut b, &mut second);
//!
//! cipher.open(&[1; 12], &first_tag, &mut second, &second_tag)?;
//! assert_eq!(&second, b"second");
//! # Ok::<(), sivcrypt_core::Error>(())
//! ```

pub use crate::segment::{ChainCipher, Segment};
