//! The kernels' loads and stores. Each checks its bounds, and needs no alignment.

/// A vector register, or an array of numbers.
///
/// # Safety
///
/// The type has no padding, and every pattern of bits is a value of it.
pub(super) unsafe trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty),*) => {$(
        // SAFETY: it is an integer, or a vector of integers.
        unsafe impl Plain for $type {}
    )*};
}

plain!(u8, u32, u64, i64, u128);

#[cfg(target_arch = "x86_64")]
plain!(core::arch::x86_64::__m128i, core::arch::x86_64::__m256i, core::arch::x86_64::__m512i);

#[cfg(target_arch = "aarch64")]
plain!(
    core::arch::aarch64::uint8x16_t,
    core::arch::aarch64::uint32x2_t,
    core::arch::aarch64::uint32x4_t
);

// SAFETY: an array adds no padding to its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

/// Reads a vector from the start of `bytes`.
#[inline(always)]
pub(super) fn load<V: Plain>(bytes: &[u8]) -> V {
    let source = bytes[..size_of::<V>()].as_ptr();
    // SAFETY: the slice was just cut to the size of the read, and any bytes make a `V`.
    unsafe { source.cast::<V>().read_unaligned() }
}

/// Writes a vector to the start of `bytes`.
#[inline(always)]
pub(super) fn store<V: Plain>(vector: V, bytes: &mut [u8]) {
    let target = bytes[..size_of::<V>()].as_mut_ptr();
    // SAFETY: the slice was just cut to the size of the write, and a `V` has no padding.
    unsafe { target.cast::<V>().write_unaligned(vector) }
}

/// Writes a word from a scalar register. The compiler may not merge it into vector code.
#[inline(always)]
pub(super) fn store_word(word: u32, place: &mut u32) {
    // SAFETY: a reference is valid and aligned.
    unsafe { core::ptr::write_volatile(place, word) }
}

/// The same bits as another type.
#[inline(always)]
pub(super) fn cast<From: Plain, To: Plain>(value: From) -> To {
    const { assert!(size_of::<From>() == size_of::<To>()) };
    // SAFETY: the sizes are equal, `From` has no padding, and any bytes make a `To`.
    unsafe { core::mem::transmute_copy(&value) }
}

/// Aligns the calling function's stack frame. Without that, the compiler spills wide vectors across
/// cache lines, and at some depths of the stack across pages, where a loop takes thrice as long.
#[inline(always)]
pub(super) fn align_frame() {
    #[repr(align(64))]
    struct Anchor(#[allow(dead_code)] u8);
    core::hint::black_box(&mut Anchor(0));
}
