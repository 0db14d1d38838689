use indicatif::HumanBytes;
use sivcrypt_fs::may_be_a_container;
use sivcrypt_ops::{Failure, Keys, Session, Status, UnpackOptions, describe_night, escape};

use crate::args::unpack::UnpackArgs;
use crate::options::Options;
use crate::plan::inputs::Plan;
use crate::plan::job::{Destination, EXTENSION, Job, Origin};
use crate::plan::stdout;
use crate::ui;

pub fn run(args: UnpackArgs, session: &Session) -> Result<Status, Failure> {
    let UnpackArgs {
        directory,
        only,
        exclude,
        strip_components,
        trust_archive,
        verbose,
        salvage,
        numeric_owner,
        force,
        no_sync,
        ..
    } = args;
    let options = UnpackOptions {
        directory,
        at: args.night.at,
        only,
        exclude,
        strip_components,
        trust_archive,
        verbose,
        salvage,
        numeric_owner,
        force,
        no_sync,
    };
    let plan = Plan::of_archives(args.night.archives)?;
    let keys = Keys::read(Options::beside(&plan).keys(args.keys)?, session)?;
    if verbose {
        stdout::check_report(keys.session(), plan.ids(), &[])?;
    }
    let (archives, mut status) =
        (plan.jobs.iter().map(Job::container).collect::<Result<_, _>>()?, Status::Done);
    let is_chosen = options.at.is_some() || plan.jobs.iter().any(Job::is_folder);
    let mut report = |failure| status = status.max(ui::report(&failure));
    if args.stdout {
        return keys
            .extract(archives, &options, Destination::Stdout.target()?, &mut report)
            .map(|_| status);
    }

    ui::start_progress(
        plan.total_size().filter(|_| options.only.is_empty() && !salvage && !is_chosen),
    );
    let unpacked = keys.unpack(archives, &options, &mut report);
    ui::progress::finish();
    let (unpacked, night) = unpacked.map_err(|failure| match failure.status {
        Status::Io | Status::Damaged if plan.jobs[1..].iter().any(may_name_an_entry) => failure
            .hint(
                "each argument is an archive or a folder of them; a name in one goes after --only",
            ),
        _ => failure,
    })?;
    let (entries, bytes) = (unpacked.entries, HumanBytes(unpacked.bytes));
    let of = night.map(|it| format!(" of {}", describe_night(&it))).unwrap_or_default();
    let line = format!("{entries} entries ({bytes}){of} -> {}", escape(&options.directory));
    // Where we chose the night, a log must show which.
    if is_chosen {
        ui::note(line)
    } else {
        ui::tell(line)
    }
    Ok(status)
}

/// As tar takes it, after the archive.
fn may_name_an_entry(job: &Job) -> bool {
    let Origin::File(file) = &job.origin else { return false };
    let is_other =
        || if job.size.is_some() { !may_be_a_container(file) } else { job.check().is_err() };
    file.path().extension() != Some(EXTENSION.as_ref()) && !job.is_folder() && is_other()
}
