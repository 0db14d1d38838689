//! Ways to dress bytes. None of them knows what a header is.

pub mod armor;
pub mod bech32;
pub mod decoded;
pub mod encoded;
pub mod repair;
pub mod stanza;
pub mod text;
