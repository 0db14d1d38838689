//! Opening a file whose header is damaged. A segment that verifies stands in for the header's MAC:
//! its key depends on the file key, the parameters and the context.

use std::io::Read;

use sivcrypt_core::Backend;

use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::io::transfer::read_fully;
use crate::keys::file_key::FileKey;
use crate::keys::keyring::Keyring;
use crate::keys::signature::{check_commitment, check_slot};
use crate::stream::segment::Payload;
use crate::wire::damaged_header;
use crate::wire::header::Header;
use crate::wire::layout::{NO_TAG, SEALED_SIZE};
use crate::wire::params::{Flag, Params};

/// Damage to a header may reach into the first segments too.
const SEGMENTS_TRIED: usize = 4;

pub(super) struct LostHeader {
    /// Why the header was refused.
    pub fault: Error,
    lengths: Vec<usize>,
}

impl LostHeader {
    /// Reads the start of a container, and returns a guess at its header, and that start.
    pub fn read(input: &mut impl Read, fault: Error) -> Result<(Header, Self, Vec<u8>), Error> {
        let mut start = vec![0; damaged_header::MAX_LEN + SEGMENTS_TRIED * SEALED_SIZE];
        let len = read_fully(input, &mut start)?;
        start.truncate(len);
        let Some(guesses) = damaged_header::guess(&start) else { return Err(fault) };
        Ok((guesses.header, Self { fault, lengths: guesses.lengths }, start))
    }

    /// The file key, and the header's true length.
    pub fn unlock(
        &mut self,
        guess: &Header,
        start: &[u8],
        keyring: &Keyring,
        backend: Backend,
    ) -> Result<(FileKey, u64), Error> {
        let (mut buffer, mut first_error) = (Buffer::new(SEALED_SIZE)?, None);
        let mut confirm = |key: FileKey| {
            let len = *self.lengths.iter().find(|&&len| {
                let (payload, mut tag) = (Payload::new(&key, len as u64, backend), NO_TAG);
                let end = len.max(start.len().saturating_sub(payload.layout.trailer));
                let mut segments =
                    (0..).zip(start[len..end].chunks(SEALED_SIZE).take(SEGMENTS_TRIED));
                segments.any(|(index, stored)| {
                    buffer[..stored.len()].copy_from_slice(stored);
                    payload.open(index, &mut tag, &mut buffer[..stored.len()]).is_ok()
                })
            })?;
            Some((key, len as u64))
        };
        let others =
            Params::all().filter(|params| *params != guess.params && !params.has(Flag::Log));
        let fits_context =
            |params: &Params| params.has(Flag::Context) != keyring.context.is_empty();
        for params in [guess.params].into_iter().chain(others).filter(fits_context) {
            match keyring.find(params, &guess.slots, &mut confirm) {
                Ok(None) => {}
                Ok(Some((key, len))) => {
                    // A version that opens as ours was never a newer one.
                    self.fault = Error::DamagedHeader;
                    return Ok((with_signature(key, guess, keyring)?, len));
                }
                // The cost may be what is damaged, and another credential may still fit.
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or_else(|| self.fault.clone()))
    }
}

/// The signature may be what is damaged. That is fatal only where one is required.
fn with_signature(key: FileKey, guess: &Header, keyring: &Keyring) -> Result<FileKey, Error> {
    let slot = guess.signature.as_ref().filter(|_| key.binding.params.has(Flag::Signature));
    let checked = check_slot(slot, key.binding.params, &keyring.signers).and_then(|()| {
        slot.iter().try_for_each(|slot| check_commitment(slot, &key.secret, &key.binding))
    });
    match checked {
        Ok(()) => Ok(FileKey { signature: slot.cloned(), ..key }),
        Err(_) if keyring.signers.is_empty() => Ok(key),
        Err(fault) => Err(fault),
    }
}
