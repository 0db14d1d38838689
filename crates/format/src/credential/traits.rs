use std::panic::{RefUnwindSafe, UnwindSafe};

use crate::base::error::Error;
use crate::base::kdf_cost::KdfCost;
use crate::base::secret::Secret;
use crate::base::threads::Threads;
use crate::wire::params::Binding;
use crate::wire::slot::Slot;

/// Fills a buffer with one slot's share of the derived randomness.
pub(crate) type Randomness<'a> = &'a dyn Fn(&mut [u8]);

/// Makes one slot of a new header.
pub(crate) trait Wrap: Send + Sync + UnwindSafe + RefUnwindSafe {
    fn slot_type(&self) -> u8;

    /// What stands for this credential in the derivation of a file's keys.
    fn material(&self) -> &[u8];

    /// Whether the material alone keeps those keys from someone who knows all the noise.
    fn material_is_secret(&self) -> bool;

    /// A wrapper that draws its own is only as safe as the system's generator, and so is the file.
    fn takes_our_randomness(&self) -> bool;

    /// Whether a public key resists quantum computers. A plugin tells once it has made a slot.
    fn is_post_quantum(&self) -> Option<bool> {
        None
    }

    /// Returns the slot's body.
    fn wrap(
        &self,
        file_key: &Secret,
        binding: &Binding,
        randomness: Randomness,
    ) -> Result<Vec<u8>, Error>;

    /// The place of a slot that is this credential's. The least that it must know is the one that
    /// it would make with this randomness.
    fn find(
        &self,
        slots: &[Slot],
        file_key: &Secret,
        binding: &Binding,
        randomness: Randomness,
    ) -> Option<usize> {
        let body = self.wrap(file_key, binding, randomness).ok()?;
        slots.iter().position(|slot| slot.type_id == self.slot_type() && slot.body == body)
    }
}

/// Opens slots.
pub(crate) trait Unwrap: Send + Sync + UnwindSafe + RefUnwindSafe {
    /// Whether it takes a secret to make its slots.
    fn locks_with_secret(&self) -> bool {
        false
    }

    fn effort(&self) -> Effort;

    /// Whether it is known to open the slots that `lock` makes.
    fn goes_with(&self, _lock: &dyn Wrap) -> bool {
        false
    }

    /// The file keys that this credential's slots claim.
    fn unwrap(
        &self,
        slots: &[Slot],
        binding: &Binding,
        allowance: Allowance,
    ) -> Result<Claims, Error>;
}

/// File keys, each with the place of its slot.
pub(crate) type Claims = Vec<(usize, Secret)>;

/// Gives `open` the body of each slot of one type.
pub(super) fn claims(
    slots: &[Slot],
    type_id: u8,
    open: impl Fn(&[u8]) -> Option<Secret>,
) -> Claims {
    let fitting = slots.iter().enumerate().filter(|(_, slot)| slot.type_id == type_id);
    fitting.filter_map(|(place, slot)| Some((place, open(&slot.body)?))).collect()
}

/// What it takes to try a slot. Credentials are tried in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effort {
    Cipher,
    KeyExchange,
    Program,
    Argon2,
}

/// What trying a slot may use.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    pub threads: Threads,
    pub kdf_memory: u64,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { threads: Threads::default(), kdf_memory: KdfCost::DEFAULT_MEMORY_LIMIT }
    }
}
