use indicatif::HumanBytes;
use sivcrypt_archive::Unpacker;

use crate::args::unpack::UnpackArgs;
use crate::credentials::files::CredentialFiles;
use crate::credentials::keys::Keys;
use crate::failure::{Failure, Status};
use crate::settings::Settings;
use crate::ui::escape::escape;
use crate::{archives, environment, ui};

pub fn run(args: UnpackArgs, settings: &Settings) -> Result<Status, Failure> {
    let plan = archives::plan(args.archives.clone())?;
    let mut files = CredentialFiles::new(plan.reads_stdin());
    let keys = Keys::read(args.keys, &mut files, settings)?;
    let unpacker =
        Unpacker::new().replace(args.force).numeric_owner(args.numeric_owner).sync(!args.no_sync);
    let defaults = [environment::key_file(), environment::seed_file()].into_iter().flatten();
    let spared = files.paths.into_iter().chain(args.archives).chain(defaults);
    let unpacker = args.only.iter().fold(spared.fold(unpacker, Unpacker::spare), Unpacker::only);

    let unlocked = archives::unlock(&plan.jobs, &keys, args.salvage)?;
    ui::start_progress(plan.total_size().filter(|_| args.only.is_empty() && !args.salvage));
    let mut status = Status::Done;
    let result = unpacker.unpack(unlocked, &args.directory, |notice| {
        status = status.max(archives::report(notice, &plan.jobs));
    });
    ui::progress::finish();
    let unpacked = result.map_err(|error| archives::explain(error, &plan.jobs))?;
    let (entries, bytes) = (unpacked.entries, HumanBytes(unpacked.bytes));
    ui::tell(format_args!("{entries} entries ({bytes}) -> {}", escape(&args.directory)));
    Ok(status)
}
