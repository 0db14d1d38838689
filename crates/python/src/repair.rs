//! The steps of `sivcrypt.repair`.

use std::path::PathBuf;

use pyo3::prelude::*;
use sivcrypt_format::{Container, Error, ErrorKind, Input, RepairReport, Repairer};
use sivcrypt_fs::{Access, FileWriter, Location, LockedFile, Reading};

use crate::failure::{About, Failure, in_transfer, warn};
use crate::report::Blocks;
use crate::sink::Target;
use crate::source::Source;

fn repairer(input: Input<'_>, copies: Vec<Source>, parity: Option<u8>) -> PyResult<Repairer<'_>> {
    let mut repairer = parity.into_iter().fold(Repairer::new(input), Repairer::parity);
    for copy in copies {
        repairer = repairer.copy(copy.open(Reading::Container)?.0);
    }
    Ok(repairer)
}

/// Damage that cannot be mended is a finding too.
fn finding(result: Result<RepairReport, Error>) -> Result<RepairReport, Error> {
    match result {
        Err(Error::BeyondRepair(report)) => Ok(*report),
        result => result,
    }
}

/// `None` if the file cannot be opened.
#[pyfunction]
pub fn parity_of(py: Python<'_>, source: Source) -> Option<u8> {
    py.detach(|| {
        let container = Container::open(source.open(Reading::Container).ok()?.0).ok()?;
        Some(container.parity_percent().unwrap_or(0))
    })
}

#[pyfunction]
pub fn check_blocks(py: Python<'_>, source: Source, copies: Vec<Source>) -> PyResult<Blocks> {
    py.detach(|| {
        let (name, (input, _)) = (source.name.clone(), source.open(Reading::Container)?);
        Ok(Blocks::from(&finding(repairer(input, copies, None)?.check()).about(name)?))
    })
}

#[pyfunction]
pub fn repair_to(
    py: Python<'_>,
    source: Source,
    target: Target,
    copies: Vec<Source>,
    parity: Option<u8>,
) -> PyResult<Blocks> {
    py.detach(|| {
        let (from, to) = (source.name.clone(), target.name.clone());
        let paths: Vec<_> = copies.iter().chain([&source]).filter_map(Source::path).collect();
        let repairer = repairer(source.open(Reading::Container)?.0, copies, parity)?;
        let mut sink = target.create(Access::Usual, paths, None)?.expect("nothing is skipped");
        let result = repairer.write(&mut sink);
        if result.is_ok() {
            sink.commit()?;
        }
        Ok(Blocks::from(&in_transfer(finding(result), &from, &to)?))
    })
}

#[pyfunction]
pub fn repair_in_place(
    py: Python<'_>,
    path: PathBuf,
    copies: Vec<Source>,
    parity: Option<u8>,
    no_sync: bool,
) -> PyResult<Blocks> {
    py.detach(|| {
        let name = format!("{path:?}");
        let locked = LockedFile::open(&Location::named(path)).about(&name)?;
        let replacement = locked.start_replacement().about(&name)?.keep_times().sync(!no_sync);
        let repairer = repairer(Input::positioned(locked.file()), copies, parity)?;
        let result = repairer.write(FileWriter::new(replacement.file()));
        if let Ok(report) = &result {
            if report.holds_more() {
                let loss =
                    "it also holds another sivcrypt file, or other data, which would be lost";
                return Err(Failure::new(ErrorKind::Io, loss)).about(&name);
            }
            let has_other_links = locked.has_other_links();
            for what in locked.replace_with(replacement).about(&name)? {
                warn(format_args!("{name}: {what}"))?;
            }
            if has_other_links {
                warn(format_args!("{name}: its other hard links keep the old bytes"))?;
            }
        }
        Ok(Blocks::from(&finding(result).about(&name)?))
    })
}
