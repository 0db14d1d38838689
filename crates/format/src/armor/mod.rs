//! Armor: a whole container as base64 between two marker lines.

mod read;
mod write;

pub(crate) use read::Unwrapped;
pub(crate) use write::Sink;

const BEGIN: &[u8] = b"-----BEGIN SIVCRYPT FILE-----";
const END: &[u8] = b"-----END SIVCRYPT FILE-----";
