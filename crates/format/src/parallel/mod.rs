//! The bounded, ordered pipeline.
//!
//! The input is cut into batches of segments. Any worker works on a batch; only linking and
//! delivering go in order. A fixed number of buffers bounds the memory.
//!
//! In a whole run the `workers` also read and write, so a batch stays in one cache. A `Read` or
//! `Write` adapter must leave those to its caller, and passes the same work through a `queue`.

mod batch;
pub mod digest;
pub mod fingerprint;
pub mod input;
pub mod open;
pub mod queue;
pub mod records;
mod schedule;
pub mod seal;
pub mod signature;
mod workers;
pub mod writer;
