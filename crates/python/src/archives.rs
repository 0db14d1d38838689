//! Packing, listing and unpacking.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use sivcrypt_archive::Entry;
use sivcrypt_ops::{Delivery, Failure, PackOptions, UnpackOptions};

use crate::caller::run;
use crate::credentials::{Credential, Keys, Locks, given};
use crate::places::{Input, Output, Store, sources};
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

/// Each entry, with its change if those are asked for.
type Lines = Vec<(Option<&'static str>, Listed)>;

#[pyfunction]
pub fn list_archive<'py>(
    py: Python<'py>,
    inputs: Vec<Input>,
    keys: &Keys,
    at: Option<&str>,
    changes: bool,
) -> PyResult<Totals<'py, Lines>> {
    let mut problems = Vec::new();
    let entries = run(py, || {
        let at = at.map(str::parse).transpose()?;
        let listing =
            keys.0.list(sources(inputs), (at.as_ref(), changes), &mut |it| problems.push(it))?;
        Ok(match changes {
            true => {
                listing.changes().map(|(change, it)| (Some(change.name()), it.into())).collect()
            }
            false => listing.entries().map(|it| (None, it.into())).collect(),
        })
    })?;
    totals(py, entries, problems)
}

/// A result, and what went wrong with single entries.
pub type Totals<'py, T> = Judged<'py, (T, Vec<String>)>;

pub fn totals<T>(py: Python<'_>, counts: T, problems: Vec<Failure>) -> PyResult<Totals<'_, T>> {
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
    full: bool,
    same_chain: bool,
    whole_files: bool,
    recheck: bool,
    force: bool,
    no_sync: bool,
}

#[derive(FromPyObject)]
pub enum Destination {
    File(Output),
    Folder { folder: PathBuf, holds_chain: bool },
    Store { store: Store, holds_chain: bool },
    Command(Vec<OsString>),
}

#[derive(IntoPyObject)]
pub struct Packed {
    entries: u64,
    bytes: u64,
    sequence: u64,
    deleted: u64,
    night: Option<u64>,
}

#[pyfunction]
pub fn pack<'py>(
    py: Python<'py>,
    options: Packing,
    to: Destination,
    locks: &Locks,
) -> PyResult<Totals<'py, Packed>> {
    let delivery = match to {
        Destination::File(output) => Delivery::File(output.into()),
        Destination::Folder { folder, holds_chain: true } => Delivery::Folder(folder),
        Destination::Folder { folder, .. } => Delivery::Outbox(folder),
        Destination::Store { store, holds_chain } => Delivery::Store(Box::new(store), holds_chain),
        Destination::Command(line) => Delivery::Command(line),
    };
    let options = PackOptions {
        paths: options.paths,
        directory: options.directory,
        solid: options.solid,
        verbose: false,
        exclude: options.exclude,
        exclude_from: given(options.exclude_from),
        one_file_system: options.one_file_system,
        snapshot: options.snapshot,
        full: options.full,
        same_chain: options.same_chain,
        whole_files: options.whole_files,
        recheck: options.recheck,
        force: options.force,
        no_sync: options.no_sync,
    };
    let mut problems = Vec::new();
    let (sivcrypt_archive::Packed { entries, bytes, sequence, deleted, place, .. }, _) =
        run(py, || locks.0.pack(options, delivery, &mut |problem| problems.push(problem)))?;
    totals(
        py,
        Packed { entries, bytes, sequence, deleted, night: place.map(|it| it.number) },
        problems,
    )
}

#[derive(FromPyObject)]
pub struct Unpacking {
    directory: PathBuf,
    at: Option<String>,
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

/// Gives the entries, their bytes, and the night.
#[pyfunction]
pub fn unpack<'py>(
    py: Python<'py>,
    inputs: Vec<Input>,
    keys: &Keys,
    given: Unpacking,
) -> PyResult<Totals<'py, (u64, u64, Option<u64>)>> {
    let mut problems = Vec::new();
    let mut report = |problem| problems.push(problem);
    let counts = run(py, || {
        let options = UnpackOptions {
            directory: given.directory,
            at: given.at.as_deref().map(str::parse).transpose()?,
            only: given.only,
            exclude: given.exclude,
            strip_components: given.strip_components,
            trust_archive: given.trust_archive,
            verbose: false,
            salvage: given.salvage,
            numeric_owner: given.numeric_owner,
            force: given.force,
            no_sync: given.no_sync,
        };
        let (keys, archives) = (&keys.0, sources(inputs));
        match given.output {
            Some(output) => keys
                .extract(archives, &options, output.into(), &mut report)
                .map(|len| (1, len, None)),
            None => keys
                .unpack(archives, &options, &mut report)
                .map(|(it, night)| (it.entries, it.bytes, night.map(|it| it.number))),
        }
    })?;
    totals(py, counts, problems)
}
