//! A file for each command.

mod append_log;
#[cfg(feature = "bench")]
pub mod bench;
pub mod decrypt;
pub mod encrypt;
mod follow_log;
pub mod history;
pub mod inspect;
pub mod keygen;
pub mod list;
#[cfg(feature = "manual")]
pub mod manual;
pub mod pack;
#[cfg(feature = "prune")]
pub mod prune;
pub mod pubkey;
pub mod rekey;
pub mod repair;
pub mod unpack;
pub mod verify;
