//! The public types that put the layers together.

pub mod builder;
mod claims;
pub mod container;
pub mod decryptor;
mod detect;
pub mod encryptor;
pub(crate) mod indexed;
mod log_pass;
pub mod log_reader;
pub mod log_writer;
mod lost_header;
pub mod protected;
pub mod reader;
pub mod rekey;
pub mod rekeyer;
pub mod repairer;
mod segments;
mod signature;
mod sniff;
mod sticky;
pub mod unlocked;
mod unwrap;
pub mod writer;
