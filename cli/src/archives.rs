//! What `pack`, `list` and `unpack` share: opening a chain, and the words for what went wrong.

use std::path::PathBuf;

use sivcrypt_archive::{Error, Fault, Notice, Problem};
use sivcrypt_format::{Container, Unlocked};
use sivcrypt_fs::Reading;

use crate::args::groups::InputArgs;
use crate::credentials::keys::Keys;
use crate::failure::{Failure, Status};
use crate::plan::inputs::Plan;
use crate::plan::job::Job;
use crate::plan::tree::Selection;
use crate::ui::escape::escape;
use crate::{input, repair_report, ui};

pub fn plan(paths: Vec<PathBuf>) -> Result<Plan, Failure> {
    Plan::new(&InputArgs { paths, recursive: false }, &Selection::Containers)
}

pub fn unlock(
    jobs: &[Job],
    keys: &Keys,
    salvages: bool,
) -> Result<Vec<Unlocked<'static>>, Failure> {
    let unlock = |job: &Job| {
        let container =
            Container::open(input::open(job, Reading::Container)?.input.salvage(salvages));
        let unlocked = container.map_err(Failure::from).and_then(|it| keys.unlock(it));
        unlocked.map_err(|failure| failure.about(&job.origin))
    };
    jobs.iter().map(unlock).collect()
}

/// `jobs` are the archives that were given.
pub fn explain(error: Error, jobs: &[Job]) -> Failure {
    let status = Status::from(error.kind());
    let about = |path: &PathBuf, message: &str| Failure::new(status, message).about(escape(path));
    match error {
        Error::Archive { number, fault, .. } => explain_fault(fault).about(&jobs[number].origin),
        Error::Io { path, action, source, .. } => {
            Failure::cannot(action, &source).about(escape(path))
        }
        Error::Exists(path) => about(&path, "already exists").hint("add --force to replace it"),
        Error::InTheWay(path) => about(
            &path,
            "is in the way: a folder that is not empty, or no folder where one is needed",
        )
        .hint("move it away, or unpack into another folder"),
        Error::Clash(path) => about(&path, "two of the paths clash over this name")
            .hint("names are stored without a leading / or ../, and links are not followed"),
        Error::NoMatch(pattern) => about(&pattern, "nothing in the archive matches this")
            .hint("`sivcrypt list` shows the names; a pattern must match from their start"),
        error => Failure::new(status, error),
    }
}

pub fn explain_fault(fault: Fault) -> Failure {
    let hint = match &fault {
        Fault::Container(error) => {
            let failure = Failure::from(error.clone());
            return match &failure.hint {
                Some(hint) if hint.contains("--salvage") => failure.hint(
                    "`sivcrypt unpack --salvage` restores every file that damage did not touch",
                ),
                _ => failure,
            };
        }
        Fault::NotAnArchive => "if it holds a tar, pipe `sivcrypt decrypt -c` into `tar xf -`",
        Fault::Gap { .. } => {
            "name the full archive and every increment up to this one; \
             `sivcrypt decrypt -c FILE | tar xf -` reads one alone"
        }
        Fault::Stranger => {
            "leave it out; it may be from a run that ended before it saved its state"
        }
        _ => return Failure::new(fault.kind().into(), fault),
    };
    Failure::new(fault.kind().into(), fault).hint(hint)
}

/// Prints a notice, and returns the status that it calls for.
pub fn report(notice: Notice, jobs: &[Job]) -> Status {
    let failure = match notice {
        Notice::Entry(name, problem @ Problem::Socket) => {
            ui::warn(format_args!("{}: {problem}", escape(name)));
            return Status::Done;
        }
        Notice::Entry(name, problem @ Problem::Lost) => {
            Failure::new(Status::Damaged, problem).about(escape(name))
        }
        Notice::Entry(name, problem) => {
            Failure::new(Status::Incomplete, problem).about(escape(name))
        }
        Notice::Damage(number, fault) => {
            Failure::new(Status::Damaged, fault).about(&jobs[number].origin)
        }
        Notice::Mended(number, report) => {
            repair_report::warn_if_mended(&report, &jobs[number].origin);
            return Status::Done;
        }
        Notice::IndexLost(number) => {
            let message = "its index is lost, so its deletions, and its entries after the first damage, are unknown";
            Failure::new(Status::Damaged, message).about(&jobs[number].origin)
        }
        notice => Failure::new(Status::Incomplete, format_args!("{notice:?}")),
    };
    ui::report(&failure)
}
