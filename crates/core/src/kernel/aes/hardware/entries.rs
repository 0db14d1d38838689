//! The macros that give each instruction set its own compiled copy of the algorithms.

/// Implements `AesKernel` for a token, with one `target_feature` entry per operation.
macro_rules! aes_kernel {
    ($token:ty, $name:literal, $features:literal) => {
        const _: () = {
            use crate::kernel::aes::hardware::{Single, counter, hash, keys, stitch};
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
                            Order::Little if keystream.key.is_256() => stitch::counter_mode_then_hash::<_, false, true>(isa, keystream, hasher, data),
                            Order::Little => stitch::counter_mode_then_hash::<_, false, false>(isa, keystream, hasher, data),
                            Order::Big => stitch::counter_mode_then_hash::<_, true, false>(isa, keystream, hasher, data),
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

/// Defines a load of vector `index` of a stride that repeats the low half of each block, which x86
/// does without a vector unit. The compiler would reuse the plain load beside it, and shuffle.
#[cfg(target_arch = "x86_64")]
macro_rules! repeating_load {
    ($name:ident, $instruction:literal, $vector:ty, $register:ident, $feature:literal) => {
        #[target_feature(enable = $feature)]
        #[inline]
        fn $name<const INDEX: usize>(stride: &[u8]) -> $vector {
            let source = stride[..(INDEX + 1) * size_of::<$vector>()].as_ptr();
            let vector;
            // SAFETY: the slice was just cut to the end of the read, which needs no alignment.
            unsafe {
                core::arch::asm!(
                    concat!($instruction, " {}, [{} + {}]"),
                    lateout($register) vector, in(reg) source, const INDEX * size_of::<$vector>(),
                    options(pure, readonly, nostack, preserves_flags),
                );
            }
            vector
        }
    };
}
