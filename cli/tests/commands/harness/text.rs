//! Text as editors and shells save it.

pub fn utf16le(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

pub fn utf16be(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()
}

/// Named files that all hold the one credential `line`.
pub fn as_people_save(line: &str) -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("no-line-end", line.into()),
        ("bom", format!("\u{feff}{line}\n").into()),
        ("crlf", format!("{line}\r\n").into()),
        ("powershell", utf16le(&format!("{line}\r\n"))),
        ("big-endian", utf16be(&format!("# café\n{line}\n"))),
        ("comments", format!("\n# nightly\n\n{line}\n\n  # end\n").into()),
        ("spaces", format!(" \t{line}  \n").into()),
        ("double-quotes", format!("\"{line}\" \r\n").into()),
        ("single-quotes", format!("'{line}'\n").into()),
        ("lower-case", line.to_lowercase().into()),
        ("upper-case", line.to_uppercase().into()),
    ]
}
