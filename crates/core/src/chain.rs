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

use core::fmt;

use crate::Error;
use crate::kernel::poly1305::Element;
use crate::mode::MAX_SIV_LEN;
use crate::mode::gcm_siv::MessageKeys;
use crate::wipe::wipe;

pub(crate) mod sealed {
    pub trait Sealed {}
}

/// A misuse-resistant cipher whose two passes can run apart.
///
/// A segment goes through `hash`, `link` and `finish`, in that order and with one cipher. Its
/// bytes must not change in between.
///
/// # Panics
///
/// If the steps come out of order, a segment's length changes, or it exceeds 2^36 bytes.
pub trait ChainCipher: sealed::Sealed + Send + Sync {
    /// The first pass. It overwrites whatever `segment` held.
    fn hash(&self, segment: &mut Segment, nonce: &[u8; 12], plaintext: &[u8]);

    /// Folds in the tag before, and returns this segment's.
    fn link(&self, segment: &mut Segment, previous_tag: &[u8; 16]) -> [u8; 16];

    /// The second pass: encrypts in place.
    fn finish(&self, segment: &mut Segment, data: &mut [u8]);

    /// The second pass of one segment and the first of another, in one loop where that is faster.
    fn finish_and_hash(
        &self,
        linked: &mut Segment,
        data: &mut [u8],
        next: &mut Segment,
        nonce: &[u8; 12],
        plaintext: &[u8],
    ) {
        self.finish(linked, data);
        self.hash(next, nonce, plaintext);
    }

    /// Decrypts and verifies one segment in place. On failure it holds zeros.
    fn open(
        &self,
        nonce: &[u8; 12],
        previous_tag: &[u8; 16],
        data: &mut [u8],
        tag: &[u8; 16],
    ) -> Result<(), Error>;
}

/// What a cipher remembers of a segment between its steps. It can be reused, and is wiped on drop.
#[derive(Default)]
pub struct Segment {
    stage: Stage,
    len: usize,
    pub(crate) nonce: [u8; 12],
    pub(crate) keys: MessageKeys,
    pub(crate) polyval: Split<u128>,
    pub(crate) poly1305: Split<Element>,
}

/// A hash that lacks its first block A: the whole is `partial + A weight`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Split<T> {
    pub partial: T,
    pub weight: T,
}

#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Empty,
    Hashed,
    Linked([u8; 16]),
}

impl Segment {
    /// Returns the exponent of the weight.
    pub(crate) fn begin(&mut self, nonce: &[u8; 12], len: usize) -> u64 {
        assert!(len as u64 <= MAX_SIV_LEN, "a segment holds at most 2^36 bytes");
        (self.stage, self.len, self.nonce) = (Stage::Hashed, len, *nonce);
        len.div_ceil(16) as u64 + 2
    }

    pub(crate) fn set_tag(&mut self, tag: [u8; 16]) -> [u8; 16] {
        assert!(matches!(self.stage, Stage::Hashed), "a segment is linked once, after hashing");
        self.stage = Stage::Linked(tag);
        tag
    }

    /// Gives the tag out once, so that a keystream cannot serve twice.
    pub(crate) fn take_tag(&mut self, len: usize) -> [u8; 16] {
        assert_eq!(len, self.len, "a segment keeps its length");
        match core::mem::take(&mut self.stage) {
            Stage::Linked(tag) => tag,
            _ => panic!("a segment is finished once, after linking"),
        }
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        wipe(core::slice::from_mut(&mut self.polyval));
        wipe(core::slice::from_mut(&mut self.poly1305));
    }
}

impl fmt::Debug for Segment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Segment").finish_non_exhaustive()
    }
}
