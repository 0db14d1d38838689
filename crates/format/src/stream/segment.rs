//! The one place that seals or opens a segment.

use sivcrypt_core::chain::{ChainCipher, Segment};
use sivcrypt_core::{Aes256GcmSiv, Backend, ChaCha20Poly1305Psiv};

use crate::base::error::Error;
use crate::base::secret::Secret;
use crate::base::threads::wipe_stack;
use crate::keys::file_key::FileKey;
use crate::keys::signature::Transcript;
use crate::wire::layout::{Layout, SEALED_SIZE, Tag, plaintext_of};
use crate::wire::suite::Suite;

fn nonce(index: u64) -> [u8; 12] {
    let mut nonce = [0; 12];
    nonce[..8].copy_from_slice(&index.to_le_bytes());
    nonce
}

/// A segment's index and bytes, with what the cipher keeps between its passes.
pub(crate) type InProgress<'a> = ((u64, &'a mut [u8]), &'a mut Segment);

/// A suite under one key.
pub(crate) struct SegmentCipher(Box<dyn ChainCipher>);

/// The work on a file is done, so what the kernels spilled can go too.
impl Drop for SegmentCipher {
    fn drop(&mut self) {
        wipe_stack();
    }
}

impl SegmentCipher {
    pub fn new(suite: Suite, key: &Secret, backend: Backend) -> Self {
        let key = key.expose().into();
        Self(match suite {
            Suite::Aes256GcmSiv => Box::new(Aes256GcmSiv::with_backend(key, backend)),
            Suite::ChaCha20Poly1305Psiv => {
                Box::new(ChaCha20Poly1305Psiv::with_backend(key, backend))
            }
        })
    }

    /// The tag that sealing would give, at the cost of the first pass alone.
    pub fn tag(&self, index: u64, previous: &Tag, plaintext: &[u8]) -> Tag {
        let mut segment = Segment::default();
        self.0.hash(&mut segment, &nonce(index), plaintext);
        self.link(&mut segment, previous)
    }

    /// Encrypts in place.
    pub fn seal(&self, index: u64, previous: &Tag, data: &mut [u8]) -> Tag {
        let mut segment = Segment::default();
        self.0.hash(&mut segment, &nonce(index), data);
        let tag = self.link(&mut segment, previous);
        self.0.finish(&mut segment, data);
        tag
    }

    /// Encrypts linked segments in the same loops that hash fresh ones. Either may run out first.
    pub fn finish_and_hash<'a, 'b>(
        &self,
        mut linked: impl Iterator<Item = InProgress<'a>>,
        mut fresh: impl Iterator<Item = InProgress<'b>>,
    ) {
        loop {
            match (linked.next(), fresh.next()) {
                (Some(((_, data), segment)), Some(((index, plaintext), next))) => {
                    self.0.finish_and_hash(segment, data, next, &nonce(index), plaintext)
                }
                (Some(((_, data), segment)), None) => self.0.finish(segment, data),
                (None, Some(((index, plaintext), next))) => {
                    self.0.hash(next, &nonce(index), plaintext)
                }
                (None, None) => return,
            }
        }
    }

    /// The serial step between the two passes.
    pub fn link(&self, segment: &mut Segment, previous: &Tag) -> Tag {
        self.0.link(segment, previous)
    }

    /// Decrypts ciphertext and tag in place, and leaves the tag. A failure leaves zeros before it.
    #[must_use]
    pub fn opens(&self, index: u64, previous: &Tag, sealed: &mut [u8]) -> bool {
        sealed
            .split_last_chunk_mut()
            .is_some_and(|(data, tag)| self.0.open(&nonce(index), previous, data, tag).is_ok())
    }
}

/// The segments of one file.
pub(crate) struct Payload {
    pub cipher: SegmentCipher,
    pub layout: Layout,
    /// An empty one, if the file is signed.
    pub transcript: Option<Transcript>,
}

impl Payload {
    pub fn new(key: &FileKey, header_size: u64, backend: Backend) -> Self {
        let cipher = SegmentCipher::new(key.binding.params.suite, &key.payload_key(), backend);
        Self {
            cipher,
            layout: Layout::after_header(header_size, key.binding.params),
            transcript: key.transcript(),
        }
    }

    /// Opens a segment as [`SegmentCipher::opens`] does, and moves `tag` on from the one before to
    /// its own, even if it fails.
    pub fn open(&self, index: u64, tag: &mut Tag, sealed: &mut [u8]) -> Result<(), Error> {
        let previous = std::mem::replace(tag, *sealed.last_chunk().ok_or(Error::Truncated)?);
        let plaintext = plaintext_of(index, sealed.len());
        match self.cipher.opens(index, &previous, sealed) {
            true => Ok(()),
            false if sealed.len() < SEALED_SIZE => Err(Error::BadEnd { plaintext }),
            false => Err(Error::DamagedSegment {
                plaintext,
                stored: self.layout.offset(index)..self.layout.offset(index + 1),
            }),
        }
    }
}
