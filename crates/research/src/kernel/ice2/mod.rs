//! The bulk step of ICE2: block i is `2^i V + AES-128(2^i L, 2^i V + input)`, so every block has its
//! own AES key. The field is POLYVAL's.

#[cfg(target_arch = "aarch64")]
mod armv8;
pub(crate) mod batch;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod hardware;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

use batch::Ice2Kernel;
use sivcrypt_core::Backend;

pub(crate) fn select(backend: Backend) -> &'static dyn Ice2Kernel {
    #[cfg(target_arch = "x86_64")]
    if let Some(kernel) = x86::detect(backend) {
        return kernel;
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(kernel) = armv8::detect(backend) {
        return kernel;
    }
    let _ = backend;
    &portable::Portable
}
