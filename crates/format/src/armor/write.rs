use std::io::{self, ErrorKind, IoSlice, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{BEGIN, END};
use crate::Error;

const LINE_CHARACTERS: usize = 64;
const LINE_BYTES: usize = 48;

/// An output, which may be armored.
pub(crate) struct Sink<W> {
    output: W,
    armor: Option<Armor>,
}

struct Armor {
    /// Bytes that do not fill a line yet.
    pending: Vec<u8>,
    /// Lines that wait to be written.
    text: Vec<u8>,
}

impl Armor {
    fn encode(&mut self, len: usize) {
        for bytes in self.pending[..len].chunks(LINE_BYTES) {
            let mut line = [0; LINE_CHARACTERS];
            let written =
                STANDARD.encode_slice(bytes, &mut line).expect("48 bytes make 64 characters");
            self.text.extend_from_slice(&line[..written]);
            self.text.push(b'\n');
        }
        self.pending.drain(..len);
    }
}

impl<W: Write> Sink<W> {
    pub fn new(output: W, armored: bool) -> Self {
        Self {
            output,
            armor: armored.then(|| Armor { pending: Vec::new(), text: [BEGIN, b"\n"].concat() }),
        }
    }

    /// Writes all of `pieces`, in one system call where the output allows.
    pub fn put(&mut self, pieces: &mut [IoSlice<'_>]) -> Result<(), Error> {
        let Some(armor) = &mut self.armor else { return write_all(&mut self.output, pieces) };
        for piece in pieces {
            armor.pending.extend_from_slice(piece);
            armor.encode(armor.pending.len() / LINE_BYTES * LINE_BYTES);
        }
        write_all(&mut self.output, &mut [IoSlice::new(&armor.text)])?;
        armor.text.clear();
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.output.flush().map_err(Error::writing)
    }

    pub fn finish(mut self) -> Result<W, Error> {
        if let Some(armor) = &mut self.armor {
            armor.encode(armor.pending.len());
            write_all(&mut self.output, &mut [&armor.text, END, b"\n"].map(IoSlice::new))?;
        }
        self.flush()?;
        Ok(self.output)
    }
}

fn write_all(output: &mut impl Write, mut pieces: &mut [IoSlice<'_>]) -> Result<(), Error> {
    IoSlice::advance_slices(&mut pieces, 0);
    while !pieces.is_empty() {
        match output.write_vectored(pieces) {
            Ok(0) => return Err(Error::writing(io::Error::from(ErrorKind::WriteZero))),
            Ok(count) => IoSlice::advance_slices(&mut pieces, count),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(Error::writing(error)),
        }
    }
    Ok(())
}
