//! Refusing a passphrase's cost before the kernel would kill us for it.

use sivcrypt_format::{Header, KdfCost, SlotKind, memory_short_of};

use crate::failure::{Failure, Status};
use crate::remedy::Remedy;

pub fn passphrase_cost(header: &Header) -> Option<KdfCost> {
    header
        .slots()
        .find_map(|slot| if let SlotKind::Passphrase(cost) = slot { Some(cost) } else { None })
}

/// For opening. A cost past the user's `limit` is refused for that, whatever the machine has.
pub fn shortage(cost: Option<KdfCost>, limit: u64) -> Option<Failure> {
    check(cost.filter(|cost| cost.limit_needed() <= limit)?).err()
}

pub fn check(cost: KdfCost) -> Result<(), Failure> {
    let needed = u64::from(cost.memory_kib()) << 10;
    let Some(left) = memory_short_of(needed) else { return Ok(()) };
    let (needed, left) = (needed.div_ceil(1 << 20), left >> 20);
    let message = format!(
        "out of memory: the passphrase needs {needed} MiB, and the machine or the cgroup leaves {left}"
    );
    Err(Failure::new(Status::Limit, message).remedy(Remedy::RaiseMemoryLimit))
}
