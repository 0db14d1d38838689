//! Slots as they are stored. Each wraps the file key for one credential.

use crate::base::error::Error;
use crate::base::kdf_cost::KdfCost;

pub(crate) const KEY: u8 = 1;
pub(crate) const PASSPHRASE: u8 = 2;
pub(crate) const X25519: u8 = 3;
pub(crate) const X_WING: u8 = 4;
pub(crate) const PLUGIN: u8 = 6;

pub(crate) const NONCE: usize = 12;
/// The file key and a tag.
pub(crate) const WRAP: usize = 48;

/// A slot's type, and the length of its body.
pub(crate) const PREFIX: usize = 3;
pub(crate) const MAX_BODY: usize = 4096;

/// The types whose bodies have one length, with that length.
pub(crate) const FIXED_LENGTHS: [(u8, usize); 4] = [
    (KEY, NONCE + WRAP),
    (PASSPHRASE, KdfParams::LEN + NONCE + WRAP),
    (X25519, 32 + WRAP),
    (X_WING, 1120 + WRAP),
];

/// What opens a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlotKind {
    /// A [`Key`](crate::Key).
    Key,
    /// A [`Passphrase`](crate::Passphrase), at this cost.
    Passphrase(KdfCost),
    /// An X25519 [`Identity`](crate::Identity).
    X25519,
    /// An X-Wing [`Identity`](crate::Identity).
    XWing,
    /// Nothing that this release knows. The number is the slot's type.
    Unknown(u8),
    /// The identity of an age [`Plugin`](crate::Plugin).
    Plugin,
}

/// A slot whose length and parameters are valid.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub type_id: u8,
    pub body: Vec<u8>,
    pub kind: SlotKind,
}

impl Slot {
    pub fn new(type_id: u8, body: Vec<u8>) -> Result<Self, Error> {
        let misfits =
            |(fixed_type, len): &(u8, usize)| *fixed_type == type_id && *len != body.len();
        if type_id == 0 || body.len() > MAX_BODY || FIXED_LENGTHS.iter().any(misfits) {
            return Err(Error::DamagedHeader);
        }
        let kind = match type_id {
            KEY => SlotKind::Key,
            PASSPHRASE => {
                SlotKind::Passphrase(KdfParams::split(&body).ok_or(Error::DamagedHeader)?.0.cost)
            }
            X25519 => SlotKind::X25519,
            X_WING => SlotKind::XWing,
            PLUGIN => SlotKind::Plugin,
            _ => SlotKind::Unknown(type_id),
        };
        Ok(Self { type_id, body, kind })
    }

    pub fn parse_prefix([type_id, low, high]: [u8; PREFIX]) -> (u8, usize) {
        (type_id, u16::from_le_bytes([low, high]).into())
    }

    pub fn write_to(&self, header: &mut Vec<u8>) {
        header.push(self.type_id);
        header.extend((self.body.len() as u16).to_le_bytes());
        header.extend(&self.body);
    }

    /// The two parts of a passphrase slot.
    pub fn kdf_and_wrap(&self) -> Option<(KdfParams, &[u8])> {
        KdfParams::split(&self.body).filter(|_| self.type_id == PASSPHRASE)
    }
}

impl KdfCost {
    /// Fails unless passes and lanes are at least 1, and each lane has 8 KiB.
    pub fn new(memory_kib: u32, passes: u32, lanes: u8) -> Result<Self, Error> {
        Self::if_valid(memory_kib, passes, lanes).ok_or(Error::InvalidKdfCost)
    }
}

/// The start of a passphrase slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KdfParams {
    pub cost: KdfCost,
    pub salt: [u8; 16],
}

impl KdfParams {
    const LEN: usize = 4 + 4 + 1 + 16;

    fn split(body: &[u8]) -> Option<(Self, &[u8])> {
        let (memory, rest) = body.split_first_chunk()?;
        let (passes, rest) = rest.split_first_chunk()?;
        let (lanes, rest) = rest.split_first()?;
        let (salt, rest) = rest.split_first_chunk()?;
        let (memory, passes) = (u32::from_le_bytes(*memory), u32::from_le_bytes(*passes));
        Some((Self { cost: KdfCost::if_valid(memory, passes, *lanes)?, salt: *salt }, rest))
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let (memory, passes) = (self.cost.memory_kib(), self.cost.passes());
        [&memory.to_le_bytes()[..], &passes.to_le_bytes(), &[self.cost.lanes()], &self.salt]
            .concat()
    }
}
