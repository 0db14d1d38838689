//! The primitives, each behind a trait with one implementation per instruction set.
//!
//! An instruction set is a zero-sized token that only its `detect` hands out, so its methods can
//! wrap intrinsics safely, and the algorithms are safe code generic over the token. All of that is
//! `inline(always)` beneath one `target_feature` entry per operation. Closures and `array::map`
//! would not inherit those features, so the hot code uses plain loops.

/// Repeats a block with the index as a constant. Arrays of vectors stay in registers only if every
/// index is known, and the compiler's own unrolling gives up on bodies this large.
macro_rules! unroll {
    ($index:ident in [$($value:expr),*] $body:block) => {
        $({ let $index: usize = $value; $body })*
    };
}

/// Defines methods of a token whose bodies are intrinsics of the token's instruction set.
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
            // SAFETY: the token proves that the CPU has these instructions. A body that touches
            // memory first cuts its slice to the size of the access, which needs no alignment.
            unsafe { $body }
        }
    )*};
}

pub(crate) mod aes;
pub(crate) mod chacha;
pub(crate) mod poly1305;
