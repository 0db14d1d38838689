//! Argon2id, on threads and memory of our own.

use argon2::{Algorithm, Argon2, Block, Params, Version};
use zeroize::Zeroizing;

use crate::base::error::Error;
use crate::base::secret::Secret;
use crate::base::threads::{Pool, Threads};
use crate::wire::slot::KdfParams;

/// Argon2's working memory. The crate wipes only memory that it does not borrow.
struct Memory(Vec<Block>);

impl Drop for Memory {
    fn drop(&mut self) {
        self.0.fill(Block::new());
        zeroize::optimization_barrier(self.0.as_slice());
    }
}

/// At most a thread for each lane.
pub(super) fn pool(kdf: KdfParams, threads: Threads) -> Pool {
    let lanes = kdf.cost.lanes().into();
    Pool::new(threads.count(lanes).min(lanes), 0)
}

pub(super) fn hash(
    password: Zeroizing<String>,
    kdf: KdfParams,
    pool: Pool,
) -> Result<Secret, Error> {
    let KdfParams { cost, salt } = kdf;
    let params = Params::new(cost.memory_kib(), cost.passes(), cost.lanes().into(), Some(32))
        .map_err(|_| Error::InvalidKdfCost)?;
    let out_of_memory = Error::OutOfMemory { bytes: u64::from(cost.memory_kib()) * 1024 };
    let mut memory = Memory(Vec::new());
    memory.0.try_reserve_exact(params.block_count()).map_err(|_| out_of_memory.clone())?;
    memory.0.resize(params.block_count(), Block::new());

    let work = move || {
        let (mut memory, mut hash) = (memory, Secret::default());
        Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
            .hash_password_into_with_memory(
                password.as_bytes(),
                &salt,
                hash.expose_mut(),
                &mut memory.0,
            )
            .map(|()| hash)
    };
    pool.run_rayon(work).ok_or(out_of_memory)?.map_err(|_| Error::InvalidKdfCost)
}
