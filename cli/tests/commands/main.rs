//! The real binary, driven as a user would: status, messages, and the files left behind.

mod harness;

#[cfg(unix)]
mod aliases;
mod armor;
mod batches;
mod credential_files;
mod damage;
mod deterministic;
mod foreign_files;
mod keygen;
#[cfg(target_os = "linux")]
mod memory_limit;
#[cfg(unix)]
mod names;
mod outputs;
mod passphrases;
#[cfg(unix)]
mod producer;
mod ranges;
mod recipients;
mod rekey;
mod reports;
mod round_trips;
mod salvage;
mod secrets;
mod seeds;
#[cfg(unix)]
mod streams;
mod trees;
mod usage;
mod vectors;
