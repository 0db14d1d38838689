//! Logs: runs of records, which a writer can leave at any byte and another can go on from.

mod held;
pub mod run;
pub mod scanner;
pub mod start;
mod window;
pub mod writer;
