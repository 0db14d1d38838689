//! The primitives, each behind a trait with one implementation per instruction set.
//!
//! An instruction set is a zero-sized token that only its `detect` hands out, so its methods can
//! wrap intrinsics safely, and the algorithms are safe code generic over the token. All of that is
//! `inline(always)` beneath one `target_feature` entry per operation. Closures and `array::map`
//! would not inherit those features, so the hot code uses plain loops.
//!
//! A folder's `mod.rs` holds its types and traits, and imports none of its files. [`dispatch`] chooses.

/// Repeats a block with the index as a constant. Arrays of vectors stay in registers only if every
/// index is known, and the compiler's own unrolling gives up on bodies this large.
macro_rules! unroll {
    ($index:ident in [$($value:expr),*] $body:block) => {
        $({ let $index: usize = $value; $body })*
    };
}

/// Defines methods of a token whose bodies are intrinsics of the token's instruction set. They are
/// those on registers, which are unsafe only for want of `target_feature`. Loads and stores go
/// through [`memory`].
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! intrinsics {
    ($(
        $(#[$doc:meta])*
        $vis:vis fn $name:ident($this:ident $(, $arg:ident: $type:ty)* $(,)?) $(-> $result:ty)? $body:block
    )*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[allow(unused_unsafe)]
        $vis fn $name($this $(, $arg: $type)*) $(-> $result)? {
            // SAFETY: the token proves that the CPU has these instructions.
            unsafe { $body }
        }
    )*};
}

pub(crate) mod aes;
#[cfg(any(target_arch = "aarch64", all(target_arch = "arm", target_os = "linux")))]
mod arm;
pub(crate) mod chacha;
pub(crate) mod dispatch;
pub(crate) mod gf256;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod memory;
pub(crate) mod poly1305;
pub(crate) mod stitched;
mod words;
#[cfg(target_arch = "x86_64")]
mod x86;
