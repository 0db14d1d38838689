use indicatif::HumanBytes;
use serde::Serialize;
use sivcrypt_archive::Packed;
use sivcrypt_ops::{Failure, Locks, PackOptions, Session, Status};

use crate::args::container::DEFAULT_LEVEL;
use crate::args::pack::PackArgs;
use crate::options::Options;
use crate::plan::job::Destination;
use crate::plan::stdout;
use crate::{report, stdio, ui};

#[derive(Serialize)]
struct PackLine {
    output: String,
    ok: bool,
    status: u8,
    error: Option<String>,
    /// What went wrong with single entries.
    problems: Vec<String>,
    #[serde(flatten)]
    counts: Option<Counts>,
}

#[derive(Serialize)]
struct Counts {
    sequence: u64,
    entries: u64,
    bytes: u64,
    deleted: u64,
}

pub fn run(mut args: PackArgs, session: &Session) -> Result<Status, Failure> {
    let level = if args.no_compress { Some(0) } else { DEFAULT_LEVEL.parse().ok() };
    args.container.compress = args.container.compress.or(level);
    let (destination, mut options) =
        (Destination::named(args.output.as_deref()), Options::default());
    let PackArgs {
        paths,
        exclude,
        one_file_system,
        solid,
        verbose,
        snapshot,
        force,
        no_sync,
        json,
        ..
    } = args;
    let (directory, exclude_from) =
        (args.directory.unwrap_or_default(), options.files(args.exclude_from)?);
    let tree = PackOptions {
        paths,
        directory,
        exclude,
        exclude_from,
        one_file_system,
        solid,
        verbose,
        snapshot,
        force,
        no_sync,
    };
    let locks = Locks::read(options.container(args.container)?, session)?;
    let destinations = std::slice::from_ref(&destination);
    if json || destination.path().is_none() {
        ui::leave_stdout_alone();
    }
    if json || verbose && destination.path().is_some() {
        stdout::check_report(locks.session(), [], destinations)?;
    }
    stdout::refuse_idle_redirect(destinations)?;

    ui::start_progress(None);
    let (mut status, mut problems) = (Status::Done, Vec::new());
    let packed = locks.pack(tree, destination.target()?, &mut |failure| {
        status = status.max(ui::report(&failure));
        problems.extend(json.then_some(failure.message));
    });
    ui::progress::finish();
    if json {
        let (failure, output) = (packed.as_ref().err(), destination.to_string());
        let (status, error) =
            (failure.map_or(status, |it| it.status) as u8, failure.map(|it| it.message.clone()));
        let counts =
            packed.as_ref().ok().map(|&Packed { sequence, entries, bytes, deleted, .. }| Counts {
                sequence,
                entries,
                bytes,
                deleted,
            });
        stdio::print(report::json_line(&PackLine {
            output,
            ok: status == 0,
            status,
            error,
            problems,
            counts,
        }))?;
    }
    let packed = packed?;
    let (entries, bytes) = (packed.entries, HumanBytes(packed.bytes));
    let increment = match packed.sequence {
        0 => String::new(),
        sequence => format!(", increment {sequence} with {} deleted", packed.deleted),
    };
    ui::tell(format_args!("{entries} entries ({bytes}) -> {destination}{increment}"));
    Ok(status)
}
