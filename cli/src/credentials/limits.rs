//! Limits that are checked before any work is done.

use indicatif::HumanBytes;
use sivcrypt_format::{Error, Header, KdfCost, MAX_CONTEXT, SlotKind};

use crate::args::groups::ContextArgs;
use crate::failure::{Failure, Status};
use crate::platform::memory;

pub fn checked_context(args: &ContextArgs) -> Result<&[u8], Failure> {
    Some(args.bytes())
        .filter(|bytes| bytes.len() <= MAX_CONTEXT)
        .ok_or(Error::ContextTooLong.into())
}

pub fn passphrase_cost(header: &Header) -> Option<KdfCost> {
    header
        .slots()
        .find_map(|slot| if let SlotKind::Passphrase(cost) = slot { Some(cost) } else { None })
}

/// Refuses an Argon2 run for which the kernel would kill us.
pub fn check_memory(cost: KdfCost) -> Result<(), Failure> {
    let needed = u64::from(cost.memory_kib()) << 10;
    let Some(left) = memory::available().filter(|&left| left < needed) else { return Ok(()) };
    let (needed, left) = (HumanBytes(needed), HumanBytes(left));
    let message = format!(
        "out of memory: the passphrase needs {needed}, and the cgroup's limit leaves {left}"
    );
    Err(Failure::new(Status::Limit, message).hint("raise the container's or the service's limit"))
}
