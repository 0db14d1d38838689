//! The bounded, ordered pipeline.
//!
//! The input is cut into batches of segments. Any worker reads a batch and works on it; only
//! linking and delivering go in order. A fixed number of buffers bounds the memory.

mod batch;
pub mod digest;
pub mod fingerprint;
pub mod input;
pub mod open;
mod schedule;
pub mod seal;
pub mod signature;
mod workers;
