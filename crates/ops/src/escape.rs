//! Making outside text safe to show.

use std::ffi::OsStr;
use std::fmt::Write;

/// Control characters, and the invisible ones that reorder or hide text.
fn is_harmful(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}')
}

/// Writes harmful characters and invalid UTF-8 as `\xNN`, a byte at a time, as `printf` reads them.
pub fn escape(text: impl AsRef<OsStr>) -> String {
    escape_bytes(text.as_ref().as_encoded_bytes())
}

/// [`escape`] for bytes.
pub fn escape_bytes(text: &[u8]) -> String {
    fn push_bytes(shown: &mut String, bytes: &[u8]) {
        bytes
            .iter()
            .for_each(|byte| write!(shown, "\\x{byte:02x}").expect("a String takes any text"));
    }
    let mut shown = String::new();
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\\' if !cfg!(windows) => shown.push_str("\\\\"),
                _ if is_harmful(character) => {
                    push_bytes(&mut shown, character.encode_utf8(&mut [0; 4]).as_bytes())
                }
                _ => shown.push(character),
            }
        }
        push_bytes(&mut shown, chunk.invalid());
    }
    shown
}

/// Hides secret keys that were pasted where a name belongs.
pub fn redact(text: &str) -> String {
    // Shorter runs after a prefix are file names such as `sivcrypt-key-1.txt`.
    const SHORTEST_SECRET: usize = 20;
    let mut text = text.to_owned();
    for prefix in ["SIVCRYPT-KEY-1", "SIVCRYPT-SEED-1", "AGE-SECRET-KEY-1", "AGE-SECRET-KEY-PQ-1"] {
        for (at, _) in text.to_ascii_uppercase().rmatch_indices(prefix) {
            let start = at + prefix.len();
            let len = text[start..].bytes().take_while(u8::is_ascii_alphanumeric).count();
            if len >= SHORTEST_SECRET {
                text.replace_range(start..start + len, "[hidden]");
            }
        }
    }
    // A plugin's identity has the plugin's name before its data.
    for (at, prefix) in text.to_ascii_uppercase().rmatch_indices("AGE-PLUGIN-") {
        let is_of_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.+".contains(byte);
        let start = at + prefix.len();
        let end = start + text[start..].bytes().take_while(is_of_word).count();
        if let Some(name) =
            text[start..end].rfind("-1").filter(|name| end - start - name > SHORTEST_SECRET)
        {
            text.replace_range(start + name + 2..end, "[hidden]");
        }
    }
    text
}
