//! Naming the cause when an input has neither the magic nor armor.

use zeroize::Zeroizing;

use crate::base::error::{Error, Foreign};
use crate::base::limits::MAGIC;

/// How many leading bytes `diagnose` looks at.
pub(crate) const PREVIEW: usize = 64;

pub(crate) fn diagnose(start: &[u8]) -> Error {
    let foreign = |kind| Error::NotSivcrypt(kind);
    if start.is_empty() {
        return foreign(Foreign::Empty);
    }
    if MAGIC.starts_with(start) {
        return Error::TruncatedHeader;
    }
    if let Some(kind) = mangling(start) {
        return foreign(kind);
    }
    if start.iter().zip(MAGIC).filter(|(byte, magic)| *byte == magic).count() == MAGIC.len() - 1 {
        return Error::DamagedHeader;
    }
    let starts = |signatures: &[&str]| {
        signatures
            .iter()
            .any(|signature| start.trim_ascii_start().starts_with(signature.as_bytes()))
    };
    foreign(match start {
        _ if starts(&["age-encryption.org/", "-----BEGIN AGE ENCRYPTED FILE"]) => Foreign::Age,
        _ if starts(&["Salted__", "U2FsdGVkX1"]) => Foreign::OpenSsl,
        _ if starts(&["-----BEGIN PGP"]) => Foreign::Gpg,
        [1..0x80, 0, 1..0x80, 0, 1..0x80, 0, ..] | [0, 1..0x80, 0, 1..0x80, 0, 1..0x80, ..] => {
            Foreign::UnmarkedUtf16
        }
        // A session key packet: its tag, a length of one or two bytes, and its version.
        [0x84 | 0x8c | 0xc1 | 0xc3, _, 3..=6, ..] | [0x85 | 0xc1, _, _, 3 | 6, ..] => Foreign::Gpg,
        _ => Foreign::Unknown,
    })
}

/// The magic's letters survive any conversion, and what surrounds them tells which one it was.
fn mangling(start: &[u8]) -> Option<Foreign> {
    // The input may be a key.
    let mut squeezed = Zeroizing::new(Vec::with_capacity(16));
    squeezed.extend(start.iter().copied().filter(|&byte| byte != 0).take(16));
    let at = squeezed.windows(3).take(8).position(|letters| letters == b"SIV")?;
    let after = &squeezed[at + 3..];
    let line_end = after.iter().take_while(|byte| b"\r\n".contains(byte)).count();
    if line_end == 0 || after.get(line_end) != Some(&0x1a) {
        return None;
    }
    match &squeezed[..at] {
        _ if start[..at + 3].contains(&0) => Some(Foreign::PowerShell),
        [0x09] => Some(Foreign::TextMode),
        [0x89] if after.get(line_end + 1).is_some_and(|byte| b"\r\n".contains(byte)) => {
            Some(Foreign::TextMode)
        }
        [] | [b'?'] | [_, _, ..] => Some(Foreign::PowerShell),
        [_] => None,
    }
}
