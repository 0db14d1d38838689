//! SKINNY-128-384 on many blocks at once, each with its own tweakey.

pub(crate) mod batch;
mod lanes;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod rounds;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod shuffles;
mod tables;
#[cfg(target_arch = "x86_64")]
mod x86;

use batch::SkinnyKernel;
use sivcrypt_core::Backend;

pub(crate) fn select(backend: Backend) -> &'static dyn SkinnyKernel {
    #[cfg(target_arch = "x86_64")]
    if let Some(kernel) = x86::detect(backend) {
        return kernel;
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(kernel) = neon::detect(backend) {
        return kernel;
    }
    let _ = backend;
    &portable::Portable
}
