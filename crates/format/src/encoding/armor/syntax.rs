//! The markers, and what each character counts as.

use std::sync::LazyLock;

use base64::Engine;

pub(crate) const BEGIN: &[u8] = b"-----BEGIN SIVCRYPT FILE-----";
pub(super) const END: &[u8] = b"-----END SIVCRYPT FILE-----";

/// A line as we write it.
pub(super) const LINE_DIGITS: usize = 64;
pub(super) const LINE_BYTES: usize = LINE_DIGITS / 4 * 3;

/// Armor holds ciphertext, so its base64 need not be constant-time.
pub(super) fn base64() -> &'static impl Engine {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    static ENGINE: LazyLock<base64::engine::Simd> =
        LazyLock::new(|| base64::engine::Simd::standard(base64::engine::general_purpose::PAD));
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    static ENGINE: LazyLock<base64::engine::GeneralPurpose> =
        LazyLock::new(|| base64::engine::general_purpose::STANDARD);
    &*ENGINE
}

/// Without branches or tables, so that a loop over it becomes vector code.
#[inline(always)]
pub(super) fn is_digit(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'/') < 11) | (byte == b'+')
}

/// Indentation, line ends, mail quoting, and the bytes of a no-break space.
#[inline(always)]
pub(super) fn is_filler(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b'>' | 0xc2 | 0xa0)
}

#[inline(always)]
pub(super) fn all_digits(text: &[u8]) -> bool {
    text.iter().fold(true, |all, &byte| all & is_digit(byte))
}

/// How many characters at the start of `text` are of one class.
#[inline(always)]
pub(super) fn run_of(text: &[u8], class: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|&byte| !class(byte)).unwrap_or(text.len())
}
