//! The chain of segments.

use sivcrypt_core::chain::{ChainCipher, Segment};
use sivcrypt_core::{Aes256GcmSiv, Backend, ChaCha20Poly1305Psiv};

use crate::header::Binding;
use crate::secret::Secret;
use crate::{Error, Suite};

/// The plaintext bytes in every segment but the last, which is shorter.
pub const SEGMENT_SIZE: usize = 65536;
pub(crate) const TAG_SIZE: usize = 16;
pub(crate) const SEALED_SIZE: usize = SEGMENT_SIZE + TAG_SIZE;

pub(crate) type Tag = [u8; TAG_SIZE];

/// What stands before segment 0.
pub(crate) const NO_TAG: Tag = [0; TAG_SIZE];

pub(crate) fn nonce(index: u64) -> [u8; 12] {
    let mut nonce = [0; 12];
    nonce[..8].copy_from_slice(&index.to_le_bytes());
    nonce
}

/// Where segment `index` starts in the plaintext.
pub(crate) fn plaintext_offset(index: u64) -> u64 {
    index * SEGMENT_SIZE as u64
}

/// The index of the last segment of a payload of `size` bytes, and that segment's stored length.
pub(crate) fn last_segment(size: u64) -> (u64, usize) {
    (size / SEALED_SIZE as u64, (size % SEALED_SIZE as u64) as usize)
}

/// The length that a payload of `size` bytes claims.
pub(crate) fn plaintext_len(size: u64) -> Result<u64, Error> {
    let (index, stored) = last_segment(size);
    Ok(plaintext_offset(index) + stored.checked_sub(TAG_SIZE).ok_or(Error::Truncated)? as u64)
}

/// The cipher of one file's payload.
pub(crate) struct Payload {
    pub cipher: Box<dyn ChainCipher>,
    /// Where the payload starts in the container.
    pub start: u64,
}

impl Payload {
    pub fn new(file_key: &Secret, binding: &Binding, start: u64, backend: Backend) -> Self {
        let key = file_key.derive("payload", &[binding.bytes()]);
        let cipher: Box<dyn ChainCipher> = match binding.suite {
            Suite::Aes256GcmSiv => {
                Box::new(Aes256GcmSiv::with_backend(key.expose().into(), backend))
            }
            Suite::ChaCha20Poly1305Psiv => {
                Box::new(ChaCha20Poly1305Psiv::with_backend(key.expose().into(), backend))
            }
        };
        Self { cipher, start }
    }

    /// Where segment `index` starts in the container.
    pub fn stored_offset(&self, index: u64) -> u64 {
        self.start + index * SEALED_SIZE as u64
    }

    /// Encrypts one segment in place, on its own.
    pub fn seal(&self, index: u64, previous: &Tag, data: &mut [u8]) -> Tag {
        let mut segment = Segment::default();
        self.cipher.hash(&mut segment, &nonce(index), data);
        let tag = self.cipher.link(&mut segment, previous);
        self.cipher.finish(&mut segment, data);
        tag
    }

    /// Decrypts a stored segment in place, and leaves its tag. A failure leaves zeros.
    pub fn open(&self, index: u64, previous: &Tag, sealed: &mut [u8]) -> Result<(), Error> {
        let (data, tag) = sealed.split_last_chunk_mut().ok_or(Error::Truncated)?;
        self.cipher.open(&nonce(index), previous, data, tag).map_err(|_| {
            let plaintext = plaintext_offset(index)..plaintext_offset(index) + data.len() as u64;
            if data.len() < SEGMENT_SIZE {
                return Error::BadEnd { plaintext };
            }
            Error::DamagedSegment {
                plaintext,
                stored: self.stored_offset(index)..self.stored_offset(index + 1),
            }
        })
    }
}
