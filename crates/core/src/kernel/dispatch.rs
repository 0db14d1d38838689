//! The fastest kernel of each kind that a set of features allows.

use super::aes::{self, AesKernel};
use super::chacha::{self, ChaChaKernel};
use super::gf256::{self, Gf256Kernel};
use super::stitched::StitchedKernel;
use crate::cpu::Features;

/// Each kernel's `detect`, fastest first.
type Candidates<Kernel> = &'static [fn(Features) -> Option<&'static Kernel>];

const AES: Candidates<dyn AesKernel> = &[
    #[cfg(target_arch = "x86_64")]
    aes::hardware::avx512::detect,
    #[cfg(target_arch = "x86_64")]
    aes::hardware::avx2::detect,
    #[cfg(target_arch = "x86_64")]
    aes::hardware::aesni::detect,
    #[cfg(target_arch = "aarch64")]
    aes::hardware::armv8::detect,
];

const CHACHA: Candidates<dyn ChaChaKernel> = &[
    #[cfg(target_arch = "x86_64")]
    chacha::avx512::detect,
    #[cfg(target_arch = "x86_64")]
    chacha::avx2::detect,
    #[cfg(target_arch = "x86_64")]
    chacha::ssse3::detect,
    #[cfg(any(target_arch = "aarch64", all(target_arch = "arm", target_os = "linux")))]
    super::arm::neon::detect_chacha,
];

const STITCHED: Candidates<dyn StitchedKernel> = &[
    #[cfg(target_arch = "x86_64")]
    super::stitched::x86::avx2::detect,
    #[cfg(target_arch = "x86_64")]
    super::stitched::x86::ssse3::detect,
    #[cfg(any(target_arch = "aarch64", all(target_arch = "arm", target_os = "linux")))]
    super::arm::neon::detect_stitched,
];

pub(crate) fn aes(features: Features) -> &'static dyn AesKernel {
    AES.iter().find_map(|detect| detect(features)).unwrap_or(&aes::portable::Portable)
}

pub(crate) fn chacha(features: Features) -> &'static dyn ChaChaKernel {
    CHACHA.iter().find_map(|detect| detect(features)).unwrap_or(&chacha::scalar::Scalar)
}

/// `None` where two passes are as fast.
pub(crate) fn stitched(features: Features) -> Option<&'static dyn StitchedKernel> {
    STITCHED.iter().find_map(|detect| detect(features))
}

/// All that the features allow, fastest first. The portable one is always among them.
pub(crate) fn gf256(features: Features) -> impl Iterator<Item = &'static dyn Gf256Kernel> {
    #[cfg(target_arch = "x86_64")]
    let vector = gf256::x86::detect(features);
    #[cfg(target_arch = "aarch64")]
    let vector = gf256::neon::detect(features).into_iter();
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let (vector, _) = (core::iter::empty(), features);
    vector.chain([&gf256::portable::Portable as &dyn Gf256Kernel])
}
