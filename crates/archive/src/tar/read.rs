//! A tar parser that lends out the reader's own buffers.

use std::io::BufRead;
use std::ops::Range;

use sivcrypt_format::Reader;
use zeroize::Zeroizing;

use super::step::{Step, Steps};
use super::{BLOCK, OPENING, header, pax};
use crate::entry::{Entry, Link, Member};
use crate::error::{Error, Fault};
use crate::limits::{self, Limit};

const BAD_HEADER: Fault = Fault::Malformed("a tar header is invalid");
const BAD_MAP: Fault = Fault::Malformed("the map of a file's holes is invalid");
const BAD_STEPS: Fault = Fault::Malformed("the steps of a patch are invalid");

/// Gets each step with its offset in the file.
pub(crate) type Take<'t> = &'t mut dyn FnMut(u64, Step) -> Result<(), Error>;

pub(crate) struct TarReader<'r, 'a> {
    input: &'r mut Reader<'a>,
    /// The archive's number, for errors.
    number: usize,
    /// The offset of the next byte in the tar.
    pub position: u64,
    /// Where the present member's unread data goes in its file. The next is last.
    extents: Vec<Range<u64>>,
    /// How much of the input's buffer `data` gave last.
    lent: usize,
}

/// A sparse file's map, as far as it has come.
struct Map {
    size: u64,
    /// The member's bytes after the blocks so far.
    left: u64,
    digits: Vec<u8>,
    numbers: Vec<u64>,
}

impl<'r, 'a> TarReader<'r, 'a> {
    /// `input` stands at `position`, which is 0 or the start of a member.
    pub fn new(input: &'r mut Reader<'a>, number: usize, position: u64) -> Self {
        Self { input, number, position, extents: Vec::new(), lent: 0 }
    }

    /// Reads what comes before the first member: the archive's place in its chain.
    pub fn opening(&mut self) -> Result<Link, Error> {
        match self.blocks(OPENING as usize) {
            Ok(blocks) => opening(&blocks).ok_or(Fault::NotAnArchive),
            Err(Fault::Disagreement) => Err(Fault::NotAnArchive),
            Err(fault) => Err(fault),
        }
        .map_err(|fault| fault.of(self.number))
    }

    /// Passes over any unread data. After the last member it reads the input to its end. A patch
    /// counts as one member, whose steps are checked and passed over.
    pub fn next(&mut self) -> Result<Option<Member>, Error> {
        self.next_showing(&mut |_, _| Ok(()))
    }

    /// The next member, which must be as its record says.
    pub fn expect(&mut self, record: &Entry) -> Result<Member, Error> {
        self.next().and_then(|member| self.compare(member, record))
    }

    /// The same, with all of its content shown to `take`, be it a patch or not.
    pub fn expect_showing(&mut self, record: &Entry, take: Take) -> Result<Member, Error> {
        let member = self.next_showing(take).and_then(|member| self.compare(member, record))?;
        while let Some((offset, bytes)) = self.data()? {
            take(offset, Step::New(bytes))?;
        }
        Ok(member)
    }

    fn compare(&self, mut member: Option<Member>, record: &Entry) -> Result<Member, Error> {
        member.iter_mut().for_each(|member| member.entry.is_new = record.is_new);
        member.filter(|member| member.entry == *record).ok_or(Fault::Disagreement.of(self.number))
    }

    fn next_showing(&mut self, take: Take) -> Result<Option<Member>, Error> {
        let (number, mut steps, mut span) = (self.number, Steps::default(), 0);
        loop {
            while self.data()?.is_some() {}
            let padding = self.position.wrapping_neg() as usize % BLOCK;
            let next = self.blocks(padding).and_then(|_| self.member());
            let mut member = match next.map_err(|fault| fault.of(number))? {
                Some(member) if member.is_part || member.entry.patch.is_some() => member,
                _ if span > 0 => return Err(BAD_STEPS.of(number)),
                other => return Ok(other),
            };
            let len = self.extents.pop().map_or(0, |data| data.end as usize);
            let bytes = self.blocks(len).map_err(|fault| fault.of(number))?;
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                let (offset, step) = steps.next(&mut rest).ok_or(BAD_STEPS.of(number))?;
                take(offset, step)?;
            }
            span += member.entry.span;
            if !member.is_part {
                member.entry.span = span;
                let fits = steps.position == member.entry.size;
                return if fits { Ok(Some(member)) } else { Err(BAD_STEPS.of(number)) };
            }
        }
    }

    /// Where the member's unread data goes in its file.
    pub fn extents(&self) -> Vec<Range<u64>> {
        self.extents.iter().rev().cloned().collect()
    }

    /// The next piece of the member's data, with its offset in the file.
    pub fn data(&mut self) -> Result<Option<(u64, &[u8])>, Error> {
        let (number, lent) = (self.number, std::mem::take(&mut self.lent));
        self.consume(lent);
        while self.extents.pop_if(|extent| extent.is_empty()).is_some() {}
        let Some(Range { start, end }) = self.extents.pop() else { return Ok(None) };
        let len = self.peek(end - start).map_err(|fault| fault.of(number))?.len();
        self.extents.push(start + len as u64..end);
        self.lent = len;
        Ok(Some((start, self.peek(len as u64).map_err(|fault| fault.of(number))?)))
    }

    /// At least one byte. A tar that ends early is not what its index says.
    fn peek(&mut self, most: u64) -> Result<&[u8], Fault> {
        match self.input.fill_buf()? {
            [] => Err(Fault::Disagreement),
            bytes => Ok(&bytes[..most.min(bytes.len() as u64) as usize]),
        }
    }

    fn consume(&mut self, len: usize) {
        self.input.consume(len);
        self.position += len as u64;
    }

    /// In something that is no archive, these may be any plaintext.
    fn blocks(&mut self, len: usize) -> Result<Zeroizing<Vec<u8>>, Fault> {
        let mut blocks = Zeroizing::new(Vec::with_capacity(len));
        while blocks.len() < len {
            let piece = self.peek((len - blocks.len()) as u64)?;
            let count = piece.len();
            blocks.extend_from_slice(piece);
            self.consume(count);
        }
        Ok(blocks)
    }

    fn member(&mut self) -> Result<Option<Member>, Fault> {
        let (start, mut block) = (self.position, self.blocks(BLOCK)?);
        if block[..] == [0; BLOCK] {
            return self.closing(start).map(|()| None);
        }
        let mut records = Zeroizing::default();
        let first = header::parse(&block).ok_or(BAD_HEADER)?;
        if first.entry_type().is_pax_local_extensions() {
            let len = first.entry_size().ok().filter(|&len| len > 0).ok_or(BAD_HEADER)?;
            if len > limits::RECORD_BYTES as u64 {
                return Err(Limit::Attributes.into());
            }
            records = self.blocks((len as usize).next_multiple_of(BLOCK))?;
            records.truncate(len as usize);
            block = self.blocks(BLOCK)?;
        }
        let header = header::parse(&block).ok_or(BAD_HEADER)?;
        let (member, stored_len) =
            header::member(header, &records, self.position - start).ok_or(BAD_HEADER)?;
        member.entry.check()?;
        if member.is_sparse {
            let (size, (digits, numbers)) = (member.entry.size, Default::default());
            let mut map = Map { size, left: stored_len, digits, numbers };
            while !map.read(&self.blocks(BLOCK)?).ok_or(BAD_MAP)? {}
            self.extents = map.extents().ok_or(BAD_MAP)?;
            self.extents.reverse();
        } else {
            self.extents.push(0..stored_len);
        }
        Ok(Some(member))
    }

    fn closing(&mut self, start: u64) -> Result<(), Fault> {
        while let bytes @ [_, ..] = self.input.fill_buf()? {
            if bytes.iter().any(|&byte| byte != 0) {
                return Err(Fault::Malformed("data follows the end of the tar"));
            }
            let len = bytes.len();
            self.consume(len);
        }
        if self.position - start >= 2 * BLOCK as u64 { Ok(()) } else { Err(Fault::Disagreement) }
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
    fn extents(&self) -> Option<Vec<Range<u64>>> {
        let (mut extents, mut end, mut total) = (Vec::new(), 0, 0u64);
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
