use indicatif::HumanBytes;
use sivcrypt_ops::{Failure, Locks, PackOptions, Session, Status};

use crate::args::container::DEFAULT_LEVEL;
use crate::args::pack::PackArgs;
use crate::options::Options;
use crate::plan::job::Destination;
use crate::plan::stdout;
use crate::ui;

pub fn run(mut args: PackArgs, session: &Session) -> Result<Status, Failure> {
    let level = if args.no_compress { Some(0) } else { DEFAULT_LEVEL.parse().ok() };
    args.container.compress = args.container.compress.or(level);
    let (destination, mut options) = (Destination::named(args.output.as_deref()), Options::default());
    stdout::refuse_idle_redirect(std::slice::from_ref(&destination))?;
    let PackArgs { paths, exclude, one_file_system, snapshot, force, no_sync, .. } = args;
    let exclude_from = options.files(args.exclude_from)?;
    let tree = PackOptions { paths, exclude, exclude_from, one_file_system, snapshot, force, no_sync };
    let locks = Locks::read(options.container(args.container)?, session)?;

    ui::start_progress(None);
    let mut status = Status::Done;
    let packed = locks.pack(tree, destination.target()?, &mut |failure| status = status.max(ui::report(&failure)));
    ui::progress::finish();
    let packed = packed?;
    let (entries, bytes) = (packed.entries, HumanBytes(packed.bytes));
    let increment = match packed.sequence {
        0 => String::new(),
        sequence => format!(", increment {sequence} with {} deleted", packed.deleted),
    };
    ui::tell(format_args!("{entries} entries ({bytes}) -> {destination}{increment}"));
    Ok(status)
}
