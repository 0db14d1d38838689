//! What a cipher keeps of a segment between its steps, and the trait for those steps.

use core::fmt;

use aead::Error;

use crate::kernel::aes::{AesKey, Block, HashKey, Hasher, Keystream};
use crate::kernel::poly1305::element::Element;
use crate::wipe::wipe;

/// RFC 8452's limit on a message and on its associated data. PSIV shares it.
pub(crate) const MAX_SIV_LEN: u64 = 1 << 36;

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
/// If the steps come out of order, a segment's length changes, or it exceeds 2^36 bytes; and if a
/// segment goes on to a cipher of another type or on another AES kernel.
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
    owner: Owner,
    stage: Stage,
    len: usize,
    pub(crate) nonce: [u8; 12],
    pub(crate) keys: MessageKeys,
    pub(crate) polyval: Split<u128>,
    pub(crate) poly1305: Split<Element>,
}

/// The keys that a nonce derives in AES-GCM-SIV.
#[derive(Default)]
#[repr(C, align(64))]
pub(crate) struct MessageKeys {
    pub hash: HashKey,
    /// Keeps every round key within one cache line.
    _alignment: [u128; 0],
    pub cipher: AesKey,
}

impl MessageKeys {
    pub fn hasher(&self, state: u128) -> Hasher<'_> {
        Hasher { key: &self.hash, state }
    }

    pub fn keystream(&self, tag: Block) -> Keystream<'_> {
        Keystream::from_tag(&self.cipher, tag)
    }
}

/// Who filled a segment. To anyone else its keys and sums would read as zeros, or in part as zeros.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Owner {
    #[default]
    Nobody,
    /// Kernels lay out their keys differently.
    GcmSiv {
        kernel: &'static str,
    },
    Psiv,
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
    pub(crate) fn begin(&mut self, owner: Owner, nonce: &[u8; 12], len: usize) -> u64 {
        assert!(len as u64 <= MAX_SIV_LEN, "a segment holds at most 2^36 bytes");
        (self.owner, self.stage, self.len, self.nonce) = (owner, Stage::Hashed, len, *nonce);
        len.div_ceil(16) as u64 + 2
    }

    /// Calls `tag` only on a segment that `owner` has hashed.
    pub(crate) fn link(&mut self, owner: Owner, tag: impl FnOnce(&Self) -> Block) -> Block {
        assert!(matches!(self.stage, Stage::Hashed), "a segment is linked once, after hashing");
        self.check(owner);
        let tag = tag(self);
        self.stage = Stage::Linked(tag);
        tag
    }

    /// Gives the tag out once, so that a keystream cannot serve twice.
    pub(crate) fn take_tag(&mut self, owner: Owner, len: usize) -> [u8; 16] {
        assert_eq!(len, self.len, "a segment keeps its length");
        let Stage::Linked(tag) = core::mem::take(&mut self.stage) else {
            panic!("a segment is finished once, after linking");
        };
        self.check(owner);
        tag
    }

    fn check(&self, owner: Owner) {
        assert!(self.owner == owner, "a segment stays with the cipher that hashed it");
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
