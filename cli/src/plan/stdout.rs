//! Refusing a standard output that would mislead, or do harm.

use sivcrypt_fs::{FileId, FileInfo, FileKind};
use sivcrypt_ops::{Content, Failure, OutputOptions, Session, escape};

use super::job::{Destination, EXTENSION};
use crate::stdio;

/// Refuses one that is closed, or that would add a report to an input, a credential or the data.
pub fn check_report(
    session: &Session,
    inputs: impl IntoIterator<Item = FileId>,
    destinations: &[Destination],
) -> Result<(), Failure> {
    if destinations.iter().any(|destination| matches!(destination, Destination::Stdout)) {
        return Err(Failure::usage("--json and the data cannot both go to standard output")
            .hint("add -o FILE"));
    }
    session
        .outputs(OutputOptions::default(), Content::Text, inputs)
        .check(&Destination::Stdout.target()?)
}

/// `encrypt f >out.siv` writes `f.siv`, and would leave an empty file that passes for the backup.
pub fn refuse_idle_redirect(destinations: &[Destination]) -> Result<(), Failure> {
    let redirect = || {
        let info = FileInfo::of(&*stdio::stdout().ok()?).ok()?;
        let is_elsewhere = |to: &Destination| {
            to.path().is_some_and(|path| !FileInfo::at(path).is_ok_and(|it| it.id == info.id))
        };
        let is_idle =
            info.kind == FileKind::File && info.len == 0 && destinations.iter().all(is_elsewhere);
        is_idle
            .then(|| std::fs::canonicalize("/dev/stdout").ok())?
            .filter(|path| path.extension() == Some(EXTENSION.as_ref()))
    };
    redirect().map_or(Ok(()), |path| {
        let message = format!("standard output is {}, which would stay empty", escape(path));
        Err(Failure::usage(message)
            .hint("name the output with -o, or add -c, or redirect the input with <"))
    })
}
