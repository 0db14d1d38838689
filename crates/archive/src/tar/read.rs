//! A tar parser that is written to, since decryption pushes its output.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::mem;
use std::ops::Range;

use zeroize::Zeroizing;

use super::{BLOCK, OPENING, header, pax};
use crate::entry::{Link, Member};
use crate::error::{Error, Fault};
use crate::limits::{self, Limit};

/// Receives members in order. `end` comes only for a member that was whole.
pub(crate) trait Visitor: Send {
    /// Takes the archive's place in its chain.
    fn open(&mut self, _sequence: u64) -> Result<(), Error> {
        Ok(())
    }

    fn begin(&mut self, member: Member) -> Result<(), Error>;

    fn data(&mut self, _offset: u64, _bytes: &[u8]) -> Result<(), Error> {
        Ok(())
    }

    fn end(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

enum Step {
    Opening,
    Header,
    /// Pax records of this length.
    Records(usize),
    Map(Map),
    Data,
    /// In the zeros at the end, which began here.
    Closing(u64),
}

/// A sparse file's map, as far as it has come.
struct Map {
    size: u64,
    /// The member's bytes after the blocks so far.
    left: u64,
    digits: Vec<u8>,
    numbers: Vec<u64>,
}

pub(crate) struct Scanner<V> {
    pub visitor: V,
    /// The archive's number, for errors.
    number: usize,
    pub link: Option<Link>,
    /// The offset of the next byte in the tar.
    pub position: u64,
    /// Why a write failed.
    pub failure: Option<Error>,
    step: Step,
    /// In something that is no archive, these may be any plaintext.
    gathered: Zeroizing<Vec<u8>>,
    records: Option<Vec<u8>>,
    member_start: u64,
    extents: VecDeque<Range<u64>>,
}

const BAD_HEADER: Fault = Fault::Malformed("a tar header is invalid");
const BAD_MAP: Fault = Fault::Malformed("the map of a file's holes is invalid");

impl<V: Visitor> Scanner<V> {
    /// Starts at `position`, which is 0 or the start of a member.
    pub fn new(number: usize, position: u64, visitor: V) -> Self {
        Self {
            visitor,
            number,
            link: None,
            position,
            failure: None,
            step: if position == 0 { Step::Opening } else { Step::Header },
            gathered: Vec::with_capacity(OPENING as usize).into(),
            records: None,
            member_start: position,
            extents: VecDeque::new(),
        }
    }

    /// Whether the tar has come to its proper end.
    pub fn is_closed(&self) -> bool {
        matches!(self.step, Step::Closing(start) if self.position - start >= 2 * BLOCK as u64)
    }

    /// Takes some of `bytes`, and says how many.
    fn take(&mut self, bytes: &[u8]) -> Result<usize, Error> {
        let wanted = match self.step {
            Step::Data => return self.take_data(bytes),
            Step::Closing(_) if bytes.iter().any(|&byte| byte != 0) => {
                return Err(Fault::Malformed("data follows the end of the tar").of(self.number));
            }
            Step::Closing(_) => {
                self.position += bytes.len() as u64;
                return Ok(bytes.len());
            }
            Step::Opening => OPENING as usize,
            Step::Records(len) => len.next_multiple_of(BLOCK),
            Step::Header | Step::Map(_) => BLOCK,
        };
        let taken = bytes.len().min(wanted - self.gathered.len());
        self.gathered.extend_from_slice(&bytes[..taken]);
        self.position += taken as u64;
        if self.gathered.len() == wanted {
            let mut blocks = mem::take(&mut self.gathered);
            let member = self.read_blocks(&blocks).map_err(|fault| fault.of(self.number))?;
            blocks.clear();
            self.gathered = blocks;
            if let (Some(link), OPENING) = (self.link, self.position) {
                self.visitor.open(link.sequence)?;
            }
            member.map_or(Ok(()), |member| self.visitor.begin(member))?;
            self.end_if_whole()?;
        }
        Ok(taken)
    }

    /// After the last extent comes the padding of its block.
    fn take_data(&mut self, bytes: &[u8]) -> Result<usize, Error> {
        let taken = match self.extents.front_mut() {
            Some(extent) => {
                let taken = (extent.end - extent.start).min(bytes.len() as u64);
                self.visitor.data(extent.start, &bytes[..taken as usize])?;
                extent.start += taken;
                if extent.is_empty() {
                    self.extents.pop_front();
                }
                taken
            }
            None => (self.position.wrapping_neg() % BLOCK as u64).min(bytes.len() as u64),
        };
        self.position += taken;
        self.end_if_whole()?;
        Ok(taken as usize)
    }

    fn end_if_whole(&mut self) -> Result<(), Error> {
        let is_aligned = self.position.is_multiple_of(BLOCK as u64);
        if matches!(self.step, Step::Data) && self.extents.is_empty() && is_aligned {
            (self.step, self.member_start) = (Step::Header, self.position);
            self.visitor.end()?;
        }
        Ok(())
    }

    fn read_blocks(&mut self, blocks: &[u8]) -> Result<Option<Member>, Fault> {
        match mem::replace(&mut self.step, Step::Header) {
            Step::Opening => {
                self.link = Some(opening(blocks).ok_or(Fault::NotAnArchive)?);
                self.member_start = OPENING;
            }
            Step::Records(len) => self.records = Some(blocks[..len].to_vec()),
            Step::Map(mut map) => {
                self.step = if map.read(blocks).ok_or(BAD_MAP)? {
                    self.extents = map.extents().ok_or(BAD_MAP)?;
                    Step::Data
                } else {
                    Step::Map(map)
                };
            }
            _ => return self.read_header(blocks),
        }
        Ok(None)
    }

    fn read_header(&mut self, block: &[u8]) -> Result<Option<Member>, Fault> {
        if self.records.is_none() && block == [0; BLOCK] {
            self.step = Step::Closing(self.member_start);
            return Ok(None);
        }
        let header = header::parse(block).ok_or(BAD_HEADER)?;
        if self.records.is_none() && header.entry_type().is_pax_local_extensions() {
            let len = header.entry_size().ok().filter(|&len| len > 0).ok_or(BAD_HEADER)?;
            if len > limits::RECORD_BYTES as u64 {
                return Err(Limit::Attributes.into());
            }
            self.step = Step::Records(len as usize);
            return Ok(None);
        }
        let (records, before) = (self.records.take(), self.position - self.member_start);
        let (member, stored_len) =
            header::member(header, &records.unwrap_or_default(), before).ok_or(BAD_HEADER)?;
        member.entry.check()?;
        self.step = if member.is_sparse {
            let size = member.entry.size;
            Step::Map(Map { size, left: stored_len, digits: Vec::new(), numbers: Vec::new() })
        } else {
            self.extents.extend((stored_len > 0).then_some(0..stored_len));
            Step::Data
        };
        Ok(Some(member))
    }
}

impl<V: Visitor> Write for Scanner<V> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut rest = bytes;
        while !rest.is_empty() && self.failure.is_none() {
            match self.take(rest) {
                Ok(taken) => rest = &rest[taken..],
                Err(error) => self.failure = Some(error),
            }
        }
        if self.failure.is_some() { Err(io::ErrorKind::Other.into()) } else { Ok(bytes.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn opening(blocks: &[u8]) -> Option<Link> {
    let (block, rest) = blocks.split_at(BLOCK);
    let header = header::parse(block).filter(|it| it.entry_type().is_pax_global_extensions())?;
    let mut records = rest.get(..header.entry_size().ok()?.try_into().ok()?)?;
    match pax::take(&mut records)? {
        (b"comment", text) if records.is_empty() => pax::link_from_text(text),
        _ => None,
    }
}

impl Map {
    /// Says whether the map is whole. Its first number counts the pairs after it.
    fn read(&mut self, block: &[u8]) -> Option<bool> {
        self.left = self.left.checked_sub(BLOCK as u64)?;
        for &byte in block {
            if byte != b'\n' {
                self.digits.push(byte);
                continue;
            }
            self.numbers.push(pax::number(&self.digits).filter(|_| self.digits.len() < 20)?);
            self.digits.clear();
            let count = Some(self.numbers[0]).filter(|&n| n <= limits::EXTENTS as u64 + 1)?;
            if self.numbers.len() as u64 > 2 * count {
                return Some(true);
            }
        }
        (self.digits.len() < 20).then_some(false)
    }

    /// Tars disagree about an extent that ends inside a block, so only the last may.
    fn extents(&self) -> Option<VecDeque<Range<u64>>> {
        let (mut extents, mut end, mut total) = (VecDeque::new(), 0, 0u64);
        for &[start, len] in self.numbers[1..].as_chunks().0 {
            if start < end || len > 0 && !total.is_multiple_of(BLOCK as u64) {
                return None;
            }
            end = start.checked_add(len)?;
            total += len;
            extents.extend((len > 0).then_some(start..end));
        }
        (end == self.size && total == self.left).then_some(extents)
    }
}
