//! The pax archive that is an archive's plaintext.
//!
//! The `tar` crate lays out the header blocks. Pax records are handled here, since its parser
//! takes no value with a line feed in it, and it knows no pax sparse files.

pub(crate) mod acl;
mod header;
pub(crate) mod patch;
mod pax;
pub(crate) mod read;
pub(crate) mod step;
pub(crate) mod write;

pub(crate) const BLOCK: usize = 512;

/// The bytes that the opening takes: a global header, and one block of records.
pub(crate) const OPENING: u64 = 2 * BLOCK as u64;
