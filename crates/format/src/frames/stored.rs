//! What the segments hold, in pieces of any size.

use std::io;
use std::mem::discriminant;
use std::ops::Range;

use super::table::in_plaintext;
use crate::base::error::{Error, ErrorKind, FrameFault};
use crate::parallel::open::Segments;
use crate::stream::pieces::{EVERYTHING, Next, Pieces};
use crate::stream::release::OnDamage;

pub(super) const DAMAGED_TAIL: Error = Error::Frames(FrameFault::DamagedTail);

pub(super) struct StoredBytes<'a> {
    pub segments: Segments<'a>,
    taken: usize,
    /// What is left of a lost stretch.
    lost: u64,
    /// What earlier passes found beside lost segments, once for each kind.
    faults: Vec<Error>,
}

impl<'a> StoredBytes<'a> {
    pub fn new(segments: Segments<'a>) -> Self {
        Self { segments, taken: 0, lost: 0, faults: Vec::new() }
    }

    pub fn select(&mut self, wanted: Range<u64>, on_damage: OnDamage) -> Result<(), Error> {
        (self.faults, self.taken, self.lost) = (self.faults(), 0, 0);
        self.segments.restart(wanted, on_damage)
    }

    pub fn faults(&self) -> Vec<Error> {
        let mut faults = self.faults.clone();
        for fault in self.segments.findings().other_faults {
            if !faults.iter().any(|known| discriminant(known) == discriminant(&fault)) {
                faults.push(fault);
            }
        }
        faults
    }

    /// Takes some bytes, and says how many and whether they are good. There are none at the end.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<(usize, bool), Error> {
        while self.lost == 0 && self.taken == self.segments.piece().len() {
            self.taken = 0;
            match self.segments.advance()? {
                Next::Piece => {}
                Next::Lost(len) => self.lost = len,
                Next::Idle | Next::End => return Ok((0, false)),
            }
        }
        if self.lost > 0 {
            let count = self.lost.min(buffer.len() as u64);
            self.lost -= count;
            return Ok((count as usize, false));
        }
        let rest = &self.segments.piece()[self.taken..];
        let count = rest.len().min(buffer.len());
        buffer[..count].copy_from_slice(&rest[..count]);
        self.taken += count;
        Ok((count, true))
    }

    /// Takes as many bytes as `buffer` holds, and says whether all were there and good.
    pub fn fill(&mut self, mut buffer: &mut [u8]) -> Result<bool, Error> {
        let mut is_whole = true;
        while !buffer.is_empty() {
            let (count @ 1.., is_good) = self.read(buffer)? else { return Ok(false) };
            (buffer, is_whole) = (&mut buffer[count..], is_whole && is_good);
        }
        Ok(is_whole)
    }

    /// Like [`fill`](Self::fill), for what follows the data frames.
    pub fn fill_from_tail(&mut self, buffer: &mut [u8]) -> Result<(), Error> {
        let is_whole = self.fill(buffer).map_err(|error| in_plaintext(error, None))?;
        if is_whole { Ok(()) } else { Err(DAMAGED_TAIL) }
    }

    /// Reads a range through, and says whether nothing of it is lost.
    pub fn is_whole(&mut self, range: Range<u64>, on_damage: OnDamage) -> Result<bool, Error> {
        self.select(range, on_damage)?;
        self.segments.drain(&mut io::sink())?;
        Ok(self.segments.findings().lost.is_empty())
    }

    /// If other bytes follow the container, only a salvage of all of it finds its end.
    pub fn len(&mut self, on_damage: OnDamage) -> Result<u64, Error> {
        match self.segments.verified_len() {
            Err(fault) if fault.kind() == ErrorKind::Damaged && on_damage == OnDamage::Salvage => {
                self.is_whole(EVERYTHING, on_damage)?;
                let findings = self.segments.findings();
                findings.end_fault.map_or(Ok(findings.reached), |_| Err(DAMAGED_TAIL))
            }
            result => result.map_err(|error| in_plaintext(error, None)),
        }
    }
}
