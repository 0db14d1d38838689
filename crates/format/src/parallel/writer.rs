//! Sealing bytes that a caller pushes.

use std::collections::VecDeque;
use std::io::Write;
use std::sync::Arc;

use super::batch::{BATCH_MEMORY, BATCH_SEGMENTS, Batch};
use super::queue::{JOBS_PER_THREAD, Job, Queue};
use super::seal::{self, State, Work};
use super::workers::Item;
use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::base::threads::Helpers;
use crate::base::wiped_box::WipedBox;
use crate::encoding::encoded::Encoded;
use crate::keys::derivation::SharedKeyMaker;
use crate::stream::sealer::Sealer;
use crate::wire::layout::SEGMENT_SIZE;
use crate::wire::params::Flag;
use crate::wire::position::{Place, Position};

/// For each thread.
pub(crate) const MEMORY: usize = 2 * (JOBS_PER_THREAD + 1) * BATCH_MEMORY;

/// Gathers bytes into segments, and seals them. It must not be used after an error.
pub(crate) struct SegmentWriter<W> {
    keys: SharedKeyMaker,
    output: Encoded<W>,
    helpers: Helpers,
    stage: Stage,
    /// The bytes in the first segment, or in the batch that is being filled.
    filled: usize,
}

enum Stage {
    /// The first segment goes into the file key, so nothing is written until it is known.
    First(Buffer),
    Later(WipedBox<Chain>),
}

type Slot = WipedBox<(Batch, State)>;

struct Chain {
    sealer: Sealer,
    queue: Queue<Stitch>,
    filling: Option<Slot>,
    linked: VecDeque<Slot>,
    spare: Vec<Slot>,
    next_index: u64,
}

/// The second pass over one batch, and the first over another.
struct Stitch {
    work: Work,
    linked: Option<Slot>,
    fresh: Option<Slot>,
}

fn item(slot: &mut Slot) -> Item<'_, State> {
    let (batch, state) = &mut **slot;
    (batch, state)
}

impl Job for Stitch {
    type Tools = ();

    fn run(&mut self, (): &mut ()) {
        self.work.run(self.linked.as_mut().map(item), self.fresh.as_mut().map(item));
    }
}

impl<W: Write> SegmentWriter<W> {
    pub fn new(keys: SharedKeyMaker, output: Encoded<W>, helpers: Helpers) -> Result<Self, Error> {
        let stage = Stage::First(Buffer::new(SEGMENT_SIZE)?);
        Ok(Self { keys, output, helpers, stage, filled: 0 })
    }

    /// Says whether the header was still to be made.
    pub fn add_flag(&mut self, flag: Flag) -> bool {
        let is_in_time = matches!(self.stage, Stage::First(_));
        if is_in_time {
            Arc::make_mut(&mut self.keys).binding = self.keys.binding.with(flag);
        }
        is_in_time
    }

    /// It counts only if the header is still to be made.
    pub fn set_place(&mut self, place: Place) {
        if self.add_flag(Flag::EndMark) {
            Arc::make_mut(&mut self.keys).position = Position::InSeries(place);
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<usize, Error> {
        let (place, start) = (self.filled / SEGMENT_SIZE, self.filled % SEGMENT_SIZE);
        let segment = match &mut self.stage {
            Stage::First(segment) => &mut segment[..],
            Stage::Later(chain) => chain.filling()?.slot_mut(place),
        };
        let taken = bytes.len().min(SEGMENT_SIZE - start);
        segment[start..][..taken].copy_from_slice(&bytes[..taken]);
        self.filled += taken;
        match &mut self.stage {
            Stage::First(first) if self.filled == SEGMENT_SIZE => {
                let sealer = Sealer::start(&self.keys, first, &mut self.output)?;
                let (queue, (filling, linked, spare)) =
                    (Queue::new(self.helpers.clone()), Default::default());
                let chain = Chain { sealer, queue, filling, linked, spare, next_index: 1 };
                (self.stage, self.filled) = (Stage::Later(WipedBox::new(chain)), 0);
            }
            Stage::Later(chain) if self.filled == BATCH_SEGMENTS * SEGMENT_SIZE => {
                let full = chain.cut(BATCH_SEGMENTS, None)?;
                chain.pass(full, &mut self.output)?;
                self.filled = 0;
            }
            _ => {}
        }
        Ok(taken)
    }

    /// Writes every segment that is full.
    pub fn flush(&mut self) -> Result<(), Error> {
        if let Stage::Later(chain) = &mut self.stage {
            let (whole, rest) = (self.filled / SEGMENT_SIZE, self.filled % SEGMENT_SIZE);
            if whole > 0 {
                let full = chain.cut(whole, None)?;
                chain.filling()?.slot_mut(0)[..rest].copy_from_slice(&full.0.slot(whole)[..rest]);
                chain.pass(full, &mut self.output)?;
                self.filled = rest;
            }
            chain.drain(&mut self.output)?;
        }
        self.output.flush()
    }

    pub fn finish(mut self) -> Result<W, Error> {
        let output = &mut self.output;
        match &mut self.stage {
            Stage::First(first) => Sealer::start(&self.keys, &mut first[..self.filled], output)?
                .write_trailer(output)?,
            Stage::Later(chain) => {
                let (whole, rest) = (self.filled / SEGMENT_SIZE, self.filled % SEGMENT_SIZE);
                let last = chain.cut(whole + 1, Some(rest))?;
                chain.pass(last, output)?;
                chain.drain(output)?;
                chain.sealer.write_trailer(output)?;
            }
        }
        self.output.finish()
    }
}

impl Chain {
    fn take_filling(&mut self) -> Result<Slot, Error> {
        match self.filling.take().or_else(|| self.spare.pop()) {
            Some(slot) => Ok(slot),
            None => Ok(WipedBox::new((Batch::new(SEGMENT_SIZE, u64::MAX)?, State::default()))),
        }
    }

    fn filling(&mut self) -> Result<&mut Batch, Error> {
        let slot = self.take_filling()?;
        Ok(&mut self.filling.insert(slot).0)
    }

    /// Ends the batch that was being filled.
    fn cut(&mut self, count: usize, ending: Option<usize>) -> Result<Slot, Error> {
        let mut slot = self.take_filling()?;
        (slot.0.first_index, slot.0.count, slot.0.ending) = (self.next_index, count, ending);
        self.next_index += count as u64;
        Ok(slot)
    }

    fn pass(&mut self, fresh: Slot, output: &mut Encoded<impl Write>) -> Result<(), Error> {
        let is_full = fresh.0.count == BATCH_SEGMENTS && fresh.0.ending.is_none();
        let (work, linked) = (Work::new(&self.sealer, output.encoding()), self.linked.pop_front());
        self.queue.push(Stitch { work, linked, fresh: Some(fresh) }, is_full);
        self.take_back(false, output)
    }

    fn drain(&mut self, output: &mut Encoded<impl Write>) -> Result<(), Error> {
        self.take_back(true, output)?;
        while let linked @ Some(_) = self.linked.pop_front() {
            let work = Work::new(&self.sealer, output.encoding());
            self.queue.push(Stitch { work, linked, fresh: None }, !self.linked.is_empty());
        }
        self.take_back(true, output)
    }

    fn take_back(&mut self, all: bool, output: &mut Encoded<impl Write>) -> Result<(), Error> {
        let Sealer { payload, tag, signing } = &mut self.sealer;
        while let Some(Stitch { linked, fresh, .. }) = self.queue.pop(all) {
            if let Some(mut sealed) = linked {
                seal::write(item(&mut sealed), signing, output)?;
                self.spare.push(sealed);
            }
            if let Some(mut hashed) = fresh {
                seal::link(&payload.cipher, tag, item(&mut hashed));
                self.linked.push_back(hashed);
            }
        }
        Ok(())
    }
}
