//! From credentials to a file's keys, in both directions.

pub mod derivation;
pub mod file_key;
pub mod keyring;
pub mod noise;
pub mod signature;
