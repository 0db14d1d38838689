//! CPU detection. Nothing else can create a [`Backend`], so holding one proves its features.

use core::fmt;

use crate::kernel;

/// One thing that a kernel can need.
pub(crate) mod feature {
    /// A 64 x 64 bit multiplier.
    pub const WIDE_MULTIPLY: u16 = 1;
    /// SSSE3, or NEON.
    pub const VECTOR_128: u16 = 1 << 1;
    /// AES rounds and carry-less multiplication, on single blocks.
    pub const AES: u16 = 1 << 2;
    pub const AVX2: u16 = 1 << 4;
    /// AVX-512 F, BW and VL.
    pub const AVX512: u16 = 1 << 6;
    #[cfg(target_arch = "x86_64")]
    pub const AVX: u16 = 1 << 3;
    /// VAES and VPCLMULQDQ.
    #[cfg(target_arch = "x86_64")]
    pub const WIDE_AES: u16 = 1 << 5;
    #[cfg(target_arch = "x86_64")]
    pub const IFMA: u16 = 1 << 7;
}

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
    ("avx2", feature::AVX2 | feature::WIDE_AES),
    #[cfg(target_arch = "x86_64")]
    ("avx512", feature::AVX512 | feature::IFMA),
    #[cfg(target_arch = "aarch64")]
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
    features: u16,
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
        let wide_multiply =
            if cfg!(target_pointer_width = "64") { feature::WIDE_MULTIPLY } else { 0 };
        Self { features: wide_multiply | cpu_features() }
    }

    /// The fastest kernels that this CPU can run, up to the named one.
    /// Gives `None` if the name is not among [`Backend::names`].
    pub fn capped(name: &str) -> Option<Self> {
        let level = LEVELS.iter().position(|(known, _)| *known == name)?;
        let allowed = LEVELS[..=level].iter().fold(0, |all, (_, added)| all | added);
        Some(Self { features: Self::detect().features & allowed })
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
        LEVELS.iter().rfind(|(_, added)| self.features & added != 0).unwrap_or(&LEVELS[0]).0
    }

    /// The name of the kernel behind AES-GCM-SIV and AES-GCM.
    pub fn aes_kernel(self) -> &'static str {
        kernel::aes::select(self).name()
    }

    /// The name of the ChaCha20 kernel.
    pub fn chacha_kernel(self) -> &'static str {
        kernel::chacha::select(self).name()
    }

    /// Whether AES and carry-less multiplication run in hardware.
    pub fn has_aes_hardware(self) -> bool {
        self.has(feature::AES)
    }

    /// The vector instructions that code outside this crate may use under this backend.
    pub fn simd(self) -> Simd {
        if self.has(feature::AVX512) {
            Simd::Avx512
        } else if self.has(feature::AVX2) {
            Simd::Avx2
        } else if !self.has(feature::VECTOR_128) {
            Simd::None
        } else if cfg!(target_arch = "aarch64") {
            Simd::Neon
        } else {
            Simd::Ssse3
        }
    }

    pub(crate) fn has(self, features: u16) -> bool {
        self.features & features == features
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

/// Each test lists everything that the compiler takes the feature to imply.
#[cfg(target_arch = "x86_64")]
fn cpu_features() -> u16 {
    cpufeatures::new!(ssse3, "ssse3");
    cpufeatures::new!(aes, "ssse3", "aes", "pclmulqdq");
    cpufeatures::new!(avx, "ssse3", "sse4.1", "sse4.2", "avx");
    cpufeatures::new!(avx2, "ssse3", "sse4.1", "sse4.2", "avx", "avx2");
    cpufeatures::new!(wide_aes, "vaes", "vpclmulqdq");
    cpufeatures::new!(avx512, "avx2", "fma", "avx512f", "avx512bw", "avx512vl");
    cpufeatures::new!(ifma, "avx512ifma");
    [
        (ssse3::get(), feature::VECTOR_128),
        (aes::get(), feature::AES),
        (avx::get(), feature::AVX),
        (avx2::get(), feature::AVX2),
        (avx2::get() && wide_aes::get(), feature::WIDE_AES),
        (avx2::get() && avx512::get(), feature::AVX512),
        (avx512::get() && ifma::get(), feature::IFMA),
    ]
    .iter()
    .fold(0, |all, &(present, bit)| if present { all | bit } else { all })
}

/// The kernels assume little-endian lanes. In Rust, "aes" includes PMULL.
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
fn cpu_features() -> u16 {
    cpufeatures::new!(aes, "aes");
    feature::VECTOR_128 | if aes::get() { feature::AES } else { 0 }
}

#[cfg(not(any(
    target_arch = "x86_64",
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little")
)))]
fn cpu_features() -> u16 {
    0
}
