//! The list of jobs.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use sivcrypt_fs::FileId;
use sivcrypt_ops::{Failure, Status};

use super::job::{Destination, EXTENSION, Job, Origin};
use super::tree::{self, Selection};
use crate::args::groups::InputArgs;
use crate::ui;

pub struct Plan {
    pub jobs: Vec<Job>,
    /// The worst of what went wrong, and was reported, with jobs that were dropped.
    pub status: Status,
    pub dropped: Vec<(Origin, Failure)>,
}

impl Plan {
    pub fn of(jobs: Vec<Job>) -> Self {
        Self { jobs, status: Status::Done, dropped: Vec::new() }
    }

    /// For a full archive and its increments.
    pub fn of_archives(paths: Vec<PathBuf>) -> Result<Self, Failure> {
        Self::new(&InputArgs { paths, recursive: false }, &Selection::Containers)
    }

    pub fn new(inputs: &InputArgs, selection: &Selection) -> Result<Self, Failure> {
        let mut plan = Self::of(Vec::new());
        for path in &inputs.paths {
            match Origin::named(path) {
                Origin::File(_) if inputs.recursive && path.is_dir() => {
                    plan.jobs.extend(tree::jobs(path, selection))
                }
                Origin::Stdin if plan.reads_stdin() => {
                    return Err(Failure::usage("standard input can be read only once"));
                }
                origin => plan.jobs.push(Job::new(origin)),
            }
        }
        if inputs.paths.is_empty() {
            plan.jobs.push(Job::new(Origin::Stdin));
        }
        if plan.jobs.is_empty() {
            // An empty mount point must not pass for a verified or restored backup.
            match selection {
                Selection::Containers => {
                    return Err(Failure::io(format!("no .{EXTENSION} files were found")));
                }
                Selection::Plaintext { .. } => ui::warn("no files were found"),
            }
        }
        Ok(plan)
    }

    /// Reports and drops the inputs that are not there, before an output can take their name.
    pub fn drop_missing(&mut self) {
        for job in std::mem::take(&mut self.jobs) {
            match job.check() {
                Ok(()) => self.jobs.push(job),
                Err(failure) => self.fail(&job.origin, failure),
            }
        }
    }

    /// Keeps one job for each file, however it is named. Hard links count apart.
    pub fn drop_repeats(&mut self) {
        let mut seen = BTreeSet::new();
        self.jobs.retain(|job| {
            let real = job.origin.path().and_then(|path| std::fs::canonicalize(path).ok());
            real.is_none_or(|real| seen.insert(real))
        });
    }

    pub fn fail(&mut self, origin: &Origin, failure: Failure) {
        self.status = self.status.max(ui::report(&failure));
        self.dropped.push((origin.clone(), failure));
    }

    pub fn reads_stdin(&self) -> bool {
        self.jobs.iter().any(|job| job.origin == Origin::Stdin)
    }

    /// The files that are read, which no output may replace.
    pub fn ids(&self) -> impl Iterator<Item = FileId> + Clone {
        self.jobs.iter().filter_map(|job| job.id)
    }

    /// The bytes to read, if every input has a size.
    pub fn total_size(&self) -> Option<u64> {
        self.jobs.iter().try_fold(0u64, |total, job| total.checked_add(job.size?))
    }

    /// Whether data is typed or shown at the terminal, where a progress bar would be in its way.
    pub fn uses_terminal(&self, destinations: &[Destination]) -> bool {
        let writes_stdout = destinations.iter().any(|destination| destination.path().is_none());
        (writes_stdout && io::stdout().is_terminal())
            || (self.reads_stdin() && io::stdin().is_terminal())
    }
}
