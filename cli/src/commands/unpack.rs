use indicatif::HumanBytes;
use sivcrypt_ops::{Failure, Keys, Session, Status, UnpackOptions, escape};

use crate::args::unpack::UnpackArgs;
use crate::options::Options;
use crate::plan::inputs::Plan;
use crate::plan::job::Job;
use crate::ui;

pub fn run(args: UnpackArgs, session: &Session) -> Result<Status, Failure> {
    let UnpackArgs { archives, directory, only, salvage, numeric_owner, force, no_sync, keys } = args;
    let plan = Plan::of_archives(archives)?;
    let keys = Keys::read(Options::beside(&plan).keys(keys)?, session)?;
    let archives = plan.jobs.iter().map(Job::container).collect::<Result<_, _>>()?;

    ui::start_progress(plan.total_size().filter(|_| only.is_empty() && !salvage));
    let (options, mut status) = (UnpackOptions { directory, only, salvage, numeric_owner, force, no_sync }, Status::Done);
    let unpacked = keys.unpack(archives, &options, &mut |failure| status = status.max(ui::report(&failure)));
    ui::progress::finish();
    let unpacked = unpacked?;
    let (entries, bytes) = (unpacked.entries, HumanBytes(unpacked.bytes));
    ui::tell(format_args!("{entries} entries ({bytes}) -> {}", escape(&options.directory)));
    Ok(status)
}
