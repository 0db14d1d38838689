//! What opens a file. A kind of credential is one file that implements the two `traits`.

mod argon2;
mod file;
pub mod identity;
mod kek;
mod kem;
pub mod key;
pub mod lines;
mod openssh;
pub mod passphrase;
pub mod plugin;
pub mod plugin_protocol;
mod public_line;
pub mod seed;
pub mod signer;
mod ssh;
pub mod traits;
