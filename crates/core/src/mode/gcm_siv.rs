//! AES-GCM-SIV (RFC 8452).

use aead::consts::{U16, U32};
use aead::{Error, Key};

use super::{at_most, verify};
use crate::backend::Backend;
use crate::kernel::aes::{AesKernel, AesKey, Block, Order, TOP_BIT};
use crate::kernel::dispatch;
use crate::segment::{ChainCipher, MAX_SIV_LEN, MessageKeys, Owner, Segment, sealed::Sealed};

fn tag_input(nonce: &[u8; 12], hash: u128) -> Block {
    let mut padded = [0; 16];
    padded[..12].copy_from_slice(nonce);
    ((hash ^ u128::from_le_bytes(padded)) & !TOP_BIT).to_le_bytes()
}

/// The mode, for either key size.
#[derive(Clone)]
struct GcmSiv {
    kernel: &'static dyn AesKernel,
    master: AesKey,
}

impl GcmSiv {
    fn new(key: &[u8], backend: Backend) -> Self {
        let mut mode =
            Self { kernel: dispatch::aes(backend.features()), master: AesKey::default() };
        mode.kernel.expand_key(key, &mut mode.master);
        mode
    }

    fn derive(&self, keys: &mut MessageKeys, nonce: &[u8; 12], len: usize) {
        self.kernel.derive_message_keys(&self.master, nonce, len, &mut keys.cipher, &mut keys.hash);
    }

    fn absorb(&self, keys: &MessageKeys, state: u128, data: &[u8]) -> u128 {
        if data.is_empty() {
            state
        } else {
            self.kernel.hash(Order::Little, keys.hasher(state), data)
        }
    }

    fn absorb_lengths(
        &self,
        keys: &MessageKeys,
        state: u128,
        associated: usize,
        message: usize,
    ) -> u128 {
        let lengths = (associated as u128 * 8) | (message as u128 * 8) << 64;
        self.kernel.multiply(state ^ lengths, keys.hash.first_power())
    }

    fn tag(&self, keys: &MessageKeys, nonce: &[u8; 12], hash: u128) -> Block {
        self.kernel.encrypt_block(&keys.cipher, tag_input(nonce, hash))
    }

    fn seal(&self, nonce: &[u8; 12], associated: &[u8], data: &mut [u8]) -> Block {
        let mut keys = MessageKeys::default();
        self.derive(&mut keys, nonce, data.len().max(associated.len()));
        let state = self.absorb(&keys, self.absorb(&keys, 0, associated), data);
        let hash = self.absorb_lengths(&keys, state, associated.len(), data.len());
        self.kernel.tag_then_counter_mode(&keys.cipher, tag_input(nonce, hash), data)
    }

    fn unseal(
        &self,
        nonce: &[u8; 12],
        associated: &[u8],
        data: &mut [u8],
        tag: &Block,
    ) -> Result<(), Error> {
        let mut keys = MessageKeys::default();
        self.derive(&mut keys, nonce, data.len().max(associated.len()));
        let hasher = keys.hasher(self.absorb(&keys, 0, associated));
        let state =
            self.kernel.counter_mode_then_hash(Order::Little, keys.keystream(*tag), hasher, data);
        let expected =
            self.tag(&keys, nonce, self.absorb_lengths(&keys, state, associated.len(), data.len()));
        verify(expected, tag, data)
    }

    fn owner(&self) -> Owner {
        Owner::GcmSiv { kernel: self.kernel.name() }
    }

    /// Comes before the bulk loop, in whose shadow the CPU can run the chain of squarings.
    fn begin(&self, segment: &mut Segment, nonce: &[u8; 12], len: usize) {
        let exponent = segment.begin(self.owner(), nonce, len);
        self.derive(&mut segment.keys, nonce, len);
        segment.polyval.weight = self.kernel.power(&segment.keys.hash, exponent);
    }
}

macro_rules! gcm_siv {
    ($(#[$doc:meta])* $name:ident, $key_size:ty) => {
        $(#[$doc])*
        ///
        /// A message and its associated data may each hold up to 2^36 bytes.
        #[derive(Clone)]
        pub struct $name(GcmSiv);

        impl $name {
            /// Like `new`, on the kernels of `backend`.
            pub fn with_backend(key: &Key<Self>, backend: Backend) -> Self {
                Self(GcmSiv::new(key, backend))
            }

            fn check_lengths(associated: usize, message: usize) -> Result<(), Error> {
                at_most(associated.max(message), MAX_SIV_LEN)
            }

            fn seal(&self, nonce: &[u8; 12], associated: &[u8], data: &mut [u8]) -> Block {
                self.0.seal(nonce, associated, data)
            }

            fn unseal(&self, nonce: &[u8; 12], associated: &[u8], data: &mut [u8], tag: &Block) -> Result<(), Error> {
                self.0.unseal(nonce, associated, data, tag)
            }
        }

        impl_aead!($name, $key_size);
    };
}

gcm_siv! {
    /// AES-128-GCM-SIV (RFC 8452).
    Aes128GcmSiv, U16
}

gcm_siv! {
    /// AES-256-GCM-SIV (RFC 8452).
    Aes256GcmSiv, U32
}

impl Sealed for Aes256GcmSiv {}

impl ChainCipher for Aes256GcmSiv {
    fn hash(&self, segment: &mut Segment, nonce: &[u8; 12], plaintext: &[u8]) {
        self.0.begin(segment, nonce, plaintext.len());
        let state = self.0.absorb(&segment.keys, 0, plaintext);
        segment.polyval.partial = self.0.absorb_lengths(&segment.keys, state, 16, plaintext.len());
    }

    fn link(&self, segment: &mut Segment, previous_tag: &Block) -> Block {
        segment.link(self.0.owner(), |segment| {
            let folded =
                self.0.kernel.multiply(u128::from_le_bytes(*previous_tag), segment.polyval.weight);
            self.0.tag(&segment.keys, &segment.nonce, segment.polyval.partial ^ folded)
        })
    }

    fn finish(&self, segment: &mut Segment, data: &mut [u8]) {
        let tag = segment.take_tag(self.0.owner(), data.len());
        self.0.kernel.counter_mode(Order::Little, segment.keys.keystream(tag), data);
    }

    fn finish_and_hash(
        &self,
        linked: &mut Segment,
        data: &mut [u8],
        next: &mut Segment,
        nonce: &[u8; 12],
        plaintext: &[u8],
    ) {
        let tag = linked.take_tag(self.0.owner(), data.len());
        self.0.begin(next, nonce, plaintext.len());
        let state = self.0.kernel.counter_mode_beside_hash(
            linked.keys.keystream(tag),
            data,
            next.keys.hasher(0),
            plaintext,
        );
        next.polyval.partial = self.0.absorb_lengths(&next.keys, state, 16, plaintext.len());
    }

    fn open(
        &self,
        nonce: &[u8; 12],
        previous_tag: &Block,
        data: &mut [u8],
        tag: &Block,
    ) -> Result<(), Error> {
        Self::check_lengths(16, data.len())?;
        self.unseal(nonce, previous_tag, data, tag)
    }
}
