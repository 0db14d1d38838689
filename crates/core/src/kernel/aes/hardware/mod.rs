//! The kernels for CPUs with AES and carry-less multiplication: one algorithm at every width.

/// Implements `AesKernel` for a token, with one `target_feature` entry per operation.
macro_rules! aes_kernel {
    ($token:ty, $name:literal, $features:literal) => {
        const _: () = {
            use crate::kernel::aes::hardware::{counter, hash, keys, stitch};
            use crate::kernel::aes::{AesKernel, AesKey, Block, HashKey, Hasher, Keystream, Order};

            impl AesKernel for $token {
                fn name(&self) -> &'static str {
                    $name
                }

                entries! { $token, $features, isa;
                    fn expand_key(key: &[u8], expanded: &mut AesKey) {
                        keys::expand(isa.single(), key, expanded)
                    }
                    fn encrypt_block(key: &AesKey, block: Block) -> Block {
                        counter::encrypt_block(isa.single(), key, block)
                    }
                    fn expand_hash_key(h: u128, len: usize, expanded: &mut HashKey) {
                        hash::expand(isa, isa.single().enter(h), len, expanded)
                    }
                    fn derive_message_keys(master: &AesKey, nonce: &[u8; 12], len: usize, cipher: &mut AesKey, hash: &mut HashKey) {
                        keys::derive(isa, master, nonce, len, cipher, hash)
                    }
                    fn multiply(a: u128, b: u128) -> u128 {
                        let one = isa.single();
                        one.leave(hash::multiply(one, one.enter(a), one.enter(b)))
                    }
                    fn power(key: &HashKey, exponent: u64) -> u128 {
                        hash::power(isa.single(), key, exponent)
                    }
                    fn hash(order: Order, hasher: Hasher, data: &[u8]) -> u128 {
                        match order {
                            Order::Little => hash::run::<_, false>(isa, hasher, data),
                            Order::Big => hash::run::<_, true>(isa, hasher, data),
                        }
                    }
                    fn counter_mode(order: Order, keystream: Keystream, data: &mut [u8]) {
                        match order {
                            Order::Little => counter::run::<_, false>(isa, keystream, data),
                            Order::Big => counter::run::<_, true>(isa, keystream, data),
                        }
                    }
                    fn tag_then_counter_mode(key: &AesKey, input: Block, data: &mut [u8]) -> Block {
                        counter::run_from_tag(isa, key, input, data)
                    }
                    fn counter_mode_beside_hash(keystream: Keystream, data: &mut [u8], hasher: Hasher, other: &[u8]) -> u128 {
                        stitch::counter_mode_beside_hash(isa, keystream, data, hasher, other)
                    }
                    fn counter_mode_then_hash(order: Order, keystream: Keystream, hasher: Hasher, data: &mut [u8]) -> u128 {
                        match order {
                            Order::Little => stitch::counter_mode_then_hash::<_, false>(isa, keystream, hasher, data),
                            Order::Big => stitch::counter_mode_then_hash::<_, true>(isa, keystream, hasher, data),
                        }
                    }
                    fn hash_then_counter_mode(keystream: Keystream, hasher: Hasher, data: &mut [u8]) -> u128 {
                        stitch::hash_then_counter_mode(isa, keystream, hasher, data)
                    }
                }
            }
        };
    };
}

macro_rules! entries {
    ($token:ty, $features:literal, $isa:ident; $(
        fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? $body:block
    )*) => {$(
        #[inline]
        fn $name(&self, $($arg: $type),*) $(-> $result)? {
            #[target_feature(enable = $features)]
            #[inline(never)]
            fn entry($isa: $token, $($arg: $type),*) $(-> $result)? $body
            // SAFETY: the token exists only where these features were detected.
            unsafe { entry(*self, $($arg),*) }
        }
    )*};
}

/// Defines `pinned`, an empty piece of assembly that the compiler may not move past another.
macro_rules! pinned {
    ($vector:ty, $register:ident, $feature:literal) => {
        #[target_feature(enable = $feature)]
        #[inline]
        #[allow(asm_sub_register, reason = "the register is named only in a comment")]
        fn pinned(mut vector: $vector) -> $vector {
            // SAFETY: it has no instructions.
            unsafe { core::arch::asm!("/* {} */", inout($register) vector, options(nomem, nostack, preserves_flags)) };
            vector
        }
    };
}

mod counter;
mod hash;
mod keys;
mod stitch;

#[cfg(target_arch = "x86_64")]
mod aesni;
#[cfg(target_arch = "aarch64")]
mod armv8;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;

#[cfg(target_arch = "x86_64")]
use aesni::{Narrow, Single};
#[cfg(target_arch = "aarch64")]
use armv8::{Narrow, Single};

use super::{AesKernel, Block, Order};
use crate::Backend;

/// Vectors in one stride of a bulk loop: enough to cover the latency of two AES units.
const REGISTERS: usize = 8;

/// `x^128 + x^127 + x^126 + x^121 + 1`, as the 64 bits that Montgomery reduction multiplies by.
const POLYNOMIAL: Block = 0xc200_0000_0000_0000_u128.to_le_bytes();

pub(super) fn detect(backend: Backend) -> Option<&'static dyn AesKernel> {
    #[cfg(target_arch = "x86_64")]
    return avx512::detect(backend).or(avx2::detect(backend)).or(aesni::detect(backend));
    #[cfg(target_arch = "aarch64")]
    return armv8::detect(backend);
}

const fn order(big_endian: bool) -> Order {
    if big_endian { Order::Big } else { Order::Little }
}

/// Operations on vectors of one or more blocks. Each acts on every block by itself.
trait Lanes: Copy + AesKernel {
    type Vector: Copy;
    const BLOCKS: usize;
    const BYTES: usize = 16 * Self::BLOCKS;
    const STRIDE: usize = REGISTERS * Self::BYTES;
    /// 1 where an AES instruction adds its key before the round (ARM), 0 where after (x86).
    const KEY_LAG: usize = 0;

    fn single(self) -> Single;
    fn zero(self) -> Self::Vector;
    fn broadcast(self, block: Narrow) -> Self::Vector;
    /// The block first, then zeros.
    fn widen(self, block: Narrow) -> Self::Vector;
    /// The XOR of all blocks.
    fn fold(self, vector: Self::Vector) -> Narrow;
    /// Reads the first `BYTES` bytes.
    fn load(self, bytes: &[u8]) -> Self::Vector;
    fn store(self, vector: Self::Vector, bytes: &mut [u8]);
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
