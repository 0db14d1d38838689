//! ChaCha20-Poly1305-PSIV. `format-spec/format-v1.md` gives the layout.

pub(crate) mod prefix;

use aead::consts::U32;
use aead::{Error, Key};
use zeroize::Zeroizing;

use super::{at_most, verify};
use crate::backend::Backend;
use crate::kernel::chacha::{self, ChaChaKernel, State, read_words, scalar};
use crate::kernel::dispatch;
use crate::kernel::poly1305::element::Element;
use crate::kernel::poly1305::key::Poly1305Key;
use crate::kernel::stitched::{Progress, StitchedKernel};
use crate::segment::{ChainCipher, MAX_SIV_LEN, Owner, Segment, Split, sealed::Sealed};

/// The four bytes that keep the three uses of the block function apart.
type Domain = [u8; 4];
const HASH_KEY: Domain = [0x03, 0x0c, 0x30, 0xc0];
const TAG: Domain = [0x05, 0x0a, 0x50, 0xa0];
const STREAM: Domain = [0x06, 0x09, 0x60, 0x90];

/// ChaCha20-Poly1305-PSIV: misuse-resistant, and fast in constant time without AES hardware.
///
/// It follows the PSIV paper, and has no standard. A message and its associated data may each hold
/// up to 2^36 bytes.
///
/// The tag commits to the key: by the paper's theorem 2, finding a ciphertext that opens under two
/// keys takes about 2^64 ChaCha20 blocks. It does not commit to the associated data. Whoever knows
/// the key can make one ciphertext open with two different values of that.
#[derive(Clone)]
pub struct ChaCha20Poly1305Psiv {
    key: Zeroizing<[u8; 32]>,
    hash: Poly1305Key,
    kernel: &'static dyn ChaChaKernel,
    stitched: Option<&'static dyn StitchedKernel>,
}

fn input(key: &[u8; 32], domain: Domain, nonce: &[u8; 12], tail: &[u8; 16]) -> Zeroizing<State> {
    let mut state = Zeroizing::new([0; 16]);
    for word in 0..3 {
        state[word] =
            u32::from_le_bytes([key[4 * word], key[4 * word + 1], key[4 * word + 2], domain[word]]);
    }
    state[3] = u32::from_le_bytes([key[3], key[7], key[11], domain[3]]);
    read_words(&mut state[4..9], &key[12..]);
    read_words(&mut state[9..12], nonce);
    read_words(&mut state[12..], tail);
    state
}

impl ChaCha20Poly1305Psiv {
    /// Like `new`, on the kernels of `backend`.
    pub fn with_backend(key: &Key<Self>, backend: Backend) -> Self {
        let hash_key = Zeroizing::new(scalar::block(&input(&key.0, HASH_KEY, &[0; 12], &[0; 16])));
        Self {
            key: Zeroizing::new(key.0),
            hash: Poly1305Key::new(&*hash_key, backend.features()),
            kernel: dispatch::chacha(backend.features()),
            stitched: dispatch::stitched(backend.features()),
        }
    }

    fn check_lengths(associated: usize, message: usize) -> Result<(), Error> {
        at_most(associated.max(message), MAX_SIV_LEN)
    }

    fn tag(&self, nonce: &[u8; 12], hash: [u8; 16]) -> [u8; 16] {
        let block = Zeroizing::new(scalar::block(&input(&self.key, TAG, nonce, &hash)));
        let mut tag = [0; 16];
        for (bytes, word) in tag.as_chunks_mut().0.iter_mut().zip(block.iter()) {
            *bytes = word.to_le_bytes();
        }
        tag
    }

    pub(crate) fn apply_keystream(&self, nonce: &[u8; 12], tag: &[u8; 16], data: &mut [u8]) {
        self.kernel.apply_keystream(&input(&self.key, STREAM, nonce, tag), data);
    }

    fn seal(&self, nonce: &[u8; 12], associated: &[u8], data: &mut [u8]) -> [u8; 16] {
        let tag = self.tag(nonce, self.hash.aead_hash(associated, data));
        self.apply_keystream(nonce, &tag, data);
        tag
    }

    fn unseal(
        &self,
        nonce: &[u8; 12],
        associated: &[u8],
        data: &mut [u8],
        tag: &[u8; 16],
    ) -> Result<(), Error> {
        let state = self.hash.absorb_padded(Element::default(), associated);
        self.unseal_after(nonce, state, associated.len(), data, tag)
    }

    /// Opens, given the hash's `state` after the associated data.
    fn unseal_after(
        &self,
        nonce: &[u8; 12],
        mut state: Element,
        associated_len: usize,
        data: &mut [u8],
        tag: &[u8; 16],
    ) -> Result<(), Error> {
        let stream = &mut *input(&self.key, STREAM, nonce, tag);
        let done = self.stitched.map_or_else(Progress::default, |kernel| {
            kernel.keystream_then_hash(stream, data, self.hash.multiplier(), &mut state)
        });
        self.resume_keystream(stream, done, data);
        state = self.hash.absorb_padded(state, &data[done.hashed..]);
        let hash = self.hash.finish(self.hash.absorb_lengths(state, associated_len, data.len()));
        verify(self.tag(nonce, hash), tag, data)
    }

    /// Masks what a stitched kernel has left.
    fn resume_keystream(&self, stream: &mut State, done: Progress, data: &mut [u8]) {
        chacha::advance(stream, done.masked / 64);
        self.kernel.apply_keystream(stream, &mut data[done.masked..]);
    }

    /// Ends a first pass, whose `state` covers the first `hashed` bytes.
    fn resume_hash(
        &self,
        segment: &mut Segment,
        nonce: &[u8; 12],
        state: Element,
        hashed: usize,
        plaintext: &[u8],
    ) {
        let weight = self.hash.power(segment.begin(Owner::Psiv, nonce, plaintext.len()));
        let state = self.hash.absorb_padded(state, &plaintext[hashed..]);
        segment.poly1305 =
            Split { partial: self.hash.absorb_lengths(state, 16, plaintext.len()), weight };
    }
}

impl_aead!(ChaCha20Poly1305Psiv, U32);

impl Sealed for ChaCha20Poly1305Psiv {}

impl ChainCipher for ChaCha20Poly1305Psiv {
    fn hash(&self, segment: &mut Segment, nonce: &[u8; 12], plaintext: &[u8]) {
        self.resume_hash(segment, nonce, Element::default(), 0, plaintext);
    }

    fn link(&self, segment: &mut Segment, previous_tag: &[u8; 16]) -> [u8; 16] {
        segment.link(Owner::Psiv, |segment| {
            let folded = Element::from_block(previous_tag).times(segment.poly1305.weight);
            self.tag(&segment.nonce, self.hash.finish(segment.poly1305.partial.plus(folded)))
        })
    }

    fn finish(&self, segment: &mut Segment, data: &mut [u8]) {
        let tag = segment.take_tag(Owner::Psiv, data.len());
        self.apply_keystream(&segment.nonce, &tag, data);
    }

    fn finish_and_hash(
        &self,
        linked: &mut Segment,
        data: &mut [u8],
        next: &mut Segment,
        nonce: &[u8; 12],
        plaintext: &[u8],
    ) {
        let tag = linked.take_tag(Owner::Psiv, data.len());
        let stream = &mut *input(&self.key, STREAM, &linked.nonce, &tag);
        let mut state = Element::default();
        let done = self.stitched.map_or_else(Progress::default, |kernel| {
            kernel.keystream_beside_hash(
                stream,
                data,
                self.hash.multiplier(),
                &mut state,
                plaintext,
            )
        });
        self.resume_keystream(stream, done, data);
        self.resume_hash(next, nonce, state, done.hashed, plaintext);
    }

    fn open(
        &self,
        nonce: &[u8; 12],
        previous_tag: &[u8; 16],
        data: &mut [u8],
        tag: &[u8; 16],
    ) -> Result<(), Error> {
        Self::check_lengths(16, data.len())?;
        self.unseal(nonce, previous_tag, data, tag)
    }
}
