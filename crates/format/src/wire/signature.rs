//! The slot that holds a header's signature, and the messages that are signed.

use super::params::Params;
use super::position::Position;
use super::slot::Slot;
use crate::base::error::Error;

pub(crate) const SLOT_TYPE: u8 = 5;
pub(crate) const SIGNATURE_LEN: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct SignatureSlot {
    pub signer: [u8; 32],
    pub commitment: [u8; 32],
    pub signature: [u8; SIGNATURE_LEN],
    /// It has a slot of its own, which every signature of the file covers.
    pub position: Position,
}

impl SignatureSlot {
    pub fn parse(slot: &Slot, position: Position) -> Option<Self> {
        let (signer, rest) = slot.body.split_first_chunk().filter(|_| slot.type_id == SLOT_TYPE)?;
        let (commitment, signature) = rest.split_first_chunk()?;
        Some(Self {
            signer: *signer,
            commitment: *commitment,
            signature: signature.try_into().ok()?,
            position,
        })
    }

    /// Takes it out of a signed header's slots, among which it must stand exactly once.
    pub fn take_from(slots: &mut Vec<Slot>, position: Position) -> Result<Self, Error> {
        let taken: Vec<_> = slots.extract_if(.., |slot| slot.type_id == SLOT_TYPE).collect();
        let [only] = &taken[..] else { return Err(Error::DamagedHeader) };
        Self::parse(only, position).ok_or(Error::DamagedHeader)
    }

    pub fn to_slot(&self) -> Result<Slot, Error> {
        Slot::new(SLOT_TYPE, [&self.signer[..], &self.commitment, &self.signature].concat())
    }

    /// What is signed under `label`. The header's signature has no `hash`.
    pub fn message(&self, label: &str, params: Params, hash: &[u8]) -> Vec<u8> {
        let (params, position) = (params.to_bytes(), self.position.to_bytes());
        [label.as_bytes(), &[0], &params, &self.commitment, hash, &position].concat()
    }
}
