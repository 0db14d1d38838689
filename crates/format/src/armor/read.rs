use std::io::{self, IoSliceMut, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{BEGIN, END};
use crate::header::MAGIC;
use crate::input::{read_fully, retry};
use crate::sniff::{self, PREVIEW};
use crate::text::Encoding;
use crate::{ArmorFault, Error, Header};

/// The most text before the block, after it, or without any base64 inside it.
const TEXT_LIMIT: usize = 1 << 20;
const CHUNK: usize = 64 * 1024;

/// A container's bytes, whether or not they came armored.
pub(crate) enum Unwrapped<R> {
    Binary(R),
    Armored(Box<Dearmor<R>>),
}

impl<R: Read> Unwrapped<R> {
    /// Reads the header, and leaves the input at the payload.
    pub fn open(mut input: R) -> Result<(Header, Self), Error> {
        let mut start = [0; PREVIEW];
        let mut len = read_fully(&mut input, &mut start[..MAGIC.len()])?;
        if start.starts_with(&MAGIC) {
            return Ok((Header::read_after_magic(&mut input)?, Self::Binary(input)));
        }
        if len == MAGIC.len() {
            len += read_fully(&mut input, &mut start[len..])?;
        }
        let mut armored = Dearmor::new(input, &start[..len]);
        if len < PREVIEW || !retry(|| armored.find_begin())? {
            return Err(sniff::diagnose(&start[..len]));
        }
        let mut magic = [0; MAGIC.len()];
        match read_fully(&mut armored, &mut magic)? {
            _ if magic == MAGIC => {
                Ok((Header::read_after_magic(&mut armored)?, Self::Armored(Box::new(armored))))
            }
            len => Err(sniff::diagnose(&magic[..len])),
        }
    }
}

impl<R> Unwrapped<R> {
    /// From here on, faults in the armor only show as segments that fail.
    pub fn tolerate_faults(&mut self) {
        if let Self::Armored(armored) = self {
            armored.tolerant = true;
        }
    }
}

impl<R: Read> Read for Unwrapped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        match self {
            Self::Binary(input) => input.read_vectored(buffers),
            Self::Armored(armored) => armored.read_vectored(buffers),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Digit,
    /// Indentation, line ends, mail quoting, and the bytes of a no-break space.
    Filler,
    Other,
}

const CLASSES: [Class; 256] = {
    let (mut classes, mut byte) = ([Class::Other; 256], 0);
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'+' | b'/' => Class::Digit,
            b' ' | b'\t' | b'\r' | b'\n' | b'>' | 0xc2 | 0xa0 => Class::Filler,
            _ => Class::Other,
        };
        byte += 1;
    }
    classes
};

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Body,
    AfterEnd,
    Done,
}

/// The decoder. It reports a fault only after everything before it has been read.
pub(crate) struct Dearmor<R> {
    input: R,
    encoding: Encoding,
    input_ended: bool,
    /// The queues between the steps: input bytes, characters, base64 digits, container bytes.
    raw: Vec<u8>,
    text: Vec<u8>,
    digits: Vec<u8>,
    decoded: io::Cursor<Vec<u8>>,
    /// Characters since the last base64 digit.
    skipped: usize,
    padded: bool,
    stage: Stage,
    tolerant: bool,
}

impl<R: Read> Dearmor<R> {
    fn new(input: R, start: &[u8]) -> Self {
        let (encoding, bom) = Encoding::detect(start);
        Self {
            input,
            encoding,
            input_ended: false,
            raw: start[bom..].to_vec(),
            text: Vec::new(),
            digits: Vec::new(),
            decoded: io::Cursor::default(),
            skipped: 0,
            padded: false,
            stage: Stage::Body,
            tolerant: false,
        }
    }

    fn read_text(&mut self) -> io::Result<()> {
        let held = self.raw.len();
        self.raw.resize(held + CHUNK, 0);
        let result = self.input.read(&mut self.raw[held..]);
        self.raw.truncate(held + result.as_ref().map_or(0, |count| *count));
        self.input_ended = result? == 0;
        self.encoding.narrow(&mut self.raw, &mut self.text);
        Ok(())
    }

    /// Skips to just after a begin line, unless the input or the limit comes first.
    fn find_begin(&mut self) -> io::Result<bool> {
        loop {
            if let Some(at) = self.text.windows(BEGIN.len()).position(|window| window == BEGIN) {
                self.text.drain(..at + BEGIN.len());
                return Ok(std::mem::take(&mut self.skipped) + at <= TEXT_LIMIT);
            }
            self.skipped += self.text.drain(..self.text.len().saturating_sub(BEGIN.len())).len();
            if self.input_ended || self.skipped > TEXT_LIMIT {
                return Ok(false);
            }
            self.read_text()?;
        }
    }

    /// Moves digits from `text` to `digits` up to the first other character, and decodes them.
    fn decode_text(&mut self) -> Result<(), ArmorFault> {
        let mut rest = &self.text[..];
        loop {
            let run = |rest: &[u8], class| {
                rest.iter()
                    .position(|&byte| CLASSES[usize::from(byte)] != class)
                    .unwrap_or(rest.len())
            };
            let filler = run(rest, Class::Filler);
            (rest, self.skipped) = (&rest[filler..], self.skipped + filler);
            // A digit in the same read must not excuse the run, or the limit would depend on reads.
            if self.skipped > TEXT_LIMIT {
                break;
            }
            let padding = rest.starts_with(b"=") && self.digits.len() % 4 >= 2;
            let len =
                if padding || self.padded { usize::from(padding) } else { run(rest, Class::Digit) };
            if len == 0 {
                break;
            }
            self.digits.extend_from_slice(&rest[..len]);
            (rest, self.skipped) = (&rest[len..], 0);
            self.padded |= padding;
        }
        self.text.drain(..self.text.len() - rest.len());

        // A padded group can still be invalid, so it is decoded apart, last.
        let whole = self.digits.len() / 4 * 4;
        let len = if self.padded && whole > 4 { whole - 4 } else { whole };
        self.decoded.set_position(0);
        self.decoded.get_mut().clear();
        let result = STANDARD.decode_vec(self.digits.drain(..len), self.decoded.get_mut());
        result.map_err(|_| {
            self.decoded.get_mut().clear();
            ArmorFault::BadBase64
        })
    }

    /// Does one step of the body: decodes, reads on, or meets the end line.
    fn advance(&mut self) -> io::Result<Result<(), ArmorFault>> {
        let decoding = self.decode_text();
        if decoding.is_err() || !self.decoded.get_ref().is_empty() {
            return Ok(decoding);
        }
        if self.skipped > TEXT_LIMIT {
            return Ok(Err(ArmorFault::TooMuchText));
        }
        if self.text.starts_with(END) {
            (self.stage, self.skipped) = (Stage::AfterEnd, 0);
            return Ok(if self.digits.is_empty() { Ok(()) } else { Err(ArmorFault::BadBase64) });
        }
        Ok(match (END.starts_with(&self.text), self.input_ended) {
            (true, false) => Ok(self.read_text()?),
            (true, true) => Err(ArmorFault::MissingEnd),
            _ if self.text.starts_with(b"--") => Err(ArmorFault::MissingEnd),
            _ if self.tolerant && !self.padded => {
                // Any digit in its place keeps the later segments where they belong.
                self.text[0] = b'A';
                Ok(())
            }
            _ => Err(ArmorFault::BadBase64),
        })
    }

    fn check_trailer(&mut self) -> io::Result<Result<(), ArmorFault>> {
        let second_block = self.find_begin()?;
        self.stage = Stage::Done;
        Ok(match (second_block, self.input_ended) {
            (true, _) => Err(ArmorFault::SecondBlock),
            (false, false) => Err(ArmorFault::TooMuchText),
            (false, true) => Ok(()),
        })
    }
}

impl<R: Read> Read for Dearmor<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.position() == self.decoded.get_ref().len() as u64 {
            let step = match self.stage {
                Stage::Body => self.advance()?,
                Stage::AfterEnd => self.check_trailer()?,
                Stage::Done => break,
            };
            match step {
                Err(_) if self.tolerant => self.stage = Stage::Done,
                step => step.map_err(Error::Armor)?,
            }
        }
        self.decoded.read(buffer)
    }
}
