//! Encrypting, decrypting and verifying on all cores. `None` means that the output was skipped.

use pyo3::prelude::*;
use sivcrypt_format::{Container, Error, Offset};
use sivcrypt_fs::{Access, Reading};

use crate::failure::{About, in_transfer};
use crate::keys::Keys;
use crate::locks::Locks;
use crate::report::{Found, warn_if_mended};
use crate::sink::Target;
use crate::source::Source;

#[pyfunction]
pub fn encrypt(
    py: Python<'_>,
    source: Source,
    target: Target,
    locks: &Locks,
) -> PyResult<Option<u64>> {
    py.detach(|| {
        let (from, to, path) = (source.name.clone(), target.name.clone(), source.path());
        let (input, modified) = source.open(Reading::Plaintext)?;
        let Some(mut sink) = target.create(Access::Usual, path, modified)? else { return Ok(None) };
        let bytes = in_transfer(locks.0.encrypt(input, &mut sink), &from, &to)?;
        Ok(sink.commit()?.then_some(bytes))
    })
}

#[pyfunction]
pub fn decrypt(
    py: Python<'_>,
    source: Source,
    target: Target,
    keys: &Keys,
    range: Option<(i64, Option<u64>)>,
    salvage: bool,
) -> PyResult<Option<Found>> {
    py.detach(|| {
        let (from, to, path) = (source.name.clone(), target.name.clone(), source.path());
        let (input, modified) =
            source.open(if salvage { Reading::Salvage } else { Reading::Container })?;
        let modified = modified.filter(|_| range.is_none());
        let (mut unlocked, monitor) = keys.unlock(input, &from, salvage)?;
        let Some(mut sink) = target.create(Access::Private, path, modified)? else {
            return Ok(None);
        };
        if salvage && unlocked.has_frames() && !unlocked.is_seekable() {
            let copy = "a temporary copy";
            in_transfer(unlocked.spool(tempfile::tempfile().about(copy)?), &from, copy)?;
        }
        if let Some((offset, length)) = range {
            let side = if offset < 0 { Offset::FromEnd } else { Offset::FromStart };
            unlocked = unlocked.range(side(offset.unsigned_abs()), length);
        }
        let found = match salvage {
            true => unlocked.salvage(&mut sink).map(Found::from),
            false => match unlocked.decrypt(&mut sink) {
                Err(Error::IncompleteLog { written, gaps, .. }) => {
                    Ok(Found::decrypted(written, &gaps))
                }
                result => result.map(|bytes| Found::decrypted(bytes, &[])),
            },
        };
        let found = in_transfer(found, &from, &to)?;
        if !found.is_intact() {
            sink.forget_modified();
        }
        let is_saved = sink.commit()?;
        warn_if_mended(monitor.filter(|_| found.is_intact()), &from)?;
        Ok(is_saved.then_some(found))
    })
}

#[pyfunction]
pub fn verify(py: Python<'_>, source: Source, keys: &Keys, decrypts: bool) -> PyResult<Found> {
    py.detach(|| {
        let (name, (input, _)) = (source.name.clone(), source.open(Reading::Container)?);
        let findings = match decrypts {
            true => sivcrypt_archive::verify(keys.unlock(input, &name, false)?.0).about(name),
            false => Container::open(input).and_then(|it| keys.0.verify_signature(it)).about(name),
        };
        findings.map(Found::from)
    })
}
