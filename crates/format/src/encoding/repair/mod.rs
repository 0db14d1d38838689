//! Repair data: checksummed blocks with parity around a stream of bytes, as
//! `format-spec/repair-data.md` lays them out.
//!
//! A `scan` finds good blocks, a `source` sorts them into a `group`, and that rebuilds the lost
//! ones with the `code`. `read` does so for each group in turn, and `view` only where it meets damage.
//! `write` cuts the stream into one `run` of blocks after another, and adds them to the `parity`.

mod blocks;
mod code;
pub mod file;
mod group;
pub mod layout;
pub mod monitor;
mod parity;
pub mod read;
mod run;
mod scan;
pub mod source;
pub mod view;
pub mod write;
