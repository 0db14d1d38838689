use indicatif::HumanBytes;
use serde::Serialize;
use sivcrypt_archive::Packed;
use sivcrypt_ops::{Delivery, Failure, Locks, PackOptions, Session, Status, short};

use crate::args::container::DEFAULT_LEVEL;
use crate::args::pack::PackArgs;
use crate::options::Options;
use crate::plan::job::Destination;
use crate::plan::stdout;
use crate::{report, stdio, ui};

#[derive(Serialize)]
struct PackLine {
    output: Option<String>,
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
    series: Option<String>,
    night: Option<u64>,
    sequence: u64,
    entries: u64,
    bytes: u64,
    deleted: u64,
}

impl From<&Packed> for Counts {
    fn from(&Packed { sequence, entries, bytes, deleted, place, .. }: &Packed) -> Self {
        let (series, night) = place.map(|it| (short(&it.series), it.number)).unzip();
        Self { series, night, sequence, entries, bytes, deleted }
    }
}

pub fn run(mut args: PackArgs, session: &Session) -> Result<Status, Failure> {
    let level = if args.no_compress { Some(0) } else { DEFAULT_LEVEL.parse().ok() };
    args.container.compress = args.container.compress.or(level);
    let command = args.to_command.then(|| std::mem::take(&mut args.trailing));
    args.paths.extend(args.trailing.into_iter().map(Into::into));
    let shelf = args
        .output_dir
        .map(Delivery::Folder)
        .or(args.outbox.map(Delivery::Outbox))
        .or(command.map(Delivery::Command));
    let (file, mut options, json) = (
        shelf.is_none().then(|| Destination::named(args.output.as_deref())),
        Options::default(),
        args.json,
    );
    let tree = PackOptions {
        paths: args.paths,
        directory: args.directory.unwrap_or_default(),
        exclude: args.exclude,
        exclude_from: options.files(args.exclude_from)?,
        one_file_system: args.one_file_system,
        solid: args.solid,
        verbose: args.verbose,
        snapshot: args.snapshot,
        full: args.full,
        same_chain: args.same_chain,
        whole_files: args.whole_files,
        recheck: args.recheck,
        force: args.force,
        no_sync: args.no_sync,
    };
    let locks = Locks::read(options.container(args.container)?, session)?;
    let is_piped = file.as_ref().is_some_and(|it| it.path().is_none());
    if json || is_piped {
        ui::leave_stdout_alone();
    }
    if json || args.verbose && !is_piped {
        stdout::check_report(locks.session(), [], file.as_slice())?;
    }
    if file.is_some() {
        stdout::refuse_idle_redirect(file.as_slice())?;
    }
    let delivery = shelf.map_or_else(
        || Destination::named(args.output.as_deref()).target().map(Delivery::File),
        Ok,
    )?;

    ui::start_progress(None);
    let (mut status, mut problems) = (Status::Done, Vec::new());
    let packed = locks.pack(tree, delivery, &mut |failure| {
        status = status.max(ui::report(&failure));
        problems.extend(json.then_some(failure.message));
    });
    ui::progress::finish();
    if json {
        let (done, failure) = (packed.as_ref().ok(), packed.as_ref().err());
        let output = done.map(|it| it.1.clone()).or(file.map(|it| it.to_string()));
        let (status, error) =
            (failure.map_or(status, |it| it.status) as u8, failure.map(|it| it.message.clone()));
        let counts = done.map(|it| Counts::from(&it.0));
        stdio::print(report::json_line(&PackLine {
            output,
            ok: status == 0,
            status,
            error,
            problems,
            counts,
        }))?;
    }
    let (packed, output) = packed?;
    let night = match (packed.place, packed.sequence) {
        (None, _) => String::new(),
        (Some(place), 0) => format!(", night {}, full", place.number),
        (Some(place), _) => format!(", night {}, with {} deleted", place.number, packed.deleted),
    };
    ui::tell(format_args!(
        "{} entries ({}) -> {output}{night}",
        packed.entries,
        HumanBytes(packed.bytes)
    ));
    Ok(status)
}
