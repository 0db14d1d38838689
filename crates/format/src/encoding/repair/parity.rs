//! A group's parity while it is being written. Any thread can help with it.

use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use sivcrypt_core::gf256::Multiplier;

use super::blocks::Blocks;
use super::code;
use super::layout::{Block, COLUMNS, Shape};
use super::run::Stretch;
use crate::base::error::Error;
use crate::base::threads::lock;

/// Data blocks are added about this many at a time. The more a column has, the less often its
/// parity passes through the cache.
pub const STRETCH: usize = 12 * COLUMNS;

/// A stretch is six of the workers' batches, so this keeps them a little ahead of the writer.
const COLUMNS_PER_HELP: usize = 7;

/// Blocks of one group that were written: those of a run, and their positions.
pub type Sent = (Stretch, Range<usize>);

#[derive(Clone)]
pub struct Parity(Arc<Mutex<State>>);

struct State {
    multiplier: Multiplier,
    shape: Shape,
    /// Row by row.
    sums: Blocks,
    /// The latest stretch, and how many columns of it are added.
    stretch: Vec<Sent>,
    columns_done: usize,
}

impl Parity {
    pub fn new(shape: Shape, multiplier: Multiplier) -> Result<Self, Error> {
        let sums = Blocks::with_capacity(shape.parity())?;
        let state = State { multiplier, shape, sums, stretch: Vec::new(), columns_done: COLUMNS };
        Ok(Self(Arc::new(Mutex::new(state))))
    }

    /// Takes a stretch, and returns the one before. A first group that ends early gets a smaller
    /// shape, whose rows are the first rows of a full one.
    pub fn add(&self, stretch: Vec<Sent>, shape: Shape) -> Vec<Sent> {
        let state = &mut *lock(&self.0);
        state.add_columns(COLUMNS);
        (state.shape, state.columns_done) = (shape, 0);
        state.sums.grow_to(shape.parity());
        std::mem::replace(&mut state.stretch, stretch)
    }

    /// Does some of the work that would otherwise fall to the writer. It never waits.
    pub fn help(&self) {
        if let Ok(mut state) = self.0.try_lock() {
            state.add_columns(COLUMNS_PER_HELP);
        }
    }

    /// Hands the parity blocks to `send` in the order of the file, and starts anew.
    pub fn finish_group(
        &self,
        send: impl FnOnce(&mut [Block]) -> io::Result<()>,
    ) -> io::Result<()> {
        let state = &mut *lock(&self.0);
        state.add_columns(COLUMNS);
        let (shape, sums) = (state.shape, &mut state.sums);
        sums.truncate(shape.parity());
        // The columns go on in turn from where the data stopped.
        sums.chunks_mut(shape.columns).for_each(|row| row.rotate_left(shape.data % shape.columns));
        send(sums)?;
        sums.truncate(0);
        Ok(())
    }
}

impl State {
    fn add_columns(&mut self, most: usize) {
        for column in (self.columns_done..self.shape.columns).take(most) {
            let data = self.stretch.iter().flat_map(|(run, positions)| {
                let skipped = (column + COLUMNS - positions.start % COLUMNS) % COLUMNS;
                let blocks =
                    positions.clone().zip(run.blocks.iter()).skip(skipped).step_by(COLUMNS);
                blocks.map(|(position, block)| (position / COLUMNS, &block[..]))
            });
            let sums = self.sums.iter_mut().skip(column).step_by(self.shape.columns);
            let rows = sums.take(self.shape.rows).map(Block::as_mut_slice).enumerate();
            code::add_to_parity(self.multiplier, data, rows);
            self.columns_done += 1;
        }
    }
}
