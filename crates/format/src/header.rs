//! The header's bytes.

use std::io::Read;

use hmac::{Hmac, Mac};
use sha2::{Digest, Sha256};

use crate::input::read_fully;
use crate::secret::{Secret, hmac};
use crate::slot::Slot;
use crate::{Error, SlotKind, Suite};

pub(crate) const MAGIC: [u8; 8] = *b"\x89SIV\r\n\x1a\n";
const VERSION: u8 = 1;
const HAS_CONTEXT: u8 = 1;
const MAX_SLOT_BODY: usize = 4096;
const MAC_LEN: usize = 32;
const CHECKSUM_LEN: usize = 4;

/// The longest context, in bytes.
pub const MAX_CONTEXT: usize = 512;

/// `params || context`, which every key and symmetric slot of a file is bound to.
pub(crate) struct Binding {
    pub suite: Suite,
    bytes: Vec<u8>,
}

impl Binding {
    pub fn new(suite: Suite, context: &[u8]) -> Result<Self, Error> {
        if context.len() > MAX_CONTEXT {
            return Err(Error::ContextTooLong);
        }
        let flags = if context.is_empty() { 0 } else { HAS_CONTEXT };
        Ok(Self { suite, bytes: [&[VERSION, suite.id(), flags], context].concat() })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn params(&self) -> &[u8] {
        &self.bytes[..3]
    }

    pub fn context(&self) -> &[u8] {
        &self.bytes[3..]
    }

    fn mac(&self, file_key: &Secret, covered: &[u8]) -> Hmac<Sha256> {
        hmac(file_key.derive("header", &[&self.bytes]).expose()).chain_update(covered)
    }
}

/// A well-formed header. Until a credential has opened the file, nothing in it is verified.
#[derive(Clone, Debug)]
pub struct Header {
    suite: Suite,
    has_context: bool,
    pub(crate) slots: Vec<Slot>,
    bytes: Vec<u8>,
}

impl Header {
    /// The format's version.
    pub fn version(&self) -> u8 {
        self.bytes[MAGIC.len()]
    }

    /// The cipher of the payload.
    pub fn suite(&self) -> Suite {
        self.suite
    }

    /// Whether the file opens only with a context.
    pub fn has_context(&self) -> bool {
        self.has_context
    }

    /// The slots, in the file's order.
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

    pub(crate) fn new(
        binding: &Binding,
        slots: Vec<Slot>,
        file_key: &Secret,
    ) -> Result<Self, Error> {
        let count = u8::try_from(slots.len()).map_err(|_| Error::TooManySlots)?;
        if passphrase_slots(&slots) > 1 {
            return Err(Error::SecondPassphrase);
        }
        let mut bytes = [&MAGIC, binding.params(), &[count]].concat();
        for slot in &slots {
            bytes.push(slot.type_id);
            bytes.extend((slot.body.len() as u16).to_le_bytes());
            bytes.extend(&slot.body);
        }
        bytes.extend(binding.mac(file_key, &bytes).finalize().into_bytes());
        bytes.extend_from_slice(&Sha256::digest(&bytes)[..CHECKSUM_LEN]);
        Ok(Self { suite: binding.suite, has_context: !binding.context().is_empty(), slots, bytes })
    }

    /// Reads what follows the magic, and not a byte more.
    pub(crate) fn read_after_magic(input: &mut impl Read) -> Result<Self, Error> {
        let mut bytes = MAGIC.to_vec();
        let [version] = take(input, &mut bytes)?;
        if version != VERSION {
            return Err(Error::NewerVersion(version));
        }
        let [suite, flags, count] = take(input, &mut bytes)?;
        let mut bodies = Vec::new();
        for _ in 0..count {
            let [type_id, low, high] = take(input, &mut bytes)?;
            let len = usize::from(u16::from_le_bytes([low, high]));
            if len > MAX_SLOT_BODY {
                return Err(Error::DamagedHeader);
            }
            bodies.push((type_id, take_slice(input, &mut bytes, len)?.to_vec()));
        }
        take_slice(input, &mut bytes, MAC_LEN + CHECKSUM_LEN)?;
        let (covered, checksum) = bytes.split_at(bytes.len() - CHECKSUM_LEN);
        if Sha256::digest(covered)[..CHECKSUM_LEN] != *checksum {
            return Err(Error::DamagedHeader);
        }

        let suite = Suite::from_id(suite)
            .filter(|_| flags & !HAS_CONTEXT == 0)
            .ok_or(Error::NewerFeature)?;
        let slots = bodies
            .into_iter()
            .map(|(type_id, body)| Slot::new(type_id, body))
            .collect::<Result<Vec<_>, _>>()?;
        if slots.is_empty() || passphrase_slots(&slots) > 1 {
            return Err(Error::DamagedHeader);
        }
        Ok(Self { suite, has_context: flags == HAS_CONTEXT, slots, bytes })
    }

    /// Whether the MAC commits to this file key and context.
    pub(crate) fn is_signed_by(&self, file_key: &Secret, binding: &Binding) -> bool {
        let (covered, rest) = self.bytes.split_at(self.bytes.len() - MAC_LEN - CHECKSUM_LEN);
        binding.mac(file_key, covered).verify_slice(&rest[..MAC_LEN]).is_ok()
    }
}

fn passphrase_slots(slots: &[Slot]) -> usize {
    slots.iter().filter(|slot| matches!(slot.kind, SlotKind::Passphrase(_))).count()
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
