//! Telling how an input is stored, and reading its header.

use std::io::Read;

use super::sniff::{self, PREVIEW};
use crate::base::error::Error;
use crate::base::limits::MAGIC;
use crate::encoding::armor::read::ArmorReader;
use crate::encoding::stored::Decoded;
use crate::io::transfer::read_fully;
use crate::wire::header::Header;

/// Reads the header, and leaves the input at the payload.
pub(super) fn read_header<R: Read>(mut input: R) -> Result<(Header, Decoded<R>), Error> {
    let mut start = [0; PREVIEW];
    let len = read_fully(&mut input, &mut start[..MAGIC.len()])?;
    if start.starts_with(&MAGIC) {
        return Ok((Header::read_after_magic(&mut input)?, Decoded::Binary(input)));
    }
    let mut armored = find_armor(input, &mut start, len)?;
    let mut magic = [0; MAGIC.len()];
    let len = read_fully(&mut armored, &mut magic)?;
    if magic != MAGIC {
        return Err(sniff::diagnose(&magic[..len]));
    }
    Ok((Header::read_after_magic(&mut armored)?, armored))
}

/// The first `len` bytes of `start` have been read already.
fn find_armor<R: Read>(
    mut input: R,
    start: &mut [u8; PREVIEW],
    mut len: usize,
) -> Result<Decoded<R>, Error> {
    if len == MAGIC.len() {
        len += read_fully(&mut input, &mut start[len..])?;
    }
    let armor = if len < PREVIEW { None } else { ArmorReader::find(input, start)? };
    Ok(Decoded::Armored(Box::new(armor.ok_or_else(|| sniff::diagnose(&start[..len]))?)))
}

/// Leaves the input at the first byte of its armored block, whatever that holds.
pub(super) fn enter_armor<R: Read>(mut input: R) -> Result<Decoded<R>, Error> {
    let mut start = [0; PREVIEW];
    let len = read_fully(&mut input, &mut start[..MAGIC.len()])?;
    find_armor(input, &mut start, len)
}
