//! Compression and padding: Zstandard's seekable format, between the plaintext and the segments.
//!
//! *Stored* bytes are what the segments hold.

pub(crate) mod bytes;
mod codec;
#[allow(unsafe_code)]
mod contexts;
pub(crate) mod index;
mod jobs;
pub(crate) mod layout;
pub(crate) mod reader;
mod splitter;
mod stored;
mod table;
pub(crate) mod writer;
