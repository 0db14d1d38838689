//! Packing, listing and unpacking.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use sivcrypt_archive::Entry;
use sivcrypt_ops::{Failure, PackOptions, UnpackOptions};

use crate::caller::run;
use crate::credentials::{Credential, Keys, Locks, given};
use crate::places::{Input, Output, sources};
use crate::report::{Judged, judged};

#[derive(IntoPyObject)]
pub struct Listed {
    path: Vec<u8>,
    kind: &'static str,
    size: u64,
    mode: u32,
    uid: u32,
    gid: u32,
    user: Vec<u8>,
    group: Vec<u8>,
    modified: (i64, u32),
    target: Vec<u8>,
    device: (u32, u32),
}

impl From<Entry> for Listed {
    fn from(entry: Entry) -> Self {
        let Entry {
            name, kind, size, mode, uid, gid, user, group, modified, target, device, ..
        } = entry;
        Self {
            path: name,
            kind: kind.name(),
            size,
            mode,
            uid,
            gid,
            user,
            group,
            modified,
            target,
            device,
        }
    }
}

#[pyfunction]
pub fn list_archive(py: Python<'_>, inputs: Vec<Input>, keys: &Keys) -> PyResult<Vec<Listed>> {
    run(py, || Ok(keys.0.list(sources(inputs))?.entries().map(Listed::from).collect()))
}

/// Counts, and what went wrong with single entries.
type Totals<'py> = Judged<'py, (Vec<u64>, Vec<String>)>;

fn totals(py: Python<'_>, counts: Vec<u64>, problems: Vec<Failure>) -> PyResult<Totals<'_>> {
    const MOST_NAMED: usize = 8;
    let messages = Vec::from_iter(problems.iter().map(|problem| problem.message.clone()));
    let mut named = messages[..messages.len().min(MOST_NAMED)].join("; ");
    if messages.len() > MOST_NAMED {
        named += &format!("; and {} more", messages.len() - MOST_NAMED);
    }
    let worst = problems.iter().map(|problem| problem.status).max();
    judged(py, (counts, messages), worst.map(|status| Failure::new(status, named)))
}

#[derive(FromPyObject)]
pub struct Packing {
    paths: Vec<PathBuf>,
    directory: PathBuf,
    solid: bool,
    exclude: Vec<OsString>,
    exclude_from: Vec<Credential>,
    one_file_system: bool,
    snapshot: Option<PathBuf>,
    force: bool,
    no_sync: bool,
}

#[pyfunction]
pub fn pack<'py>(
    py: Python<'py>,
    options: Packing,
    output: Output,
    locks: &Locks,
) -> PyResult<Totals<'py>> {
    let Packing {
        paths,
        directory,
        solid,
        exclude,
        exclude_from,
        one_file_system,
        snapshot,
        force,
        no_sync,
    } = options;
    let options = PackOptions {
        paths,
        directory,
        solid,
        verbose: false,
        exclude,
        exclude_from: given(exclude_from),
        one_file_system,
        snapshot,
        force,
        no_sync,
    };
    let mut problems = Vec::new();
    let packed =
        run(py, || locks.0.pack(options, output.into(), &mut |problem| problems.push(problem)))?;
    totals(py, vec![packed.entries, packed.bytes, packed.sequence, packed.deleted], problems)
}

#[derive(FromPyObject)]
pub struct Unpacking {
    directory: PathBuf,
    output: Option<Output>,
    only: Vec<OsString>,
    exclude: Vec<OsString>,
    strip_components: usize,
    trust_archive: bool,
    salvage: bool,
    numeric_owner: bool,
    force: bool,
    no_sync: bool,
}

#[pyfunction]
pub fn unpack<'py>(
    py: Python<'py>,
    inputs: Vec<Input>,
    keys: &Keys,
    options: Unpacking,
) -> PyResult<Totals<'py>> {
    let Unpacking {
        directory,
        output,
        only,
        exclude,
        strip_components,
        trust_archive,
        salvage,
        numeric_owner,
        force,
        no_sync,
    } = options;
    let (options, mut problems) = (
        UnpackOptions {
            directory,
            only,
            exclude,
            strip_components,
            trust_archive,
            verbose: false,
            salvage,
            numeric_owner,
            force,
            no_sync,
        },
        Vec::new(),
    );
    let mut report = |problem| problems.push(problem);
    let counts = run(py, || match output {
        Some(output) => keys
            .0
            .extract(sources(inputs), &options, output.into(), &mut report)
            .map(|len| vec![1, len]),
        None => keys
            .0
            .unpack(sources(inputs), &options, &mut report)
            .map(|it| vec![it.entries, it.bytes]),
    })?;
    totals(py, counts, problems)
}
