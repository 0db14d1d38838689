//! The one text decoder, for credentials and armor: UTF-8 or UTF-16, with or without a BOM.

use zeroize::Zeroizing;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// The encoding of a text that starts with `start`, and the length of its BOM. Without a BOM,
    /// UTF-16 shows only if every other byte is zero.
    pub fn detect(start: &[u8]) -> (Self, usize) {
        let alternates = |encoding: Self| {
            start.len() >= 4
                && start.len().is_multiple_of(2)
                && encoding.units(start).all(|unit| matches!(unit, 1..=0xff))
        };
        match start {
            [0xef, 0xbb, 0xbf, ..] => (Self::Utf8, 3),
            [0xff, 0xfe, ..] => (Self::Utf16Le, 2),
            [0xfe, 0xff, ..] => (Self::Utf16Be, 2),
            _ if alternates(Self::Utf16Le) => (Self::Utf16Le, 0),
            _ if alternates(Self::Utf16Be) => (Self::Utf16Be, 0),
            _ => (Self::Utf8, 0),
        }
    }

    fn units(self, bytes: &[u8]) -> impl Iterator<Item = u16> {
        let read = if self == Self::Utf16Be { u16::from_be_bytes } else { u16::from_le_bytes };
        bytes.as_chunks().0.iter().map(move |pair| read(*pair))
    }

    /// Moves whole code units from `raw` to `text`, one byte each, for formats that are ASCII.
    pub fn narrow(self, raw: &mut Vec<u8>, text: &mut Vec<u8>) {
        if self == Self::Utf8 {
            return text.append(raw);
        }
        text.extend(self.units(raw).map(|unit| unit.min(0xff) as u8));
        raw.drain(..raw.len() / 2 * 2);
    }
}

/// The whole of `bytes` without its BOM, or `None` if it is not Unicode.
pub(crate) fn decode(bytes: &[u8]) -> Option<Zeroizing<String>> {
    let (encoding, bom) = Encoding::detect(bytes);
    let bytes = &bytes[bom..];
    // Large enough never to grow, which would leave a copy behind.
    let mut text = Zeroizing::new(String::with_capacity(2 * bytes.len()));
    if encoding == Encoding::Utf8 {
        text.push_str(str::from_utf8(bytes).ok()?);
    } else if bytes.len().is_multiple_of(2) {
        for character in char::decode_utf16(encoding.units(bytes)) {
            text.push(character.ok()?);
        }
    } else {
        return None;
    }
    Some(text)
}

/// Whether a person could have typed these bytes, in Unicode or a one-byte code page.
pub(crate) fn is_text(bytes: &[u8]) -> bool {
    let typed = |character: char| !character.is_control() || character.is_ascii_whitespace();
    let non_ascii = bytes.iter().filter(|byte| !byte.is_ascii()).count();
    decode(bytes).is_some_and(|text| text.chars().all(typed))
        || (non_ascii <= bytes.len() / 8
            && bytes.iter().all(|&byte| !byte.is_ascii() || typed(byte.into())))
}
