//! AES counter mode and POLYVAL, apart and stitched into one loop.
//!
//! Field elements and counters are `u128` in POLYVAL's order. [`Order::Big`] reverses each block on
//! its way in or out, which turns POLYVAL into GHASH (RFC 8452, appendix A) and the counter of
//! AES-GCM-SIV into that of GCM.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) mod hardware;
pub(super) mod portable;

use crate::wipe::wipe;

pub(crate) type Block = [u8; 16];

pub(crate) const TOP_BIT: u128 = 1 << 127;

/// The most blocks that any kernel hashes with one reduction.
const MAX_POWERS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Little,
    Big,
}

impl Order {
    pub fn read(self, block: Block) -> u128 {
        match self {
            Self::Little => u128::from_le_bytes(block),
            Self::Big => u128::from_be_bytes(block),
        }
    }

    pub fn write(self, value: u128) -> Block {
        match self {
            Self::Little => value.to_le_bytes(),
            Self::Big => value.to_be_bytes(),
        }
    }
}

/// An expanded key. The schedule starts with the key itself, which is all that the portable
/// kernel keeps.
///
/// Neither key type asks for alignment. That would pad the ciphers, and padding picks up whatever
/// was on the stack, keys included, and is not wiped.
#[derive(Clone, Default)]
#[repr(C)]
pub(crate) struct AesKey {
    round_keys: [Block; 15],
    rounds: usize,
}

impl AesKey {
    fn key_len(&self) -> usize {
        (self.rounds - 6) * 4
    }

    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    fn is_256(&self) -> bool {
        self.key_len() == 32
    }

    fn set_key_len(&mut self, len: usize) {
        assert!(matches!(len, 16 | 24 | 32), "AES keys have 16, 24 or 32 bytes");
        self.rounds = len / 4 + 6;
    }
}

impl Drop for AesKey {
    fn drop(&mut self) {
        wipe(&mut self.round_keys);
    }
}

/// The first `count` powers of a hash key.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct HashKey {
    /// `H^k` is at `MAX_POWERS - k`. Zeros follow, so that a vector load can start at any power.
    powers: [Block; MAX_POWERS + 3],
    count: usize,
}

impl HashKey {
    fn power(&self, exponent: usize) -> &Block {
        &self.powers[MAX_POWERS - exponent]
    }

    pub fn first_power(&self) -> u128 {
        u128::from_le_bytes(*self.power(1))
    }
}

impl Default for HashKey {
    fn default() -> Self {
        Self { powers: [[0; 16]; MAX_POWERS + 3], count: 0 }
    }
}

impl Drop for HashKey {
    fn drop(&mut self) {
        wipe(&mut self.powers);
    }
}

/// A key and a first counter block, whose low 32 bits count and wrap.
#[derive(Clone, Copy)]
pub(crate) struct Keystream<'a> {
    pub key: &'a AesKey,
    pub counter: u128,
}

impl<'a> Keystream<'a> {
    /// AES-GCM-SIV counts from the tag, with its top bit set.
    pub fn from_tag(key: &'a AesKey, tag: Block) -> Self {
        Self { key, counter: u128::from_le_bytes(tag) | TOP_BIT }
    }
}

/// A key and the hash of everything so far.
#[derive(Clone, Copy)]
pub(crate) struct Hasher<'a> {
    pub key: &'a HashKey,
    pub state: u128,
}

/// Keys work only with the kernel that made them. The hashing methods pad their input with zeros
/// to whole blocks, and return the new state.
pub(crate) trait AesKernel: Send + Sync + core::panic::RefUnwindSafe {
    fn name(&self) -> &'static str;

    fn expand_key(&self, key: &[u8], expanded: &mut AesKey);

    fn encrypt_block(&self, key: &AesKey, block: Block) -> Block;

    /// Sets up the powers of `h` that pay off for inputs of `len` bytes. Any length then works.
    fn expand_hash_key(&self, h: u128, len: usize, expanded: &mut HashKey);

    /// Derives and expands the two keys of one AES-GCM-SIV message (RFC 8452, section 4).
    fn derive_message_keys(
        &self,
        master: &AesKey,
        nonce: &[u8; 12],
        len: usize,
        cipher: &mut AesKey,
        hash: &mut HashKey,
    );

    /// POLYVAL's `dot`.
    fn multiply(&self, a: u128, b: u128) -> u128;

    /// `H^exponent` under `dot`, for a public exponent of at least 1.
    fn power(&self, key: &HashKey, exponent: u64) -> u128;

    fn hash(&self, order: Order, hasher: Hasher, data: &[u8]) -> u128;

    fn counter_mode(&self, order: Order, keystream: Keystream, data: &mut [u8]);

    /// The second pass of AES-GCM-SIV: encrypts `input` to get the tag, and counts from that.
    fn tag_then_counter_mode(&self, key: &AesKey, input: Block, data: &mut [u8]) -> Block;

    /// Runs AES-256 in counter mode over `data` while it hashes `other`, in little-endian order.
    fn counter_mode_beside_hash(
        &self,
        keystream: Keystream,
        data: &mut [u8],
        hasher: Hasher,
        other: &[u8],
    ) -> u128;

    /// Runs counter mode, and hashes its output.
    fn counter_mode_then_hash(
        &self,
        order: Order,
        keystream: Keystream,
        hasher: Hasher,
        data: &mut [u8],
    ) -> u128;

    /// Runs counter mode, and hashes its input, in big-endian order.
    fn hash_then_counter_mode(&self, keystream: Keystream, hasher: Hasher, data: &mut [u8])
    -> u128;
}

/// The POLYVAL key that computes GHASH under `h`: `mulX_POLYVAL(ByteReverse(h))`.
pub(crate) fn ghash_key(h: Block) -> u128 {
    polyval::hazmat::FieldElement::from(h).reverse().mulx().into()
}

pub(crate) fn advance(counter: u128, blocks: usize) -> u128 {
    let low = (counter as u32).wrapping_add(blocks as u32);
    (counter & !u128::from(u32::MAX)) | u128::from(low)
}
