//! The slot that holds a header's signature, and the messages that are signed.

use super::params::Params;
use super::slot::Slot;
use crate::base::error::Error;

pub(crate) const SLOT_TYPE: u8 = 5;
pub(crate) const SIGNATURE_LEN: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct SignatureSlot {
    pub signer: [u8; 32],
    pub commitment: [u8; 32],
    pub signature: [u8; SIGNATURE_LEN],
}

impl SignatureSlot {
    pub fn parse(slot: &Slot) -> Option<Self> {
        let (signer, rest) = slot.body.split_first_chunk().filter(|_| slot.type_id == SLOT_TYPE)?;
        let (commitment, signature) = rest.split_first_chunk()?;
        Some(Self {
            signer: *signer,
            commitment: *commitment,
            signature: signature.try_into().ok()?,
        })
    }

    /// Takes it out of a signed header's slots, among which it must stand exactly once.
    pub fn take_from(slots: &mut Vec<Slot>) -> Result<Self, Error> {
        let taken: Vec<_> = slots.extract_if(.., |slot| slot.type_id == SLOT_TYPE).collect();
        let [only] = &taken[..] else { return Err(Error::DamagedHeader) };
        Self::parse(only).ok_or(Error::DamagedHeader)
    }

    pub fn to_slot(&self) -> Result<Slot, Error> {
        Slot::new(SLOT_TYPE, [&self.signer[..], &self.commitment, &self.signature].concat())
    }
}

pub(crate) fn header_message(params: Params, commitment: &[u8; 32]) -> Vec<u8> {
    [&b"header\0"[..], &params.to_bytes(), commitment].concat()
}

pub(crate) fn payload_message(
    params: Params,
    commitment: &[u8; 32],
    hash: blake3::Hash,
) -> Vec<u8> {
    [&b"payload\0"[..], &params.to_bytes(), commitment, hash.as_bytes()].concat()
}
