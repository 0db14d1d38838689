//! The names under which a caller chooses kernels.

use core::fmt;

use crate::cpu::{Features, feature};
use crate::kernel::dispatch;

/// Each name with the features that it adds to the names before it, slowest first.
const LEVELS: &[(&str, u16)] = &[
    ("scalar32", 0),
    ("portable", feature::WIDE_MULTIPLY),
    #[cfg(target_arch = "x86_64")]
    ("ssse3", feature::VECTOR_128),
    #[cfg(target_arch = "x86_64")]
    ("aesni", feature::AES),
    #[cfg(target_arch = "x86_64")]
    ("avx", feature::AVX),
    #[cfg(target_arch = "x86_64")]
    ("avx2", feature::AVX2 | feature::WIDE_AES | feature::GFNI),
    #[cfg(target_arch = "x86_64")]
    ("avx512", feature::AVX512 | feature::IFMA),
    #[cfg(any(target_arch = "aarch64", target_arch = "arm"))]
    ("neon", feature::VECTOR_128),
    #[cfg(target_arch = "aarch64")]
    ("armv8", feature::AES),
];

/// The kernels that a cipher may use. Every backend gives the same bytes, in constant time.
///
/// ```
/// use sivcrypt_core::{Aes256GcmSiv, Backend};
///
/// let portable = Backend::capped("portable").unwrap();
/// assert_eq!(portable.aes_kernel(), "portable");
/// let cipher = Aes256GcmSiv::with_backend(&[7; 32].into(), portable);
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Backend {
    features: Features,
}

/// The widest integer vector instructions that a [`Backend`] allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Simd {
    /// Scalar code only.
    None,
    /// x86 SSSE3.
    Ssse3,
    /// x86 AVX2.
    Avx2,
    /// x86 AVX-512 F, BW and VL.
    Avx512,
    /// aarch64 NEON.
    Neon,
}

impl Backend {
    /// The fastest kernels that this CPU can run.
    pub fn detect() -> Self {
        Self { features: Features::detect() }
    }

    /// The fastest kernels that this CPU can run, up to the named one.
    /// Gives `None` if the name is not among [`Backend::names`].
    pub fn capped(name: &str) -> Option<Self> {
        let level = LEVELS.iter().position(|(known, _)| *known == name)?;
        let allowed = LEVELS[..=level].iter().fold(0, |all, (_, added)| all | added);
        Some(Self { features: Features::detect().limited_to(allowed) })
    }

    /// The names of this architecture's backends, slowest first, whether or not this CPU has them.
    pub fn names() -> impl Iterator<Item = &'static str> {
        LEVELS.iter().map(|(name, _)| *name)
    }

    /// Every distinct backend that this CPU can run, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::names().filter_map(|name| Self::capped(name).filter(|backend| backend.name() == name))
    }

    /// The lowest name for which [`Backend::capped`] gives this backend.
    pub fn name(self) -> &'static str {
        LEVELS.iter().rfind(|(_, added)| self.features.has_any(*added)).unwrap_or(&LEVELS[0]).0
    }

    /// The name of the kernel behind AES-GCM-SIV and AES-GCM.
    pub fn aes_kernel(self) -> &'static str {
        dispatch::aes(self.features).name()
    }

    /// The name of the ChaCha20 kernel.
    pub fn chacha_kernel(self) -> &'static str {
        dispatch::chacha(self.features).name()
    }

    /// Whether AES and carry-less multiplication run in hardware.
    pub fn has_aes_hardware(self) -> bool {
        self.features.has(feature::AES)
    }

    /// The vector instructions that code outside this crate may use under this backend.
    pub fn simd(self) -> Simd {
        if self.features.has(feature::AVX512) {
            Simd::Avx512
        } else if self.features.has(feature::AVX2) {
            Simd::Avx2
        } else if !self.features.has(feature::VECTOR_128) || cfg!(target_arch = "arm") {
            Simd::None
        } else if cfg!(target_arch = "aarch64") {
            Simd::Neon
        } else {
            Simd::Ssse3
        }
    }

    pub(crate) fn features(self) -> Features {
        self.features
    }
}

impl Default for Backend {
    fn default() -> Self {
        Self::detect()
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Backend").field(&self.name()).finish()
    }
}
