//! The bounded, ordered pipeline.
//!
//! Every worker runs the same loop: claim the next batch, read it, work on it, and write it when
//! its turn comes. A batch stays with one core, and so in one cache, from input to output. Each
//! worker owns at most two batches, which bounds the memory.

mod batch;
mod crew;
pub(crate) mod digest;
mod feed;
pub(crate) mod open;
pub(crate) mod seal;
pub(crate) mod threads;

pub(crate) use feed::{Feed, Supply};
