//! What this CPU can do.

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
    #[cfg(target_arch = "x86_64")]
    pub const GFNI: u16 = 1 << 15;
}

/// A set of [`feature`] bits. Only detection adds to one, so holding it proves them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Features(u16);

impl Features {
    pub fn detect() -> Self {
        let wide_multiply =
            if cfg!(target_pointer_width = "64") { feature::WIDE_MULTIPLY } else { 0 };
        Self(wide_multiply | instructions())
    }

    pub fn limited_to(self, allowed: u16) -> Self {
        Self(self.0 & allowed)
    }

    pub fn has(self, all: u16) -> bool {
        self.0 & all == all
    }

    pub fn has_any(self, some: u16) -> bool {
        self.0 & some != 0
    }
}

/// Each test lists everything that the compiler takes the feature to imply.
#[cfg(target_arch = "x86_64")]
fn instructions() -> u16 {
    cpufeatures::new!(ssse3, "ssse3");
    cpufeatures::new!(aes, "ssse3", "aes", "pclmulqdq");
    cpufeatures::new!(avx, "ssse3", "sse4.1", "sse4.2", "avx");
    cpufeatures::new!(avx2, "ssse3", "sse4.1", "sse4.2", "avx", "avx2");
    cpufeatures::new!(wide_aes, "vaes", "vpclmulqdq");
    cpufeatures::new!(avx512, "avx2", "fma", "avx512f", "avx512bw", "avx512vl");
    cpufeatures::new!(ifma, "avx512ifma");
    cpufeatures::new!(gfni, "gfni");
    [
        (ssse3::get(), feature::VECTOR_128),
        (aes::get(), feature::AES),
        (avx::get(), feature::AVX),
        (avx2::get(), feature::AVX2),
        (avx2::get() && wide_aes::get(), feature::WIDE_AES),
        (avx2::get() && avx512::get(), feature::AVX512),
        (avx512::get() && ifma::get(), feature::IFMA),
        (avx2::get() && gfni::get(), feature::GFNI),
    ]
    .iter()
    .fold(0, |all, &(present, bit)| if present { all | bit } else { all })
}

/// The kernels assume little-endian lanes. In Rust, "aes" includes PMULL.
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
fn instructions() -> u16 {
    cpufeatures::new!(aes, "aes");
    feature::VECTOR_128 | if aes::get() { feature::AES } else { 0 }
}

/// Only the operating system can say whether a 32-bit core has NEON.
#[cfg(all(target_arch = "arm", target_os = "linux", target_endian = "little"))]
#[allow(unsafe_code)]
fn instructions() -> u16 {
    use core::ffi::c_ulong;
    const AT_HWCAP: c_ulong = 16;
    const HWCAP_NEON: c_ulong = 1 << 12;
    // SAFETY: this is the C library's signature, and the function accepts any argument.
    unsafe extern "C" {
        safe fn getauxval(kind: c_ulong) -> c_ulong;
    }
    if getauxval(AT_HWCAP) & HWCAP_NEON == 0 { 0 } else { feature::VECTOR_128 }
}

#[cfg(not(any(
    target_arch = "x86_64",
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"),
    all(target_arch = "arm", target_os = "linux", target_endian = "little"),
)))]
fn instructions() -> u16 {
    0
}
