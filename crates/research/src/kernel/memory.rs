//! Every access that a kernel makes to memory through a pointer.

use crate::block::Block;

/// A vector register's type.
///
/// # Safety
///
/// The type has no padding, and every pattern of bits is a value of it.
pub(super) unsafe trait Plain: Copy {}

// SAFETY: it is 16 bytes of integers.
#[cfg(target_arch = "x86_64")]
unsafe impl Plain for core::arch::x86_64::__m128i {}
// SAFETY: it is 32 bytes of integers.
#[cfg(target_arch = "x86_64")]
unsafe impl Plain for core::arch::x86_64::__m256i {}
// SAFETY: it is 64 bytes of integers.
#[cfg(target_arch = "x86_64")]
unsafe impl Plain for core::arch::x86_64::__m512i {}
// SAFETY: it is 16 bytes of integers.
#[cfg(target_arch = "aarch64")]
unsafe impl Plain for core::arch::aarch64::uint8x16_t {}

/// The leading blocks, as a vector. Panics if there are too few.
#[inline(always)]
pub(super) fn load<V: Plain>(blocks: &[Block]) -> V {
    let source = &blocks[..size_of::<V>().div_ceil(16)];
    // SAFETY: `source` covers a `V`, any bytes are one, and the read needs no alignment.
    unsafe { source.as_ptr().cast::<V>().read_unaligned() }
}

#[inline(always)]
pub(super) fn load_one<V: Plain>(block: &Block) -> V {
    load(core::slice::from_ref(block))
}

/// Overwrites the leading blocks. Panics if there are too few.
#[inline(always)]
pub(super) fn store<V: Plain>(vector: V, blocks: &mut [Block]) {
    let target = &mut blocks[..size_of::<V>().div_ceil(16)];
    // SAFETY: `target` covers a `V`, which has no padding, and the write needs no alignment.
    unsafe { target.as_mut_ptr().cast::<V>().write_unaligned(vector) }
}
