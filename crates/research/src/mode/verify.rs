//! The check of a tag.

use aead::Error;
use subtle::ConstantTimeEq;

use crate::block::{Block, wipe, xor};

/// Compares in constant time, and wipes the output if the blocks differ.
pub(super) fn verify(expected: Block, given: Block, output: &mut [u8]) -> Result<(), Error> {
    let difference = u128::from_ne_bytes(xor(expected, given));
    release((difference as u64 | (difference >> 64) as u64).ct_eq(&0).into(), output)
}

/// The one branch on a secret: whether a tag was right, which the caller learns anyway. It has a
/// function to itself so that the constant-time check can exempt it and nothing else.
#[inline(never)]
fn release(authentic: bool, output: &mut [u8]) -> Result<(), Error> {
    if authentic {
        return Ok(());
    }
    wipe(output);
    Err(Error)
}
