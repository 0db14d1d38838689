//! Unwrapping in order, from pipes and from several copies.

use std::io::{self, IoSliceMut, Read};

use sivcrypt_core::gf256::Multiplier;

use super::group::{Compare, Group};
use super::layout::{BODY_SIZE, Family, GROUP_SIZE};
use super::monitor::RepairMonitor;
use super::source::{BlockSource, SEARCH_LIMIT};
use crate::base::error::Error;
use crate::io::transfer::uninterrupted;

/// Gives the stream, with zeros for the blocks that cannot be rebuilt.
///
/// It passes good blocks on as they come. At a lost one it waits for the group's parity.
pub struct BlockReader<R> {
    /// The file, and then its copies.
    sources: Vec<BlockSource<R>>,
    multiplier: Multiplier,
    monitor: RepairMonitor,
    compare: Compare,
    group: Group,
    /// Once the group is mended, the bytes of it to give.
    mended_len: Option<usize>,
    /// The bytes of the group that were given.
    given: usize,
    is_last_group: bool,
    /// The size of the input, if it is known beforehand.
    size: Option<u64>,
    /// The lost bytes so far.
    gap: u64,
    /// An error that came after some bytes were given.
    postponed: Option<io::Error>,
}

impl<R> BlockReader<R> {
    pub fn family(&self) -> Family {
        self.group.family
    }

    pub fn monitor(&self) -> &RepairMonitor {
        &self.monitor
    }

    /// The file itself.
    pub fn source(&mut self) -> &mut BlockSource<R> {
        &mut self.sources[0]
    }

    /// For when the stream has ended: how much longer the input is than its blocks.
    pub fn foreign_bytes(&self) -> u64 {
        let proper = self.family().offset(self.group.number, self.group.shape().blocks());
        self.size.unwrap_or(0).saturating_sub(proper)
    }
}

impl<R: Read> BlockReader<R> {
    pub fn new(
        source: BlockSource<R>,
        size: Option<u64>,
        multiplier: Multiplier,
    ) -> Result<Self, Error> {
        Ok(Self {
            group: Group::new(source.family)?,
            monitor: source.new_monitor(),
            sources: vec![source],
            multiplier,
            compare: Compare::Damaged,
            mended_len: None,
            given: 0,
            is_last_group: false,
            size,
            gap: 0,
            postponed: None,
        })
    }

    /// Takes blocks from `copies` too, compares all parity with its data, and gives no byte of a
    /// group before the group is in the report.
    pub fn thorough(mut self, copies: Vec<BlockSource<R>>) -> Self {
        self.sources.extend(copies);
        Self { compare: Compare::All, ..self }
    }

    /// How many bytes of one block can be given at once.
    fn at_hand(&self) -> usize {
        let end = match self.mended_len {
            Some(len) => len,
            None if self.compare == Compare::All => 0,
            None => self.group.body(self.given / BODY_SIZE).map_or(0, |_| self.group.known_len()),
        };
        end.saturating_sub(self.given).min(BODY_SIZE - self.given % BODY_SIZE)
    }

    /// Reads until bytes are at hand, the stream ends, or it would have to wait and may not.
    fn advance(&mut self, may_wait: bool) -> io::Result<usize> {
        while self.at_hand() == 0 && (may_wait || self.sources[0].is_ready()) {
            match self.mended_len {
                Some(_) if self.is_last_group => break,
                Some(_) => {
                    self.group.restart(self.group.number + 1);
                    self.sources.iter_mut().for_each(BlockSource::start_next_group);
                    (self.mended_len, self.given) = (None, 0);
                }
                None if self.sources[0].feed(&mut self.group, u64::MAX)? => {}
                None => self.finish_group()?,
            }
        }
        Ok(self.at_hand())
    }

    fn finish_group(&mut self) -> io::Result<()> {
        let (found, group) = (self.group.found, &mut self.group);
        for copy in &mut self.sources[1..] {
            while uninterrupted(|| copy.feed(group, u64::MAX))? {}
        }
        if self.sources.iter().any(BlockSource::has_later_group) {
            group.len.get_or_insert(GROUP_SIZE);
        }
        group.mend(self.multiplier, self.compare)?;

        // One stray block can claim any place, so there are never more zeros than input.
        self.gap += group.gap();
        let inputs = self.sources.iter().map(|source| &source.scanner);
        let seen =
            inputs.map(|input| input.consumed() + if input.has_ended() { 0 } else { SEARCH_LIMIT });
        let gives_up =
            self.gap > seen.max().max(self.size).unwrap_or(0) || group.number == u32::MAX;
        let good_start = || {
            (0..)
                .step_by(BODY_SIZE)
                .find(|&at| at >= group.known_len() || group.body(at / BODY_SIZE).is_none())
        };
        let len = group.known_len();
        self.mended_len = Some(if gives_up { good_start().unwrap_or(0).min(len) } else { len });
        self.is_last_group = gives_up || len < GROUP_SIZE;
        self.monitor.update(|report| {
            group.record(found, report);
            report.displaced |= self.sources[0].has_displaced;
            report.truncated |= gives_up;
        });
        Ok(())
    }
}

impl<R: Read> Read for BlockReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_vectored(&mut [IoSliceMut::new(buffer)])
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        self.postponed.take().map_or(Ok(()), Err)?;
        let mut total = 0;
        for buffer in buffers {
            let mut room = &mut buffer[..];
            while !room.is_empty() {
                let len = match self.advance(total == 0) {
                    Ok(0) => return Ok(total),
                    Ok(len) => len.min(room.len()),
                    Err(error) if total == 0 => return Err(error),
                    Err(error) => {
                        self.postponed = Some(error);
                        return Ok(total);
                    }
                };
                let body = self.group.body(self.given / BODY_SIZE).unwrap_or(&[0; BODY_SIZE]);
                let target;
                (target, room) = room.split_at_mut(len);
                target.copy_from_slice(&body[self.given % BODY_SIZE..][..len]);
                (self.given, total) = (self.given + len, total + len);
            }
        }
        Ok(total)
    }
}
