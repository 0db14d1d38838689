//! The ways in which editors and shells store text.

use arbitrary::Arbitrary;

#[derive(Arbitrary, Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Utf8 { bom: bool },
    Utf16 { bom: bool, big_endian: bool },
}

impl Encoding {
    /// UTF-16 is read only with its mark.
    pub fn is_readable(self) -> bool {
        !matches!(self, Self::Utf16 { bom: false, .. })
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let (Self::Utf8 { bom } | Self::Utf16 { bom, .. }) = self;
        let text = [if bom { "\u{feff}" } else { "" }, text].concat();
        let Self::Utf16 { big_endian, .. } = self else { return text.into_bytes() };
        let bytes = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
        text.encode_utf16().flat_map(bytes).collect()
    }
}
