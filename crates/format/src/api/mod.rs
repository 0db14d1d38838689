//! The public types that put the layers together.

pub mod builder;
mod claims;
pub mod container;
pub mod decryptor;
mod detect;
pub mod encryptor;
pub mod log_writer;
mod open;
pub mod protected;
pub mod reader;
pub mod rekey;
pub mod repairer;
mod series;
mod sniff;
mod sticky;
pub mod unlocked;
pub mod writer;
