//! Stretching a passphrase with Argon2id.

use argon2::{Algorithm, Argon2, Block, Params, Version};

use crate::pipeline::threads::{self, Threads};
use crate::secret::Secret;
use crate::{Error, Passphrase};

/// The work that one guess at a passphrase takes. The default is RFC 9106's second choice, on
/// every machine: 64 MiB, 3 passes and 4 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KdfCost {
    memory_kib: u32,
    passes: u32,
    lanes: u8,
}

impl KdfCost {
    /// The memory, in bytes, past which readers refuse a slot unless they are told otherwise.
    pub const DEFAULT_MEMORY_LIMIT: u64 = 2 << 30;

    /// Fails unless passes and lanes are at least 1, and each lane has 8 KiB.
    pub fn new(memory_kib: u32, passes: u32, lanes: u8) -> Result<Self, Error> {
        let valid = passes > 0 && lanes > 0 && memory_kib >= 8 * u32::from(lanes);
        if valid { Ok(Self { memory_kib, passes, lanes }) } else { Err(Error::InvalidKdfCost) }
    }

    /// The memory, in KiB.
    pub fn memory_kib(self) -> u32 {
        self.memory_kib
    }

    /// The passes over that memory.
    pub fn passes(self) -> u32 {
        self.passes
    }

    /// The lanes, which can run side by side.
    pub fn lanes(self) -> u8 {
        self.lanes
    }

    /// The lowest [`max_kdf_memory`](crate::Decryptor::max_kdf_memory) that admits this cost.
    pub fn limit_needed(self) -> u64 {
        let memory = u64::from(self.memory_kib);
        (memory * 1024).max((memory * u64::from(self.passes)).saturating_mul(1024 / 8))
    }
}

impl Default for KdfCost {
    fn default() -> Self {
        Self { memory_kib: 64 * 1024, passes: 3, lanes: 4 }
    }
}

/// The start of a passphrase slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stretching {
    pub cost: KdfCost,
    pub salt: [u8; 16],
}

/// Argon2's working memory. The crate wipes only memory that it does not borrow.
struct Memory(Vec<Block>);

impl Drop for Memory {
    fn drop(&mut self) {
        self.0.fill(Block::new());
        zeroize::optimization_barrier(self.0.as_slice());
    }
}

impl Stretching {
    pub const LEN: usize = 4 + 4 + 1 + 16;

    pub fn parse(body: &[u8]) -> Option<Self> {
        let (memory, rest) = body.split_first_chunk()?;
        let (passes, rest) = rest.split_first_chunk()?;
        let (lanes, rest) = rest.split_first()?;
        let cost =
            KdfCost::new(u32::from_le_bytes(*memory), u32::from_le_bytes(*passes), *lanes).ok()?;
        Some(Self { cost, salt: *rest.first_chunk()? })
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let KdfCost { memory_kib, passes, lanes } = self.cost;
        [&memory_kib.to_le_bytes()[..], &passes.to_le_bytes(), &[lanes], &self.salt].concat()
    }

    pub fn kek(&self, passphrase: &Passphrase, threads: Threads) -> Result<Secret, Error> {
        let KdfCost { memory_kib, passes, lanes } = self.cost;
        let params = Params::new(memory_kib, passes, lanes.into(), Some(32))
            .map_err(|_| Error::InvalidKdfCost)?;
        let out_of_memory = Error::OutOfMemory { bytes: u64::from(memory_kib) * 1024 };
        let mut memory = Memory(Vec::new());
        memory.0.try_reserve_exact(params.block_count()).map_err(|_| out_of_memory.clone())?;
        memory.0.resize(params.block_count(), Block::new());

        let (argon2, mut stretched) =
            (Argon2::new(Algorithm::Argon2id, Version::V0x13, params), Secret::default());
        let hash = || {
            argon2.hash_password_into_with_memory(
                passphrase.expose(),
                &self.salt,
                stretched.expose_mut(),
                &mut memory.0,
            )
        };
        threads::with_pool(threads.count(lanes.into()).min(lanes.into()), hash)
            .ok_or(out_of_memory)?
            .map_err(|_| Error::InvalidKdfCost)?;
        Ok(stretched.derive("passphrase slot", &[]))
    }
}
