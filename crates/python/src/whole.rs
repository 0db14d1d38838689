//! Encrypting, decrypting and verifying on all cores. `None` means that the output was skipped.

use pyo3::prelude::*;
use sivcrypt_format::{Container, Offset};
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
        let (input, modified) = source.open(Reading::Container)?;
        let modified = modified.filter(|_| range.is_none());
        let mut unlocked = keys.unlock(input, &from, salvage)?;
        let Some(mut sink) = target.create(Access::Private, path, modified)? else {
            return Ok(None);
        };
        if let Some((offset, length)) = range {
            let side = if offset < 0 { Offset::FromEnd } else { Offset::FromStart };
            unlocked = unlocked.range(side(offset.unsigned_abs()), length);
        }
        let findings = in_transfer(unlocked.copy_to(&mut sink), &from, &to)?;
        let found = Found::from(findings.clone());
        if !found.is_intact() {
            sink.forget_modified();
        }
        let is_saved = sink.commit()?;
        warn_if_mended(findings.repair().filter(|_| found.is_intact()), &from)?;
        Ok(is_saved.then_some(found))
    })
}

#[pyfunction]
pub fn verify(py: Python<'_>, source: Source, keys: &Keys, decrypts: bool) -> PyResult<Found> {
    py.detach(|| {
        let (name, (input, _)) = (source.name.clone(), source.open(Reading::Container)?);
        let findings = match decrypts {
            true => sivcrypt_archive::verify(keys.unlock(input, &name, false)?).about(name),
            false => Container::open(input).and_then(|it| keys.0.verify_signature(it)).about(name),
        };
        findings.map(Found::from)
    })
}
