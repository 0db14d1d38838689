//! The header's bytes.

use std::io::Read;

use sha2::{Digest, Sha256};

use super::params::{Flag, Params, VERSION};
use super::position::{Place, Position};
use super::signature::SignatureSlot;
use super::slot::{self, Slot, SlotKind};
use super::suite::Suite;
use crate::base::error::Error;
use crate::base::limits::MAGIC;
use crate::io::transfer::read_fully;

pub(crate) const MAC_LEN: usize = 32;
const CHECKSUM_LEN: usize = 4;

/// The bytes before the slots, and after them.
pub(crate) const BEFORE_SLOTS: usize = MAGIC.len() + Params::LEN + 1;
pub(crate) const AFTER_SLOTS: usize = MAC_LEN + CHECKSUM_LEN;

/// A well-formed header. Until a credential has opened the file, nothing in it is verified.
#[derive(Clone, Debug)]
pub struct Header {
    pub(crate) params: Params,
    /// Those that hold the file key.
    pub(crate) slots: Vec<Slot>,
    pub(crate) signature: Option<SignatureSlot>,
    pub(crate) position: Position,
    pub(super) bytes: Vec<u8>,
}

impl Header {
    /// The format's version.
    pub fn version(&self) -> u8 {
        VERSION
    }

    /// The cipher of the payload.
    pub fn suite(&self) -> Suite {
        self.params.suite
    }

    /// Whether the file opens only with a context.
    pub fn has_context(&self) -> bool {
        self.params.has(Flag::Context)
    }

    /// Whether the plaintext is compressed, padded or an archive.
    pub fn has_frames(&self) -> bool {
        self.params.has(Flag::Frames)
    }

    /// Whether this starts a run of a log.
    pub fn is_log(&self) -> bool {
        self.params.has(Flag::Log)
    }

    /// Where an archive stands in its series, if it says so.
    pub fn place(&self) -> Option<Place> {
        if let Position::InSeries(place) = self.position { Some(place) } else { None }
    }

    /// The slots that may hold the file key, in the file's order.
    pub fn slots(&self) -> impl ExactSizeIterator<Item = SlotKind> + '_ {
        self.slots.iter().map(|slot| slot.kind)
    }

    /// The header as it is stored. The payload follows at once.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// `mac` gets the bytes that it covers.
    pub(crate) fn new(
        params: Params,
        slots: Vec<Slot>,
        position: Position,
        signature: Option<SignatureSlot>,
        mac: impl FnOnce(&[u8]) -> [u8; MAC_LEN],
    ) -> Result<Self, Error> {
        let last = signature.as_ref().map(SignatureSlot::to_slot).transpose()?;
        let count = slots.iter().chain(&last).count() + usize::from(position != Position::Alone);
        let count = u8::try_from(count).map_err(|_| Error::TooManySlots)?;
        if passphrase_slots(&slots) > 1 {
            return Err(Error::SecondPassphrase);
        }
        let mut bytes = [&MAGIC[..], &params.to_bytes(), &[count]].concat();
        slots.iter().for_each(|slot| slot.write_to(&mut bytes));
        bytes.extend(position.to_bytes());
        last.iter().for_each(|slot| slot.write_to(&mut bytes));
        bytes.extend(mac(&bytes));
        bytes.extend_from_slice(&Sha256::digest(&bytes)[..CHECKSUM_LEN]);
        Ok(Self { params, slots, signature, position, bytes })
    }

    /// Reads what follows the magic, and not a byte more.
    pub(crate) fn read_after_magic(input: &mut impl Read) -> Result<Self, Error> {
        let mut bytes = MAGIC.to_vec();
        match take(input, &mut bytes)? {
            [VERSION] => {}
            [0] => return Err(Error::DamagedHeader),
            [newer] => return Err(Error::NewerVersion(newer)),
        }
        let [suite, flags, count] = take(input, &mut bytes)?;
        let mut bodies = Vec::new();
        for _ in 0..count {
            let (type_id, len) = Slot::parse_prefix(take(input, &mut bytes)?);
            if len > slot::MAX_BODY {
                return Err(Error::DamagedHeader);
            }
            bodies.push((type_id, take_slice(input, &mut bytes, len)?.to_vec()));
        }
        take_slice(input, &mut bytes, AFTER_SLOTS)?;
        let (covered, checksum) = bytes.split_at(bytes.len() - CHECKSUM_LEN);
        if Sha256::digest(covered)[..CHECKSUM_LEN] != *checksum {
            return Err(Error::DamagedHeader);
        }

        let params = Params::parse(suite, flags)?;
        let mut slots = bodies
            .into_iter()
            .map(|(type_id, body)| Slot::new(type_id, body))
            .collect::<Result<Vec<_>, _>>()?;
        let position = Position::take_from(&mut slots, params)?;
        let signature = params
            .has(Flag::Signature)
            .then(|| SignatureSlot::take_from(&mut slots, position))
            .transpose()?;
        let most_passphrases = usize::from(!params.has(Flag::Log));
        if slots.is_empty() || passphrase_slots(&slots) > most_passphrases {
            return Err(Error::DamagedHeader);
        }
        Ok(Self { params, slots, signature, position, bytes })
    }

    /// The bytes that the MAC covers, and the MAC.
    pub(crate) fn split_at_mac(&self) -> (&[u8], &[u8]) {
        let (covered, rest) = self.bytes.split_at(self.bytes.len() - AFTER_SLOTS);
        (covered, &rest[..MAC_LEN])
    }
}

fn passphrase_slots(slots: &[Slot]) -> usize {
    slots.iter().filter(|slot| slot.type_id == slot::PASSPHRASE).count()
}

/// Appends the next `len` bytes of the input to `header`, and returns them.
fn take_slice<'a>(
    input: &mut impl Read,
    header: &'a mut Vec<u8>,
    len: usize,
) -> Result<&'a [u8], Error> {
    let start = header.len();
    header.resize(start + len, 0);
    if read_fully(input, &mut header[start..])? < len {
        Err(Error::TruncatedHeader)
    } else {
        Ok(&header[start..])
    }
}

fn take<const N: usize>(input: &mut impl Read, header: &mut Vec<u8>) -> Result<[u8; N], Error> {
    take_slice(input, header, N).map(|bytes| std::array::from_fn(|index| bytes[index]))
}
