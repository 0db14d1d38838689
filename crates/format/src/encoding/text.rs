//! Bytes to text: UTF-8, or UTF-16 after its byte-order mark.

use encoding_rs::{Encoding, UTF_8};
use zeroize::Zeroizing;

/// The whole of `bytes` without its BOM, and whether any of it had to be replaced.
fn convert(bytes: &[u8]) -> (Zeroizing<String>, bool) {
    let mut decoder = UTF_8.new_decoder();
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

/// Gives `take` each line of a text file with its number, whatever system's line ends it has. What
/// is not Unicode becomes U+FFFD.
pub fn for_each_line(file: &[u8], mut take: impl FnMut(usize, &str)) {
    let text = decode_lossy(file);
    (1..)
        .zip(text.lines().flat_map(|line| line.split('\r')))
        .for_each(|(number, line)| take(number, line));
}

/// Whether a person could have typed these bytes, in Unicode or a one-byte code page. It tells a
/// raw key from a passphrase of the same length.
pub(crate) fn is_text(bytes: &[u8]) -> bool {
    const FIRST_IDEOGRAPH: char = '\u{3400}';
    let typed = |character: char| !character.is_control() || character.is_ascii_whitespace();
    // After a BOM nearly any bytes are valid UTF-16, and come out as ideographs with no line end.
    let is_chance = |text: &str| {
        Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
            && !text.ends_with('\n')
            && text.chars().any(|character| character >= FIRST_IDEOGRAPH)
    };
    let non_ascii = bytes.iter().filter(|byte| !byte.is_ascii()).count();
    decode(bytes).is_some_and(|text| text.chars().all(typed) && !is_chance(&text))
        || (non_ascii <= bytes.len() / 8
            && bytes.iter().all(|&byte| !byte.is_ascii() || typed(byte.into())))
}
