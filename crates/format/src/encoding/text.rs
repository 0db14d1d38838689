//! Bytes to text: UTF-8, or UTF-16.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use zeroize::Zeroizing;

/// The encoding of a text that starts with `start`, and the length of its BOM. Stored keys and
/// armor may be UTF-16 without a BOM, which shows in every other byte being zero.
pub(crate) fn encoding_of(start: &[u8]) -> (&'static Encoding, usize) {
    Encoding::for_bom(start).unwrap_or_else(|| {
        let (units, odd) = start.as_chunks::<2>();
        let zero_at = |high: usize| {
            let is_latin = |unit: &[u8; 2]| unit[high] == 0 && unit[1 - high] != 0;
            units.len() >= 2 && odd.is_empty() && units.iter().all(is_latin)
        };
        let unmarked = [(1, UTF_16LE), (0, UTF_16BE)].into_iter().find(|(high, _)| zero_at(*high));
        (unmarked.map_or(UTF_8, |(_, encoding)| encoding), 0)
    })
}

/// The whole of `bytes` without its BOM, and whether any of it had to be replaced.
fn convert(bytes: &[u8]) -> (Zeroizing<String>, bool) {
    let mut decoder = encoding_of(bytes).0.new_decoder();
    let room = decoder.max_utf8_buffer_length(bytes.len()).expect("texts are limited in size");
    let mut text = Zeroizing::new(String::with_capacity(room));
    let (_, _, malformed) = decoder.decode_to_string(bytes, &mut text, true);
    (text, malformed)
}

/// Gives `None` if it is not Unicode.
pub(crate) fn decode(bytes: &[u8]) -> Option<Zeroizing<String>> {
    let (text, malformed) = convert(bytes);
    (!malformed).then_some(text)
}

/// For files of keys, whose comments may be in any encoding. Never for a passphrase.
pub(crate) fn decode_lossy(bytes: &[u8]) -> Zeroizing<String> {
    convert(bytes).0
}

/// Whether a person could have typed these bytes, in Unicode or a one-byte code page. It tells a
/// raw key from a passphrase of the same length.
pub(crate) fn is_text(bytes: &[u8]) -> bool {
    const FIRST_IDEOGRAPH: char = '\u{3400}';
    let typed = |character: char| !character.is_control() || character.is_ascii_whitespace();
    // After a BOM nearly any bytes are valid UTF-16, and come out as ideographs with no line end.
    let is_chance = |text: &str| {
        encoding_of(bytes).0 != UTF_8
            && !text.ends_with('\n')
            && text.chars().any(|character| character >= FIRST_IDEOGRAPH)
    };
    let non_ascii = bytes.iter().filter(|byte| !byte.is_ascii()).count();
    decode(bytes).is_some_and(|text| text.chars().all(typed) && !is_chance(&text))
        || (non_ascii <= bytes.len() / 8
            && bytes.iter().all(|&byte| !byte.is_ascii() || typed(byte.into())))
}
