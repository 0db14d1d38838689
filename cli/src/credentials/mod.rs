//! Turning credential options into an encryptor or a decryptor.

pub mod entries;
pub mod files;
pub mod keys;
pub mod limits;
pub mod locks;
mod plugin;
pub mod prompt;
mod protected;
pub mod secrets;
mod seed;
pub mod signing;
pub mod source;
