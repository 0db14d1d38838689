use std::io::{IoSlice, Write};

use base64::Engine;

use super::syntax::{BEGIN, END, LINE_BYTES, LINE_DIGITS, base64};
use crate::base::error::Error;
use crate::io::transfer;

/// Lines encoded in one call: enough for the vector loop, and few enough for the first cache.
const LINES_AT_ONCE: usize = 128;

/// A stretch of armor.
#[derive(Default)]
pub(crate) struct Lines {
    /// Bytes that complete the last line of the stretch before.
    head: Vec<u8>,
    text: Vec<u8>,
    /// Bytes that do not fill a line yet.
    tail: Vec<u8>,
}

impl Lines {
    /// Encodes all lines that lie wholly in `pieces`, which start at `offset` of the block.
    pub fn prepare(&mut self, offset: u64, pieces: &[IoSlice<'_>]) {
        let head_len = (offset.next_multiple_of(LINE_BYTES as u64) - offset) as usize;
        for part in [&mut self.head, &mut self.text, &mut self.tail] {
            part.clear();
        }
        for piece in pieces {
            let (head, rest) = piece.split_at(piece.len().min(head_len - self.head.len()));
            self.head.extend_from_slice(head);
            self.push(rest);
        }
    }

    fn push(&mut self, bytes: &[u8]) {
        let missing = (LINE_BYTES - self.tail.len()) % LINE_BYTES;
        let (completion, rest) = bytes.split_at(missing.min(bytes.len()));
        self.tail.extend_from_slice(completion);
        if self.tail.len() == LINE_BYTES {
            self.end_line();
        }
        let (whole, rest) = rest.split_at(rest.len() / LINE_BYTES * LINE_BYTES);
        self.tail.extend_from_slice(rest);

        let mut digits = [[0; LINE_DIGITS]; LINES_AT_ONCE];
        for bytes in whole.chunks(LINES_AT_ONCE * LINE_BYTES) {
            let len = encode(bytes, digits.as_flattened_mut());
            for line in &digits[..len / LINE_DIGITS] {
                self.text.extend_from_slice(line);
                self.text.push(b'\n');
            }
        }
    }

    fn end_line(&mut self) {
        let mut line = [0; LINE_DIGITS];
        let len = encode(&self.tail, &mut line);
        self.text.extend_from_slice(&line[..len]);
        self.text.push(b'\n');
        self.tail.clear();
    }
}

fn encode(bytes: &[u8], digits: &mut [u8]) -> usize {
    base64().encode_slice(bytes, digits).expect("there is room for four digits to three bytes")
}

/// Writes one block.
pub(crate) struct ArmorWriter<W> {
    output: W,
    lines: Lines,
}

impl<W: Write> ArmorWriter<W> {
    pub fn new(output: W) -> Self {
        Self { output, lines: Lines { text: [BEGIN, b"\n"].concat(), ..Lines::default() } }
    }

    pub fn write(&mut self, pieces: &[IoSlice<'_>]) -> Result<(), Error> {
        pieces.iter().for_each(|piece| self.lines.push(piece));
        self.write_text_and(&[])
    }

    pub fn write_prepared(&mut self, next: &mut Lines) -> Result<(), Error> {
        self.lines.push(&next.head);
        self.lines.tail.append(&mut next.tail);
        self.write_text_and(&next.text)
    }

    fn write_text_and(&mut self, more: &[u8]) -> Result<(), Error> {
        transfer::write_all(&mut self.output, &mut [&self.lines.text, more].map(IoSlice::new))?;
        self.lines.text.clear();
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        transfer::flush(&mut self.output)
    }

    pub fn finish(mut self) -> Result<W, Error> {
        if !self.lines.tail.is_empty() {
            self.lines.end_line();
        }
        self.write_text_and(&[END, b"\n"].concat())?;
        Ok(self.output)
    }
}
