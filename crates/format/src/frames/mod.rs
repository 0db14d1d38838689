//! Compression and padding: Zstandard's seekable format, between the plaintext and the segments.
//!
//! *Stored* bytes are what the segments hold. Nothing here knows a header or a key.

mod bytes;
mod codec;
mod decoder;
mod expander;
pub(crate) mod layout;
pub(crate) mod pass;
mod queue;
pub(crate) mod reader;
mod splitter;
mod table;
pub(crate) mod writer;
