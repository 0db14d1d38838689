use std::io::{self, Write};

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

/// The text that an armored block stands in, such as a mail or a YAML file.
#[derive(Clone)]
pub(crate) struct Surroundings {
    pub(super) encoding: &'static Encoding,
    /// As stored, up to the begin marker.
    pub before: Vec<u8>,
    /// What stands between two lines: their end, and any indentation or quoting.
    pub(super) separator: Vec<u8>,
    /// As stored, from the end marker on. It is known once the block has been read.
    pub after: Vec<u8>,
}

impl Surroundings {
    /// An output that gives a new block the look of the old one.
    pub fn restyle<W: Write>(&self, output: W) -> Restyled<W> {
        let (encoding, separator) = (self.encoding, self.separator.clone());
        Restyled { output, encoding, separator, line_ended: false, text: Vec::new() }
    }
}

/// It leaves out the last line's end, which is part of what comes after the block.
pub(crate) struct Restyled<W> {
    output: W,
    encoding: &'static Encoding,
    separator: Vec<u8>,
    line_ended: bool,
    text: Vec<u8>,
}

impl<W: Write> Write for Restyled<W> {
    fn write(&mut self, block: &[u8]) -> io::Result<usize> {
        self.text.clear();
        for line in block.split_inclusive(|&byte| byte == b'\n') {
            if self.line_ended {
                self.text.extend_from_slice(&self.separator);
            }
            self.line_ended = line.ends_with(b"\n");
            self.text.extend_from_slice(&line[..line.len() - usize::from(self.line_ended)]);
        }
        if self.encoding != UTF_8 {
            let store = if self.encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
            self.text = self.text.iter().flat_map(|&byte| store(byte.into())).collect();
        }
        self.output.write_all(&self.text)?;
        Ok(block.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
