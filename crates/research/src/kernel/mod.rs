//! The primitives, each behind a trait with one implementation per instruction set.
//!
//! As in `sivcrypt-core`, an instruction set is a zero-sized token that only its `detect` hands
//! out. The algorithms are safe code generic over the token, all `inline(always)` beneath one
//! `target_feature` entry per operation. Closures would not inherit those features, so the hot code
//! uses plain loops.

/// Repeats a block with the index as a constant, so that arrays of vectors stay in registers.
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
        fn $name:ident($this:ident $(, $arg:ident: $type:ty)* $(,)?) $(-> $result:ty)? $body:block
    )*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[allow(unused_unsafe)]
        fn $name($this $(, $arg: $type)*) $(-> $result)? {
            // SAFETY: the token proves that the CPU has these instructions. A body that touches
            // memory first cuts its slice to the size of the access, which needs no alignment.
            unsafe { $body }
        }
    )*};
}

pub(crate) mod ice2;
pub(crate) mod skinny;
