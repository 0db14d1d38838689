//! The bounded, ordered pipeline.
//!
//! The input is cut into batches of segments. Any worker reads a batch and works on it; only
//! linking and delivering go in order. A fixed number of buffers bounds the memory.

mod batch;
mod crew;
pub(crate) mod digest;
mod feed;
pub(crate) mod open;
mod schedule;
pub(crate) mod seal;
pub(crate) mod threads;

pub(crate) use feed::{Feed, Supply};
