use std::io::{self, Read};

use base64::Engine;

use super::characters::Characters;
use super::mend::{self, Mender};
use super::surroundings::Surroundings;
use super::syntax::{BEGIN, END, LINE_DIGITS, all_digits, base64, is_digit, is_filler, run_of};
use crate::base::error::{ArmorFault, Error};
use crate::base::limits::MAX_ARMOR_TEXT;
use crate::io::transfer::retry;

/// Digits decoded in one call: few enough to stay in the first cache.
const DIGITS_AT_ONCE: usize = 16 * 1024;

/// A longer gap after the begin marker says nothing about the other lines.
const MAX_SEPARATOR: usize = 256;

/// The base64 digits among the text of a body.
#[derive(Default)]
struct Digits {
    pending: Vec<u8>,
    /// How many came before those.
    decoded: u64,
    /// Characters since the last one.
    gap: usize,
    padded: bool,
}

impl Digits {
    /// Takes from `text` until `wanted` are pending or another character comes, and says how far.
    fn gather(&mut self, text: &[u8], wanted: usize) -> usize {
        let mut rest = text;
        while self.pending.len() < wanted {
            let filler = run_of(rest, is_filler);
            (rest, self.gap) = (&rest[filler..], self.gap + filler);
            // A digit in the same read must not excuse the gap, or the limit would depend on reads.
            if self.gap > MAX_ARMOR_TEXT {
                break;
            }
            let room = &rest[..rest.len().min(wanted - self.pending.len())];
            let len = match room.first_chunk::<LINE_DIGITS>() {
                Some(line) if all_digits(line) && !self.padded => {
                    self.pending.extend_from_slice(line);
                    (rest, self.gap) = (&rest[LINE_DIGITS..], 0);
                    continue;
                }
                _ if room.starts_with(b"=") && self.pending.len() % 4 >= 2 => {
                    self.padded = true;
                    1
                }
                _ if self.padded => 0,
                _ => run_of(room, is_digit),
            };
            if len == 0 {
                break;
            }
            self.pending.extend_from_slice(&rest[..len]);
            (rest, self.gap) = (&rest[len..], 0);
        }
        text.len() - rest.len()
    }

    /// Decodes the whole groups. A padded one can still be invalid, so it is decoded apart, last.
    fn decode(&mut self, bytes: &mut [u8]) -> Result<usize, ArmorFault> {
        let whole = self.pending.len() / 4 * 4;
        let len = if self.padded && whole > 4 { whole - 4 } else { whole };
        self.decoded += len as u64;
        base64().decode_slice(self.pending.drain(..len), bytes).map_err(|_| ArmorFault::BadBase64)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Body,
    AfterEnd,
    Done,
}

/// Reads one block. It reports a fault only after everything before it has been read, and decodes
/// no further than it is asked to, so that it can be made tolerant at any point.
pub(crate) struct ArmorReader<R> {
    text: Characters<R>,
    /// The available characters that are known to start no begin marker.
    searched: usize,
    digits: Digits,
    /// What is left of a group that a short read could not take whole.
    spare: Vec<u8>,
    stage: Stage,
    mender: Option<Mender>,
    /// With a mender: the available characters that it has passed.
    vetted: usize,
    tolerated: Option<ArmorFault>,
    surroundings: Surroundings,
}

impl<R> ArmorReader<R> {
    pub fn tolerate_damage(&mut self) {
        self.mender.get_or_insert_default();
    }

    pub fn tolerated(&self) -> Option<ArmorFault> {
        self.tolerated
    }

    pub fn surroundings(&self) -> &Surroundings {
        &self.surroundings
    }
}

impl<R: Read> ArmorReader<R> {
    /// Looks for a block in an input from which `start` was already read.
    pub fn find(input: R, start: &[u8]) -> Result<Option<Self>, Error> {
        let (text, bom) = Characters::new(input, start);
        let mut reader = Self {
            surroundings: Surroundings {
                encoding: text.encoding,
                before: bom.to_vec(),
                separator: b"\n".to_vec(),
                after: Vec::new(),
            },
            text,
            searched: 0,
            digits: Digits::default(),
            spare: Vec::new(),
            stage: Stage::Body,
            mender: None,
            vetted: 0,
            tolerated: None,
        };
        let Some(at) = retry(|| reader.find_begin())? else { return Ok(None) };
        let Self { text, surroundings, .. } = &mut reader;
        surroundings.before.extend_from_slice(&text.stored()[..at * text.unit_size()]);
        text.consume(at + BEGIN.len());
        let gap = |text: &Characters<R>| run_of(text.available(), is_filler);
        while gap(text) == text.available().len() && gap(text) <= MAX_SEPARATOR && !text.ended {
            retry(|| text.read_more())?;
        }
        if gap(text) <= MAX_SEPARATOR {
            surroundings.separator = text.available()[..gap(text)].to_vec();
        }
        Ok(Some(reader))
    }

    /// Where a begin marker is, unless the end of the input or the limit comes first.
    fn find_begin(&mut self) -> io::Result<Option<usize>> {
        loop {
            let (text, from) = (self.text.available(), self.searched);
            if let Some(at) = text[from..].windows(BEGIN.len()).position(|found| found == BEGIN) {
                self.searched = 0;
                return Ok(Some(from + at).filter(|&at| at <= MAX_ARMOR_TEXT));
            }
            self.searched = text.len().saturating_sub(BEGIN.len());
            if self.text.ended || self.searched > MAX_ARMOR_TEXT {
                return Ok(None);
            }
            self.text.read_more()?;
        }
    }

    /// Lets the mender see the next text, and returns how many characters may be decoded.
    fn decodable(&mut self) -> io::Result<usize> {
        let Some(mender) = &mut self.mender else { return Ok(self.text.available().len()) };
        if self.vetted == 0 {
            while self.text.available().len() < mend::WINDOW && !self.text.ended {
                self.text.read_more()?;
            }
            let text = self.text.available_mut();
            let window = text.len().min(mend::WINDOW);
            let digits_before = self.digits.decoded + self.digits.pending.len() as u64;
            let vetted = mender.vet(&mut text[..window], digits_before);
            self.vetted = if vetted.is_last { usize::MAX } else { vetted.len };
            if vetted.was_damaged {
                self.tolerated.get_or_insert(ArmorFault::BadBase64);
            }
        }
        Ok(self.vetted.min(self.text.available().len()))
    }

    /// Does one step of the body: decodes, reads on, or meets the end marker. There is room for a
    /// group in `bytes`.
    fn advance(&mut self, bytes: &mut [u8]) -> io::Result<Result<usize, ArmorFault>> {
        let (decodable, wanted) = (self.decodable()?, (bytes.len() / 3 * 4).min(DIGITS_AT_ONCE));
        let taken = self.digits.gather(&self.text.available()[..decodable], wanted);
        self.text.consume(taken);
        self.vetted = self.vetted.saturating_sub(taken);
        if self.digits.pending.len() >= 4 {
            return Ok(self.digits.decode(bytes));
        }
        let text = self.text.available();
        Ok(match (END.starts_with(text), self.text.ended) {
            _ if self.digits.gap > MAX_ARMOR_TEXT => Err(ArmorFault::TooMuchText),
            _ if taken > 0 => Ok(0),
            _ if text.starts_with(END) => {
                self.stage = Stage::AfterEnd;
                if self.digits.pending.is_empty() { Ok(0) } else { Err(ArmorFault::BadBase64) }
            }
            (true, false) => self.text.read_more().map(|()| Ok(0))?,
            (true, true) => Err(ArmorFault::MissingEnd),
            _ if text.starts_with(b"--") => Err(ArmorFault::MissingEnd),
            _ => Err(ArmorFault::BadBase64),
        })
    }

    fn check_what_follows(&mut self) -> io::Result<Result<usize, ArmorFault>> {
        let second_block = self.find_begin()?.is_some();
        self.stage = Stage::Done;
        self.surroundings.after = self.text.stored()[END.len() * self.text.unit_size()..].to_vec();
        Ok(match (second_block, self.text.ended) {
            (true, _) => Err(ArmorFault::SecondBlock),
            (false, false) => Err(ArmorFault::TooMuchText),
            (false, true) => Ok(0),
        })
    }

    fn read_groups(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        loop {
            let step = match self.stage {
                Stage::Body => self.advance(bytes)?,
                Stage::AfterEnd => self.check_what_follows()?,
                Stage::Done => return Ok(0),
            };
            match step {
                Ok(0) => {}
                Ok(count) => return Ok(count),
                Err(fault) if self.mender.is_some() => {
                    self.tolerated.get_or_insert(fault);
                    self.stage = Stage::Done;
                }
                Err(fault) => return Err(Error::Armor(fault).into()),
            }
        }
    }
}

impl<R: Read> Read for ArmorReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.spare.is_empty() {
            let mut group = [0; 3];
            if buffer.len() >= group.len() {
                return self.read_groups(buffer);
            }
            let count = self.read_groups(&mut group)?;
            self.spare.extend_from_slice(&group[..count]);
        }
        let count = self.spare.as_slice().read(buffer)?;
        self.spare.drain(..count);
        Ok(count)
    }
}
