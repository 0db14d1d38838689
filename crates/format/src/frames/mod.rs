//! Compression and padding: Zstandard's seekable format, between the plaintext and the segments.
//!
//! *Stored* bytes are what the segments hold.

mod bytes;
mod codec;
#[allow(unsafe_code)]
mod contexts;
pub(crate) mod index;
pub(crate) mod layout;
mod queue;
pub(crate) mod reader;
mod splitter;
mod stored;
mod table;
pub(crate) mod writer;
