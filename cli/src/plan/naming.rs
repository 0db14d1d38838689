//! Choosing each job's output.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use sivcrypt_fs::{Location, may_be_a_container};
use sivcrypt_ops::Failure;

use super::inputs::Plan;
use super::job::{Destination, EXTENSION, Job, Origin};
use crate::args::groups::{InputArgs, OutputArgs};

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

/// As a shell gives for `<(command)`. Nothing can be written beside it.
fn is_descriptor(path: &Path) -> bool {
    let folder = path.parent().unwrap_or(path);
    folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
}

fn destination(job: &Job, output: &OutputArgs, rename: Rename) -> Result<Destination, Failure> {
    match (&job.origin, &output.output_dir) {
        (Origin::File(_), Some(folder)) => {
            Ok(Destination::File(Location::below(folder, rename.apply(&job.relative)?)))
        }
        (Origin::File(input), None) if is_descriptor(input.path()) => {
            Err(Failure::usage("it is a pipe or a descriptor, so the output needs a name")
                .hint("add -o FILE, or -c for standard output"))
        }
        (Origin::File(input), None) => {
            let name = input.path().file_name().unwrap_or_default();
            Ok(Destination::File(input.sibling(rename.apply(name.as_ref())?)))
        }
        (_, Some(_)) => {
            Err(Failure::usage("it has no name to use under --output-dir").hint("use -o FILE"))
        }
        (_, None) => Ok(Destination::Stdout),
    }
}

fn normalised(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

/// When a run resumes, the same `*` also names what the first one wrote. A file that only has such
/// a name stays an input, and the input whose output it would be is reported, not taken for done.
fn drop_earlier_outputs(plan: &mut Plan, output: &OutputArgs, rename: Rename) {
    let output_of = |job: &Job| destination(job, output, rename).ok()?.path().map(normalised);
    let outputs: BTreeSet<PathBuf> = plan.jobs.iter().filter_map(output_of).collect();
    let mut in_the_way = BTreeSet::new();
    plan.jobs.retain(|job| match &job.origin {
        Origin::File(input) if outputs.contains(&normalised(input.path())) => {
            let stays = job.size.is_none() || !may_be_a_container(input);
            in_the_way.extend(stays.then(|| normalised(input.path())));
            stays
        }
        _ => true,
    });
    for job in std::mem::take(&mut plan.jobs) {
        match output_of(&job).filter(|path| in_the_way.contains(path)) {
            None => plan.jobs.push(job),
            Some(_) => plan.fail(
                &job.origin,
                Failure::io("its output's name is that of an input which is no sivcrypt file")
                    .hint("use --output-dir")
                    .about(&job.origin),
            ),
        }
    }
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
                .hint("use --output-dir, or `sivcrypt pack`"));
        }
        plan.jobs[0].check()?;
        return Ok(vec![Destination::named(output.output.as_deref())]);
    }

    plan.drop_missing();
    if (output.skip_existing || output.update) && matches!(rename, Rename::AddExtension) {
        drop_earlier_outputs(plan, output, rename);
    }
    let mut destinations = Vec::new();
    let mut owners: BTreeMap<PathBuf, usize> = BTreeMap::new();
    for job in std::mem::take(&mut plan.jobs) {
        let destination = match destination(&job, output, rename) {
            Ok(destination) => destination,
            Err(failure) => {
                plan.fail(&job.origin, failure.about(&job.origin));
                continue;
            }
        };
        if let Some(path) = destination.path() {
            match owners.entry(normalised(path)) {
                Entry::Vacant(entry) => entry.insert(plan.jobs.len()),
                Entry::Occupied(entry) => {
                    let owner = &plan.jobs[*entry.get()].origin;
                    // One input named twice is done once.
                    if owner.path().map(normalised) != job.origin.path().map(normalised) {
                        plan.fail(
                            &job.origin,
                            Failure::io(format!(
                                "{}: its output, {destination}, is already that of {owner}",
                                job.origin
                            )),
                        );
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
