//! Wrapping a stream in blocks.

use std::io::{self, IoSlice, Write};

use sivcrypt_core::gf256::Multiplier;

use super::layout::{BODY, BODY_SIZE, BlockLabel, Family, GROUP_BLOCKS, GROUP_SIZE};
use super::parity::{Parity, STRETCH, Sent};
use super::run::{RUN_SIZE, Stretch};
use crate::base::error::Error;
use crate::base::threads::Threads;

/// What a writer comes to take beside the parity: two stretches, and a thread's runs.
pub const MEMORY: usize = 2 * STRETCH * BODY_SIZE + 3 * RUN_SIZE;

/// Sends each data block on as soon as it is full.
///
/// Only [`finish`](Self::finish) writes the last group's end. After an error it must be dropped.
pub struct BlockWriter<W> {
    output: W,
    /// The id is set when the first block is complete.
    family: Family,
    /// The bytes that were taken, and those of them that fill no block yet.
    len: u64,
    carry: Vec<u8>,
    /// The blocks that were written, and are not yet in the parity.
    stretch: Vec<Sent>,
    spare_runs: Vec<Stretch>,
    parity: Parity,
    /// With no other thread to help, a stretch is not kept for later, and is short to save memory.
    is_alone: bool,
}

/// The work on one piece of the stream that can be done ahead of its turn to be written. It can do
/// any only after it has been through the writer once.
#[derive(Default)]
pub struct Ahead(Option<(Stretch, Family, Parity)>);

impl Ahead {
    /// `pieces` start at `offset` in the stream.
    pub fn prepare(&mut self, offset: u64, pieces: &[IoSlice<'_>]) {
        if let Some((run, family, parity)) = &mut self.0 {
            parity.help();
            run.fill(offset, pieces);
            run.label_inner(*family);
        }
    }
}

impl<W: Write> BlockWriter<W> {
    /// `percent` is from 1 to 100.
    pub fn new(
        output: W,
        percent: u8,
        multiplier: Multiplier,
        threads: Threads,
    ) -> Result<Self, Error> {
        let family = Family { id: [0; 8], percent };
        let (carry, stretch, spare_runs) = Default::default();
        let parity = Parity::new(family.full_shape(), multiplier)?;
        Ok(Self {
            output,
            family,
            len: 0,
            carry,
            stretch,
            spare_runs,
            parity,
            is_alone: threads.count(2) == 1,
        })
    }

    /// Writes `pieces`, which `ahead` has prepared.
    pub fn write_prepared(&mut self, pieces: &[IoSlice<'_>], ahead: &mut Ahead) -> io::Result<()> {
        let len: u64 = pieces.iter().map(|piece| piece.len() as u64).sum();
        match ahead.0.take() {
            Some((run, ..)) if (run.start, run.end) == (self.len, self.len + len) => {
                self.send(run)?
            }
            _ => pieces.iter().try_for_each(|piece| self.write_all(piece))?,
        }
        if self.len >= BODY_SIZE as u64 {
            ahead.0 = Some((self.spare_run()?, self.family, self.parity.clone()));
        }
        Ok(())
    }

    /// Writes the last data block, which is never full, and the parity.
    pub fn finish(mut self) -> io::Result<W> {
        let (mut run, filled) = (self.spare_run()?, self.carry.len());
        run.fill(self.len - filled as u64, &[IoSlice::new(&self.carry)]);
        run.blocks[0][BODY][filled..].fill(0);
        self.label_first(&mut run, filled);
        self.output.write_all(&run.blocks[0])?;
        let (group, len) = (self.len / GROUP_SIZE as u64, (self.len % GROUP_SIZE as u64) as usize);
        self.stretch.push((run, len / BODY_SIZE..len / BODY_SIZE + 1));
        self.end_group(group, len)?;
        Ok(self.output)
    }

    fn spare_run(&mut self) -> Result<Stretch, Error> {
        self.spare_runs.pop().map_or_else(Stretch::new, Ok)
    }

    fn label_first(&mut self, run: &mut Stretch, len: usize) {
        if run.first() == 0 {
            self.family = Family::of_stream(&run.blocks[0][BODY][..len], self.family.percent);
        }
        run.label(0, self.family, len);
    }

    /// Joins the next run to the one before, and writes its full blocks.
    fn send(&mut self, mut run: Stretch) -> io::Result<()> {
        run.blocks[0][BODY][..self.carry.len()].copy_from_slice(&self.carry);
        let (first, count) = (run.first(), run.ended());
        self.len = run.end;
        run.blocks[count][BODY][..(run.end % BODY_SIZE as u64) as usize]
            .clone_into(&mut self.carry);
        if count == 0 {
            self.spare_runs.push(run);
            return Ok(());
        }
        self.label_first(&mut run, BODY_SIZE);
        if first == 0 {
            run.label_inner(self.family);
        }

        let (group, position) =
            (first / GROUP_BLOCKS as u64, (first % GROUP_BLOCKS as u64) as usize);
        let fitting = count.min(GROUP_BLOCKS - position);
        self.output.write_all(run.blocks[..fitting].as_flattened())?;
        if position + fitting < GROUP_BLOCKS {
            let most = if self.is_alone { STRETCH * 2 / 3 } else { STRETCH };
            self.stretch.push((run, position..position + fitting));
            if position + fitting - self.stretch[0].1.start >= most {
                self.end_stretch(0, GROUP_SIZE);
            }
            return Ok(());
        }
        let (mut next, left) = (self.spare_run()?, count - fitting);
        next.blocks.grow_to(left);
        next.blocks[..left].copy_from_slice(&run.blocks[fitting..count]);
        self.stretch.push((run, position..GROUP_BLOCKS));
        self.end_group(group, GROUP_SIZE)?;
        self.output.write_all(next.blocks[..left].as_flattened())?;
        self.stretch.push((next, 0..left));
        Ok(())
    }

    fn end_stretch(&mut self, group: u32, len: usize) {
        let shape = self.family.shape(group, len);
        let mut done = self.parity.add(std::mem::take(&mut self.stretch), shape);
        if self.is_alone {
            done.extend(self.parity.add(Vec::new(), shape));
        }
        self.spare_runs.extend(done.into_iter().map(|(run, _)| run));
    }

    fn end_group(&mut self, group: u64, count: usize) -> io::Result<()> {
        let group = u32::try_from(group).map_err(|_| io::ErrorKind::FileTooLarge)?;
        self.end_stretch(group, count);
        self.parity.finish_group(|blocks| {
            for (position, block) in (self.family.shape(group, count).data..).zip(&mut *blocks) {
                BlockLabel { family: self.family, group, position, count }.write(block);
            }
            self.output.write_all(blocks.as_flattened())
        })
    }
}

impl<W: Write> Write for BlockWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (mut run, len) = (self.spare_run()?, bytes.len().min(RUN_SIZE));
        run.fill(self.len, &[IoSlice::new(&bytes[..len])]);
        run.label_inner(self.family);
        self.send(run).map(|()| len)
    }

    /// A block that is not full stays here.
    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
