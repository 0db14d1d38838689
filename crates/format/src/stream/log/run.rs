//! Checking the pieces of one run.

use sivcrypt_core::Backend;

use super::window::RunStart;
use crate::base::error::{Error, LogFault};
use crate::keys::keyring::Keyring;
use crate::keys::signature::{Transcript, check_slot};
use crate::stream::segment::SegmentCipher;
use crate::wire::layout::{TAG_SIZE, Tag};
use crate::wire::log::PREFIX_LEN;
use crate::wire::params::Flag;
use crate::wire::signature::SIGNATURE_LEN;

/// How much a reader checks.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    Checksums,
    Signatures,
    Plaintext,
}

pub(super) struct Run {
    pub offset: u64,
    /// Where the link ends, from which nonces count.
    pub records: u64,
    pub is_signed: bool,
    /// What is wrong if any record verifies. Otherwise the link is only torn bytes.
    pub doubt: Option<LogFault>,
    cipher: Option<SegmentCipher>,
    /// There is none if the trailer is not to be checked.
    pub transcript: Option<Transcript>,
}

impl Run {
    pub fn open(
        start: &RunStart,
        keyring: &Keyring,
        backend: Backend,
        depth: Depth,
    ) -> Result<Self, Error> {
        let (header, link) = (start.header.as_ref().map_err(Error::clone)?, start.link.to_bytes());
        let mut cipher = None;
        match depth {
            Depth::Checksums => {}
            Depth::Signatures => {
                let slot = header.signature.as_ref().ok_or(Error::Unsigned)?;
                check_slot(Some(slot), header.params, &keyring.signers)?;
            }
            Depth::Plaintext => {
                let key = keyring.open(header)?.log_key(&link);
                cipher = Some(SegmentCipher::new(header.suite(), &key, backend));
            }
        }
        let slot = header.signature.as_ref().filter(|_| depth != Depth::Checksums);
        let mut transcript = slot.map(|slot| Transcript::new(header.params, slot));
        transcript.iter_mut().for_each(|transcript| transcript.add(&blake3::hash(&link)));
        let is_signed = header.params.has(Flag::Signature);
        Ok(Self {
            offset: start.offset,
            records: start.records,
            is_signed,
            doubt: None,
            cipher,
            transcript,
        })
    }

    /// Decrypts the record at `offset` into `plaintext`. `bytes` is the 16 before it, and the record.
    pub fn verifies(&self, offset: u64, bytes: &[u8], plaintext: &mut [u8]) -> bool {
        let (Some(cipher), Some((before, record))) =
            (&self.cipher, bytes.split_first_chunk::<TAG_SIZE>())
        else {
            return self.cipher.is_none();
        };
        let (before, sealed): (&Tag, _) = (before, &mut plaintext[..record.len() - PREFIX_LEN]);
        sealed.copy_from_slice(&record[PREFIX_LEN..]);
        cipher.opens(offset - self.records, before, sealed)
    }

    /// Whether a wrong trailer is one whose end a power cut left as zeros. One zero is how a
    /// sixteenth of all good ones end, so for that the missing byte is looked for.
    pub fn is_zero_filled(&self, trailer: &[u8]) -> bool {
        let with_last = |last| [&trailer[..SIGNATURE_LEN - 1], &[last]].concat();
        let was_good = |transcript: &Transcript| {
            (1..=16).any(|last| transcript.check(&with_last(last)).is_ok())
        };
        trailer.ends_with(&[0, 0])
            || (trailer.ends_with(&[0]) && self.transcript.as_ref().is_some_and(was_good))
    }
}
