//! Work on folders of archives. Reports go out as the JSON that the command prints.

use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;
use serde::Serialize;
use sivcrypt_ops::{Failure, PruneOptions, Pruning, Retention, redact};

use crate::archives::{Totals, totals};
use crate::caller::{Caller, run};
use crate::credentials::{Keys, Locking, Opening};
use crate::places::{Input, sources};

/// Each report, with its status and its error.
type Reports<'py> = Totals<'py, Vec<(String, u8, Option<String>)>>;

fn reports<T: Serialize>(
    py: Python<'_>,
    all: Vec<T>,
    failure: fn(&T) -> Option<Failure>,
) -> PyResult<Reports<'_>> {
    let line = |report: &T| {
        let (status, error) =
            failure(report).map(|it| (it.status as u8, redact(&it.message))).unzip();
        (
            serde_json::to_string(report).expect("reports have only text and numbers"),
            status.unwrap_or(0),
            error,
        )
    };
    totals(py, all.iter().map(line).collect(), all.iter().filter_map(failure).collect())
}

#[pyfunction]
pub fn history<'py>(
    py: Python<'py>,
    groups: Vec<Vec<Input>>,
    keys: &Keys,
    max_age: Option<Duration>,
) -> PyResult<Reports<'py>> {
    let all = run(py, || {
        Ok(groups.into_iter().flat_map(|it| keys.0.history(sources(it), max_age)).collect())
    })?;
    reports(py, all, |it| it.failure.clone())
}

/// Gives the plaintext bytes of all archives.
#[pyfunction]
pub fn verify_folder<'py>(
    py: Python<'py>,
    folder: Input,
    keys: &Keys,
) -> PyResult<Totals<'py, u64>> {
    let (mut bytes, mut problems) = (0, Vec::new());
    let of_series = run(py, || {
        Ok(keys.0.verify_folder(folder.into(), false, &mut |_, seen| {
            bytes += seen.plaintext_bytes().unwrap_or(0);
            problems.extend(seen.failure);
        }))
    })?;
    totals(py, bytes, [of_series, problems].concat())
}

#[derive(FromPyObject)]
pub struct Rules {
    keys: Opening,
    locks: Locking,
    keep: [u32; 5],
    dry_run: bool,
    change_locks: bool,
}

#[pyfunction]
pub fn prune(
    py: Python<'_>,
    caller: Caller,
    folders: Vec<PathBuf>,
    rules: Rules,
) -> PyResult<Reports<'_>> {
    let Rules { keys, locks, keep: [last, daily, weekly, monthly, yearly], dry_run, change_locks } =
        rules;
    let options = PruneOptions {
        keep: Retention { last, daily, weekly, monthly, yearly },
        dry_run,
        change_locks,
    };
    let all = run(py, || {
        let pruning = Pruning::read(keys.into(), locks.options()?, options, &caller.session()?)?;
        Ok(folders.iter().flat_map(|folder| pruning.prune(folder)).collect())
    })?;
    reports(py, all, |it| it.failure.clone())
}
