//! The kernels for CPUs with AES and carry-less multiplication: one algorithm at every width.

#[macro_use]
mod entries;

mod counter;
mod hash;
mod keys;
mod stitch;

#[cfg(target_arch = "x86_64")]
pub(crate) mod aesni;
#[cfg(target_arch = "aarch64")]
pub(crate) mod armv8;
#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
#[cfg(target_arch = "x86_64")]
pub(crate) mod avx512;

use super::{AesKernel, Block, Order};
use crate::kernel::memory::{self, Plain};

/// Vectors in one stride of a bulk loop: enough to cover the latency of two AES units.
const REGISTERS: usize = 8;

/// `x^128 + x^127 + x^126 + x^121 + 1`, as the 64 bits that Montgomery reduction multiplies by.
const POLYNOMIAL: Block = 0xc200_0000_0000_0000_u128.to_le_bytes();

const fn order(big_endian: bool) -> Order {
    if big_endian { Order::Big } else { Order::Little }
}

/// Operations on vectors of one or more blocks. Each acts on every block by itself.
trait Lanes: Copy + AesKernel + 'static {
    type Vector: Plain;
    /// The same instructions on one block.
    type Single: Single;
    const BLOCKS: usize;
    const BYTES: usize = 16 * Self::BLOCKS;
    const STRIDE: usize = REGISTERS * Self::BYTES;
    /// 1 where an AES instruction adds its key before the round (ARM), 0 where after (x86).
    const KEY_LAG: usize = 0;
    /// Whether a stitched loop counts in scalar registers. It needs one block to a vector.
    const SCALAR_COUNTERS: bool = false;
    /// Vectors that are hashed in one step: two where registers are many, or XOR takes three inputs.
    const STEP: usize = 2;

    fn single(self) -> Self::Single;
    fn zero(self) -> Self::Vector;
    fn broadcast(self, block: Narrow<Self>) -> Self::Vector;
    /// The block first, then zeros.
    fn widen(self, block: Narrow<Self>) -> Self::Vector;
    /// The XOR of all blocks.
    fn fold(self, vector: Self::Vector) -> Narrow<Self>;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn add_words(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn reverse_bytes(self, vector: Self::Vector) -> Self::Vector;
    fn swap_halves(self, vector: Self::Vector) -> Self::Vector;
    /// The carry-less product of the low halves.
    fn multiply_low(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn multiply_high(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Gives the vector back, but has it computed by this point. See `stitch`.
    fn pin(self, vector: Self::Vector) -> Self::Vector;
    fn aes_round(self, state: Self::Vector, key: Self::Vector) -> Self::Vector;
    /// `late_key` is the last key but one, which only a lagging instruction has yet to add.
    fn aes_last(
        self,
        state: Self::Vector,
        late_key: Self::Vector,
        key: Self::Vector,
    ) -> Self::Vector;

    #[inline(always)]
    fn ends_step(index: usize) -> bool {
        index % Self::STEP == Self::STEP - 1
    }

    /// Reads the first `BYTES` bytes.
    #[inline(always)]
    fn load(self, bytes: &[u8]) -> Self::Vector {
        memory::load(bytes)
    }

    #[inline(always)]
    fn store(self, vector: Self::Vector, bytes: &mut [u8]) {
        memory::store(vector, bytes);
    }

    /// Vector `INDEX` of a stride, with the low half of each block in its high half.
    #[inline(always)]
    fn load_low_halves<const INDEX: usize>(self, stride: &[u8]) -> Self::Vector {
        self.swap_halves(self.load(&stride[INDEX * Self::BYTES..]))
    }

    #[inline(always)]
    fn aes_first(self, state: Self::Vector, key: Self::Vector) -> Self::Vector {
        if Self::KEY_LAG == 0 { self.xor(state, key) } else { state }
    }

    #[inline(always)]
    fn xor3(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector {
        self.xor(a, self.xor(b, c))
    }

    #[inline(always)]
    fn splat(self, block: &Block) -> Self::Vector {
        self.broadcast(self.single().load(block))
    }

    #[inline(always)]
    fn reorder<const BIG: bool>(self, vector: Self::Vector) -> Self::Vector {
        if BIG { self.reverse_bytes(vector) } else { vector }
    }

    /// Reads at most `BYTES` bytes, and fills up with zeros.
    #[inline(always)]
    fn load_partial(self, bytes: &[u8]) -> Self::Vector {
        if bytes.len() == Self::BYTES {
            return self.load(bytes);
        }
        let mut padded = [0; 64];
        padded[..bytes.len()].copy_from_slice(bytes);
        self.load(&padded)
    }

    /// Writes at most `BYTES` bytes.
    #[inline(always)]
    fn store_partial(self, vector: Self::Vector, bytes: &mut [u8]) {
        if bytes.len() == Self::BYTES {
            return self.store(vector, bytes);
        }
        let mut padded = [0; 64];
        self.store(vector, &mut padded);
        bytes.copy_from_slice(&padded[..bytes.len()]);
    }
}

/// One block in a register.
type Narrow<L> = <<L as Lanes>::Single as Lanes>::Vector;

/// What the key schedule and short messages need besides, one block at a time.
trait Single: Lanes<Single = Self> {
    fn enter(self, value: u128) -> Self::Vector;
    fn leave(self, block: Self::Vector) -> u128;
    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn low_halves(self, first: Self::Vector, second: Self::Vector) -> Self::Vector;
    /// The last word, in all four places.
    fn last_word(self, key: Self::Vector) -> Self::Vector;
    fn rotated_last_word(self, key: Self::Vector) -> Self::Vector;
    /// The running XOR of `older`'s words, plus SubWord of `word` and the round constant.
    fn next_round_key(self, older: Self::Vector, word: Self::Vector, constant: u32)
    -> Self::Vector;
}
