//! Choosing each job's output.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::{Destination, EXTENSION, Job, Origin, Plan};
use crate::args::{InputArgs, OutputArgs};
use crate::failure::Failure;

#[derive(Clone, Copy)]
pub enum Rename {
    AddExtension,
    DropExtension,
}

impl Rename {
    fn apply(self, path: &Path) -> Result<PathBuf, Failure> {
        match self {
            Self::AddExtension => {
                let mut name = path.as_os_str().to_owned();
                name.push(format!(".{EXTENSION}"));
                Ok(name.into())
            }
            // A stem of dots would name a folder.
            Self::DropExtension => match (path.extension(), path.file_stem()) {
                (Some(extension), Some(stem))
                    if extension == EXTENSION && stem != "." && stem != ".." =>
                {
                    Ok(path.with_file_name(stem))
                }
                _ => Err(Failure::usage(format!(
                    "its name does not end in .{EXTENSION}, so the output needs one"
                ))
                .hint("add -o FILE, or -c for standard output")),
            },
        }
    }
}

fn destination(job: &Job, output: &OutputArgs, rename: Rename) -> Result<Destination, Failure> {
    match (&job.origin, &output.output_dir) {
        (Origin::Path(_), Some(folder)) => {
            Ok(Destination::Within(folder.join(rename.apply(&job.relative)?)))
        }
        (Origin::Path(path), None) => Ok(Destination::Beside(rename.apply(path)?)),
        (_, Some(_)) => {
            Err(Failure::usage("it has no name to use under --output-dir").hint("use -o FILE"))
        }
        (_, None) => Ok(Destination::Stdout),
    }
}

fn normalised(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

/// When a batch resumes, the same `*` also names what the first run wrote.
fn drop_earlier_outputs(plan: &mut Plan, output: &OutputArgs, rename: Rename) {
    let outputs: BTreeSet<PathBuf> = plan
        .jobs
        .iter()
        .filter_map(|job| match destination(job, output, rename) {
            Ok(Destination::Beside(path) | Destination::Within(path)) => Some(normalised(&path)),
            _ => None,
        })
        .collect();
    plan.jobs.retain(
        |job| !matches!(&job.origin, Origin::Path(path) if outputs.contains(&normalised(path))),
    );
}

/// Returns one destination for each job. Jobs that can have none are reported and dropped.
pub fn assign_destinations(
    plan: &mut Plan,
    inputs: &InputArgs,
    output: &OutputArgs,
    rename: Rename,
) -> Result<Vec<Destination>, Failure> {
    if output.stdout || output.output.is_some() {
        let has_tree = inputs.recursive && inputs.paths.iter().any(|path| path.is_dir());
        if plan.jobs.len() != 1 || has_tree {
            return Err(Failure::usage("several inputs cannot share one output")
                .hint("use --output-dir, or pipe them through tar"));
        }
        plan.jobs[0].check()?;
        return Ok(vec![output.output.as_deref().map_or(Destination::Stdout, Destination::named)]);
    }

    plan.drop_missing();
    if output.skip_existing && matches!(rename, Rename::AddExtension) {
        drop_earlier_outputs(plan, output, rename);
    }
    let mut destinations = Vec::new();
    let mut owners: BTreeMap<PathBuf, usize> = BTreeMap::new();
    for job in std::mem::take(&mut plan.jobs) {
        let destination = match destination(&job, output, rename) {
            Ok(destination) => destination,
            Err(failure) => {
                plan.fail(failure.about(&job.origin));
                continue;
            }
        };
        if let Destination::Beside(path) | Destination::Within(path) = &destination {
            match owners.entry(normalised(path)) {
                Entry::Vacant(entry) => entry.insert(plan.jobs.len()),
                Entry::Occupied(entry) => {
                    let owner = &plan.jobs[*entry.get()].origin;
                    // One input named twice is done once.
                    if !matches!((owner, &job.origin), (Origin::Path(a), Origin::Path(b)) if normalised(a) == normalised(b))
                    {
                        plan.fail(Failure::io(format!(
                            "{}: its output, {destination}, is already that of {owner}",
                            job.origin
                        )));
                    }
                    continue;
                }
            };
        }
        plan.jobs.push(job);
        destinations.push(destination);
    }
    Ok(destinations)
}
