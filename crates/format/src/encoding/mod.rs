//! Ways to dress bytes. None of them knows what a header is.

pub mod armor;
pub mod bech32;
pub mod encoded;
pub mod repair;
pub mod stanza;
pub mod stored;
pub mod text;
