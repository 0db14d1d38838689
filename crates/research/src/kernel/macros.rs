//! Macros that both primitives use.

/// Repeats a block with the index as a constant, so that arrays of vectors stay in registers.
macro_rules! unroll {
    ($index:ident in [$($value:expr),*] $body:block) => {
        $({ let $index: usize = $value; $body })*
    };
}
pub(super) use unroll;

/// Defines methods of a token whose bodies are intrinsics of the token's instruction set. No body
/// may handle a pointer: loads and stores go through `memory`.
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
            // SAFETY: the token proves that the CPU has these instructions, which touch no memory.
            unsafe { $body }
        }
    )*};
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use intrinsics;
