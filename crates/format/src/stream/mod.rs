//! The chain of segments, one at a time.

pub mod findings;
pub mod log;
pub mod pieces;
pub mod release;
pub mod sealer;
pub mod segment;
mod true_end;
