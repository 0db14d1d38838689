//! Turning arguments into jobs. Every input is listed before any output exists.

mod naming;
mod walk;

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

pub use naming::{Rename, assign_destinations};
pub use walk::Selection;

use crate::args::InputArgs;
use crate::failure::{Attempt, Failure, Status};
use crate::producer::CommandLine;
use crate::ui::{self, escape};

const EXTENSION: &str = "siv";

#[derive(Clone, PartialEq)]
pub enum Origin {
    Stdin,
    Path(PathBuf),
    Command(Box<CommandLine>),
}

pub enum Destination {
    Stdout,
    /// Named by the user.
    Given(PathBuf),
    /// Next to its input.
    Beside(PathBuf),
    /// Under `--output-dir`, in folders that may not exist yet.
    Within(PathBuf),
}

pub struct Job {
    pub origin: Origin,
    /// Its place under an output folder, before the extension changes.
    relative: PathBuf,
    /// Known for regular files.
    pub size: Option<u64>,
}

pub struct Plan {
    pub jobs: Vec<Job>,
    /// The worst of what went wrong, and was reported, while listing.
    pub status: Status,
}

/// Whether `path` means one of our own standard streams. Opened by name, a closed one would be
/// /dev/null.
fn names_descriptor(path: &Path, name: &str, number: u8) -> bool {
    path.to_str().is_some_and(|path| {
        let descriptor = path.strip_prefix("/dev/fd/").or(path.strip_prefix("/proc/self/fd/"));
        path == "-"
            || path.strip_prefix("/dev/") == Some(name)
            || descriptor.is_some_and(|text| text.parse() == Ok(number))
    })
}

impl Origin {
    pub fn named(path: &Path) -> Self {
        if names_descriptor(path, "stdin", 0) { Self::Stdin } else { Self::Path(path.into()) }
    }
}

impl Destination {
    pub fn named(path: &Path) -> Self {
        if names_descriptor(path, "stdout", 1) { Self::Stdout } else { Self::Given(path.into()) }
    }
}

impl Job {
    pub fn new(origin: Origin) -> Self {
        let (relative, metadata) = match &origin {
            Origin::Path(path) => {
                (path.file_name().unwrap_or_default().into(), std::fs::metadata(path).ok())
            }
            Origin::Stdin => {
                (PathBuf::new(), crate::input::stdin().ok().and_then(|stdin| stdin.metadata().ok()))
            }
            Origin::Command(_) => (PathBuf::new(), None),
        };
        Self {
            origin,
            relative,
            size: metadata.filter(|metadata| metadata.is_file()).map(|metadata| metadata.len()),
        }
    }

    /// Finds a missing input or a folder without opening anything, since a FIFO would block.
    fn check(&self) -> Result<(), Failure> {
        let (Origin::Path(path), None) = (&self.origin, self.size) else { return Ok(()) };
        if std::fs::metadata(path).or_cannot("open", &self.origin)?.is_dir() {
            return Err(Failure::io("it is a folder")
                .about(&self.origin)
                .hint("add --recursive to take the files in it"));
        }
        Ok(())
    }
}

impl Plan {
    pub fn new(inputs: &InputArgs, selection: &Selection) -> Result<Self, Failure> {
        let mut plan = Self { jobs: Vec::new(), status: Status::Done };
        for path in &inputs.paths {
            match Origin::named(path) {
                Origin::Path(_) if inputs.recursive && path.is_dir() => {
                    walk::add_tree(&mut plan, path, selection)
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
        if plan.jobs.is_empty() && plan.status == Status::Done {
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
                Err(failure) => self.fail(failure),
            }
        }
    }

    /// Keeps one job for each file, however it is named. Hard links count apart.
    pub fn drop_repeats(&mut self) {
        let mut seen = BTreeSet::new();
        self.jobs.retain(|job| match &job.origin {
            Origin::Path(path) => {
                std::fs::canonicalize(path).map_or(true, |real| seen.insert(real))
            }
            _ => true,
        });
    }

    fn fail(&mut self, failure: Failure) {
        self.status = self.status.max(ui::report(&failure));
    }

    pub fn reads_stdin(&self) -> bool {
        self.jobs.iter().any(|job| job.origin == Origin::Stdin)
    }

    /// The bytes to read, if every input has a size.
    pub fn total_size(&self) -> Option<u64> {
        self.jobs.iter().try_fold(0u64, |total, job| total.checked_add(job.size?))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("standard input"),
            Self::Path(path) => f.write_str(&escape(path)),
            Self::Command(line) => f.write_str(&escape(&line.program)),
        }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdout => f.write_str(crate::output::STDOUT),
            Self::Given(path) | Self::Beside(path) | Self::Within(path) => {
                f.write_str(&escape(path))
            }
        }
    }
}

/// Whether data is typed or shown at the terminal, where a progress bar would be in its way.
pub fn uses_terminal(plan: &Plan, destinations: &[Destination]) -> bool {
    let writes_stdout =
        destinations.iter().any(|destination| matches!(destination, Destination::Stdout));
    (writes_stdout && io::stdout().is_terminal())
        || (plan.reads_stdin() && io::stdin().is_terminal())
}
