//! XOR-Hash (algorithm 1 of the LLSIV paper).

use core::fmt;

use aead::Error;
use zeroize::Zeroizing;

use crate::block::{Block, pad, xor, xor_all};
use crate::kernel::skinny::batch::{BATCH, Batch, Direction};
use crate::limit::check_lengths;
use crate::skinny::Skinny;
use crate::tweakable::{Domain, MAX_LEN, Tweak, TweakableCipher};

/// The paper's selector: which of the two inputs some bytes are.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Associated,
    Message,
}

impl Part {
    /// For an inner chunk, a full last one and a padded last one.
    fn domains(self) -> [Domain; 3] {
        use Domain::*;
        match self {
            Self::Associated => [AssociatedInner, AssociatedFull, AssociatedPadded],
            Self::Message => [MessageInner, MessageFull, MessagePadded],
        }
    }
}

/// The universal hash of LLSIV, LLDFV and SCT-2k: the XOR of one SKINNY call for every 32 bytes.
///
/// **It is not a MAC.** Whoever sees a few results can work out others, so a result must stay secret.
///
/// ```
/// use sivcrypt_research::{Rounds, Skinny, XorHash};
///
/// let hash = XorHash::new(Skinny::new(Rounds::R40), &[7; 24])?;
/// assert_ne!(hash.hash(b"label", b"message")?, hash.hash(b"", b"labelmessage")?);
/// # Ok::<(), sivcrypt_research::Error>(())
/// ```
#[derive(Clone)]
pub struct XorHash(TweakableCipher);

impl XorHash {
    /// The hash on the rounds and kernel of `skinny`. Fails unless the key has 16 or 24 bytes.
    pub fn new(skinny: Skinny, key: &[u8]) -> Result<Self, Error> {
        if matches!(key.len(), 16 | 24) { Ok(Self::keyed(skinny, key)) } else { Err(Error) }
    }

    /// The paper's `XH(K, A, M)`. Fails if either input exceeds 2^59 bytes.
    pub fn hash(&self, associated_data: &[u8], message: &[u8]) -> Result<[u8; 16], Error> {
        check_lengths(associated_data.len(), message.len(), MAX_LEN)?;
        Ok(self.pair(&mut Batch::default(), associated_data, message))
    }

    pub(crate) fn keyed(skinny: Skinny, key: &[u8]) -> Self {
        Self(TweakableCipher::new(skinny, key))
    }

    pub(crate) fn pair(&self, batch: &mut Batch, associated: &[u8], message: &[u8]) -> Block {
        self.sum(batch, &[(Part::Associated, associated), (Part::Message, message)])
    }

    /// The parts share batches, so that short ones cost one run of the kernel between them.
    pub(crate) fn sum(&self, batch: &mut Batch, parts: &[(Part, &[u8])]) -> Block {
        let (mut sum, mut filled) = ([0; 16], 0);
        for &(part, bytes) in parts {
            let [inner, full, padded] = part.domains();
            let (chunks, rest) = bytes.as_chunks::<32>();
            let padding = Zeroizing::new(pad::<32>(rest));
            let (last_domain, last, chunks) = match chunks.split_last() {
                Some((last, before)) if rest.is_empty() => (full, last, before),
                _ => (padded, &*padding, chunks),
            };
            for index in 0..=chunks.len() {
                let (domain, chunk) =
                    chunks.get(index).map_or((last_domain, last), |chunk| (inner, chunk));
                if filled == BATCH {
                    sum = xor(sum, xor_all(self.0.run(Direction::Encrypt, batch, filled)));
                    filled = 0;
                }
                let (halves, _) = chunk.as_chunks();
                let tweak = Tweak { domain, counter: index as u64, wide: halves[1] };
                self.0.place(batch, filled, tweak, halves[0]);
                filled += 1;
            }
        }
        xor(sum, xor_all(self.0.run(Direction::Encrypt, batch, filled)))
    }
}

impl fmt::Debug for XorHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("XorHash").finish_non_exhaustive()
    }
}

impl zeroize::ZeroizeOnDrop for XorHash {}
