//! The real binary, driven as a user would: status, messages, and the files left behind.

mod harness;

#[cfg(unix)]
mod aliases;
#[cfg(any(target_os = "linux", windows))]
mod archives;
mod armor;
mod batches;
mod compression;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod counter;
mod credential_files;
mod credential_lines;
mod damage;
mod deterministic;
#[cfg(unix)]
mod empty_outputs;
mod foreign_files;
#[cfg(unix)]
mod hostile_trees;
mod job_reports;
mod keygen;
mod kit;
mod limits;
mod logs;
#[cfg(target_os = "linux")]
mod memory_limit;
#[cfg(unix)]
mod names;
mod outputs;
mod passphrases;
#[cfg(unix)]
mod plugins;
#[cfg(unix)]
mod producer;
mod protected_keys;
mod ranges;
mod recipients;
mod rekey;
mod rekey_again;
mod repair;
mod reports;
mod round_trips;
mod salvage;
mod secrets;
mod seeds;
mod signatures;
mod ssh_keys;
#[cfg(unix)]
mod streams;
mod trees;
mod updates;
mod usage;
mod vectors;
#[cfg(windows)]
mod windows;
