//! Logs: runs of records, which a writer can leave at any byte and another can go on from.

mod held;
pub mod reader;
pub mod run;
mod scanner;
pub mod start;
mod window;
pub mod writer;
