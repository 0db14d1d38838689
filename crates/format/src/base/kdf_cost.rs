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

    pub(crate) fn if_valid(memory_kib: u32, passes: u32, lanes: u8) -> Option<Self> {
        let valid = passes > 0 && lanes > 0 && memory_kib >= 8 * u32::from(lanes);
        valid.then_some(Self { memory_kib, passes, lanes })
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
