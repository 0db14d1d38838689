//! The format's bytes and offsets. Nothing here holds a key.

pub mod damaged_header;
pub mod header;
pub mod layout;
pub mod log;
pub mod params;
pub mod position;
pub mod signature;
pub mod slot;
pub mod suite;
