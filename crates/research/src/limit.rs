//! The check of lengths.

use aead::Error;

pub(crate) fn check_lengths(associated: usize, message: usize, limit: u64) -> Result<(), Error> {
    if associated.max(message) as u64 <= limit { Ok(()) } else { Err(Error) }
}
