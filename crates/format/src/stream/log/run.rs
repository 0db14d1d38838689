//! Checking the pieces of one run.

use sivcrypt_core::Backend;

use super::held::HeldRecords;
use super::window::RunStart;
use crate::base::error::{Error, LogFault};
use crate::keys::file_key::FileKey;
use crate::keys::keyring::Keyring;
use crate::keys::signature::{Transcript, check_slot};
use crate::stream::segment::SegmentCipher;
use crate::wire::damaged_header;
use crate::wire::layout::{TAG_SIZE, Tag};
use crate::wire::log::{LINK_LEN, Link, PREFIX_LEN, record_len};
use crate::wire::params::{Flag, Params};
use crate::wire::signature::{SIGNATURE_LEN, SignatureSlot};

/// How much a reader checks.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    Checksums,
    Signatures,
    Plaintext,
}

/// Each run has a header of its own, so the credentials are needed all the way.
#[derive(Clone)]
pub(crate) struct RunOpener {
    pub keyring: Keyring,
    pub backend: Backend,
    pub depth: Depth,
}

pub(super) struct Run {
    pub offset: u64,
    /// Where the link ends, from which nonces count, and how.
    pub records: u64,
    pub link_end: Tag,
    params: Params,
    /// What is wrong if any record verifies. Otherwise the link is only torn bytes.
    pub doubt: Option<LogFault>,
    pub cipher: Option<SegmentCipher>,
    /// There is none if signatures are not checked, or no longer can be.
    pub transcript: Option<Transcript>,
    pub is_finished: bool,
    /// There are none unless they must wait for the trailer.
    pub held: Option<HeldRecords>,
}

impl RunOpener {
    pub(super) fn open(&self, start: &RunStart) -> Result<Run, Error> {
        let header = start.header.as_ref().map_err(Error::clone)?;
        let (slot, place) = (header.signature.as_ref(), (start.offset, start.records, start.link));
        Ok(match self.depth {
            Depth::Checksums => self.run(place, header.params, None, None),
            Depth::Signatures => {
                check_slot(
                    Some(slot.ok_or(Error::Unsigned)?),
                    header.params,
                    &self.keyring.signers,
                )?;
                self.run(place, header.params, slot, None)
            }
            Depth::Plaintext => {
                self.run(place, header.params, slot, Some(&self.keyring.open(header)?))
            }
        })
    }

    /// Opens a run whose header is damaged, if its first record verifies.
    pub(super) fn open_damaged(
        &self,
        header: &[u8],
        link: Link,
        record: &[u8],
        plaintext: &mut [u8],
    ) -> Option<Run> {
        let place = (link.offset, link.offset + (header.len() + LINK_LEN) as u64, link);
        let run =
            |key: &FileKey| self.run(place, key.binding.params, key.signature.as_ref(), Some(key));
        let confirm =
            |key: &FileKey| run(key).verifies(place.1, &link.last, record, plaintext).then_some(());
        let guess = damaged_header::guess(header, true)?.header;
        let (key, ()) = self.keyring.open_guess(&guess, confirm).ok()??;
        Some(Run { doubt: Some(LogFault::DamagedHeader), ..run(&key) })
    }

    pub fn requires_signer(&self) -> bool {
        !self.keyring.signers.is_empty()
    }

    fn run(
        &self,
        (offset, records, link): (u64, u64, Link),
        params: Params,
        slot: Option<&SignatureSlot>,
        key: Option<&FileKey>,
    ) -> Run {
        let mut transcript = slot.map(|slot| Transcript::new(params, slot));
        transcript
            .iter_mut()
            .for_each(|transcript| transcript.add(&blake3::hash(&link.to_bytes())));
        let cipher = |key: &FileKey| {
            SegmentCipher::new(params.suite, &key.log_key(&link.to_bytes()), self.backend)
        };
        let holds = key.is_some() && self.requires_signer() && !params.has(Flag::SignedRecords);
        let (cipher, held) = (key.map(cipher), holds.then(HeldRecords::new));
        let (link_end, doubt) = (link.last, None);
        Run {
            offset,
            records,
            link_end,
            params,
            doubt,
            cipher,
            transcript,
            is_finished: false,
            held,
        }
    }
}

impl Run {
    pub fn is_signed(&self) -> bool {
        self.params.has(Flag::Signature)
    }

    /// The bytes that follow each record.
    pub fn signature_len(&self) -> usize {
        if self.params.has(Flag::SignedRecords) { SIGNATURE_LEN } else { 0 }
    }

    pub fn has_trailer(&self) -> bool {
        self.is_signed() && self.signature_len() == 0
    }

    /// Decrypts the record at `offset` into `plaintext`.
    pub fn verifies(&self, offset: u64, before: &Tag, record: &[u8], plaintext: &mut [u8]) -> bool {
        let Some(cipher) = &self.cipher else { return true };
        let sealed = &mut plaintext[..record.len() - PREFIX_LEN];
        sealed.copy_from_slice(&record[PREFIX_LEN..]);
        cipher.opens(offset - self.records, before, sealed)
    }

    /// Decrypts the next record that was held, and returns its length. The last is empty.
    pub fn release_held(&mut self, plaintext: &mut [u8]) -> Result<usize, Error> {
        let Some(held @ HeldRecords { next: Some(_), .. }) = &mut self.held else { return Ok(0) };
        let ((offset, before), mut record) = (held.next.unwrap_or_default(), Vec::new());
        held.read(PREFIX_LEN, &mut record)?;
        let len = record_len(&before, &record).ok_or(Error::InputChanged)?;
        held.read(len + TAG_SIZE, &mut record)?;
        held.next = record.last_chunk().map(|tag| (offset + record.len() as u64, *tag));
        if self.verifies(offset, &before, &record, plaintext) {
            Ok(len)
        } else {
            Err(Error::InputChanged)
        }
    }

    /// Whether a wrong signature is one whose end a power cut left as zeros. One zero is how a
    /// sixteenth of all good ones end, so for that the missing byte is looked for.
    pub fn is_zero_filled(&self, signature: &[u8]) -> bool {
        let with_last = |last| [&signature[..SIGNATURE_LEN - 1], &[last]].concat();
        let was_good = |transcript: &Transcript| {
            (1..=16).any(|last| transcript.check(&with_last(last)).is_ok())
        };
        signature.ends_with(&[0, 0])
            || (signature.ends_with(&[0]) && self.transcript.as_ref().is_some_and(was_good))
    }
}
