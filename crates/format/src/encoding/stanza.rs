//! The stanzas of age: `-> WORD WORD...`, then base64 in lines of 64, of which the last is shorter.

use std::io::{self, ErrorKind, Read};

use base64ct::{Base64Unpadded, Encoding};
use zeroize::Zeroizing;

const COLUMNS: usize = 64;
const BYTES_OF_A_LINE: usize = 48;

/// For the first line, and again for the body.
const MAX_PART: usize = 8192;

pub(crate) struct Stanza {
    /// At least one, each of visible ASCII.
    pub words: Vec<String>,
    pub body: Zeroizing<Vec<u8>>,
}

pub(crate) fn malformed(what: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("it breaks the protocol: {what}"))
}

/// A byte at a time, so that no buffer of ours takes more than the stanza.
fn read_line(input: &mut impl Read, limit: usize) -> io::Result<Zeroizing<Vec<u8>>> {
    let (mut line, mut byte) = (Zeroizing::new(Vec::with_capacity(limit)), [0]);
    loop {
        input.read_exact(&mut byte)?;
        match byte {
            [b'\n'] => return Ok(line),
            _ if line.len() == limit => return Err(malformed("a line is too long")),
            [byte] => line.push(byte),
        }
    }
}

pub(crate) fn read(input: &mut impl Read) -> io::Result<Stanza> {
    let line = read_line(input, MAX_PART)?;
    let words = str::from_utf8(&line).ok().and_then(|line| line.strip_prefix("-> "));
    let words: Vec<_> = words.unwrap_or_default().split(' ').map(String::from).collect();
    if words.iter().any(|word| word.is_empty() || !word.bytes().all(|b| b.is_ascii_graphic())) {
        return Err(malformed("a line is no command"));
    }
    let mut body = Zeroizing::new(Vec::with_capacity(MAX_PART));
    while body.len() + BYTES_OF_A_LINE <= MAX_PART {
        let (line, mut bytes) = (read_line(input, COLUMNS)?, Zeroizing::new([0; BYTES_OF_A_LINE]));
        let decoded = Base64Unpadded::decode(&*line, &mut *bytes);
        body.extend(decoded.map_err(|_| malformed("a body is not base64"))?);
        if line.len() < COLUMNS {
            return Ok(Stanza { words, body });
        }
    }
    Err(malformed("a body is too long"))
}

/// All the stanzas of a text, or `None` if it holds anything else.
pub(crate) fn parse_all(mut text: &[u8]) -> Option<Vec<Stanza>> {
    std::iter::from_fn(|| (!text.is_empty()).then(|| read(&mut text).ok())).collect()
}

pub(crate) fn encode(words: &[&str], body: &[u8]) -> Zeroizing<Vec<u8>> {
    // With room for all, so that growing leaves no copy behind.
    let first_line: usize = words.iter().map(|word| 1 + word.len()).sum();
    let mut text = Zeroizing::new(Vec::with_capacity(first_line + 2 * body.len() + 8));
    text.extend(b"->");
    words.iter().for_each(|word| text.extend([b' '].iter().chain(word.as_bytes())));
    text.push(b'\n');
    let (full, last) = body.split_at(body.len() - body.len() % BYTES_OF_A_LINE);
    for bytes in full.chunks(BYTES_OF_A_LINE).chain([last]) {
        let mut line = Zeroizing::new([0; COLUMNS]);
        text.extend(Base64Unpadded::encode(bytes, &mut *line).expect("a line fits").bytes());
        text.push(b'\n');
    }
    text
}
