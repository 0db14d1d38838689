//! Armor that is pasted at the terminal.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use crate::platform::terminal;

const END_LINE: &[u8] = b"-----END SIVCRYPT FILE-----";
const MAX_MIB: u64 = 64;

/// Takes it all before any prompt, which would read a line of it and leave the rest to the shell.
pub fn read(stdin: &File) -> io::Result<Vec<u8>> {
    let (mut input, mut text) = (BufReader::new(stdin.take(MAX_MIB << 20)), Vec::new());
    loop {
        let start = text.len();
        if input.read_until(b'\n', &mut text)? == 0 {
            break;
        }
        if text[start..].windows(END_LINE.len()).any(|part| part == END_LINE) {
            terminal::discard_rest_of_paste(stdin);
            break;
        }
    }
    if input.get_ref().limit() == 0 {
        return Err(io::Error::other(format!("what is pasted has a limit of {MAX_MIB} MiB")));
    }
    Ok(text)
}
