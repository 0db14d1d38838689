use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use indicatif::HumanBytes;
use sivcrypt_archive::{Error, Packer};
use sivcrypt_fs::{FileInfo, FileKind, Output};

use crate::args::container::DEFAULT_LEVEL;
use crate::args::groups::OutputArgs;
use crate::args::pack::PackArgs;
use crate::credentials::files::CredentialFiles;
use crate::failure::{Failure, OrCannot, Status};
use crate::output::{self, Outputs, Written};
use crate::plan::job::{Destination, Job, Origin, names_stdin};
use crate::plan::tree::may_be_an_output;
use crate::settings::Settings;
use crate::state::StateFile;
use crate::ui::escape::escape;
use crate::{archives, environment, pattern_file, ui};

pub fn run(mut args: PackArgs, settings: &Settings) -> Result<Status, Failure> {
    args.container.compress.get_or_insert(if args.no_compress {
        0
    } else {
        DEFAULT_LEVEL.parse().expect("it is a number")
    });
    args.container.settle(false)?;
    let destination = Destination::named(args.output.as_deref());
    let failed = |error| match error {
        Error::Output(error) => Failure::from(error).about(&destination),
        error => archives::explain(error, &[]),
    };
    let mut patterns: Vec<OsString> = args.exclude.clone();
    for path in &args.exclude_from {
        patterns.extend(pattern_file::read(path)?);
    }
    let packer = Packer::new(&args.paths).map_err(failed)?.one_file_system(args.one_file_system);
    let mut packer = patterns.iter().fold(packer, Packer::exclude);

    let mut files = CredentialFiles::new(args.exclude_from.iter().any(|path| names_stdin(path)));
    let locks = args.container.read_locks(&mut files, settings)?;
    let protected = output::protected(files.paths, &inputs(&args, &destination)?);
    let rules = OutputArgs { force: args.force, no_sync: args.no_sync, ..OutputArgs::default() };
    let outputs = Outputs::new(&rules, args.container.content(), protected);

    // What can be seen to fail should do so before a prompt, and before the seed advances.
    outputs.is_needed(&destination, None)?;
    args.snapshot.as_deref().map_or(Ok(()), StateFile::check)?;
    let encryptor = args.container.encryptor(locks, false)?;
    // Held only from here: where files take no locks, it and the seed may need the same folder's.
    let mut state = None;
    if let Some(path) = &args.snapshot {
        let (file, earlier) = StateFile::open(path, !args.no_sync)?;
        (state, packer) = (Some(file), packer.snapshot(earlier));
    }
    let mut output = outputs.create(&destination, None)?.expect("these rules skip nothing");
    let seeds = [
        args.container.writer.seed_file.clone(),
        environment::seed_file(),
        sivcrypt_fs::counter_path(),
    ];
    let own = seeds.iter().chain([&args.snapshot]).flatten().map(PathBuf::as_path);
    let packer = own.chain(destination.path()).fold(packer, Packer::leave_out);
    let packer = packer.leave_out_open(output.file());
    let is_stored = |info: FileInfo| matches!(info.kind, FileKind::File | FileKind::BlockDevice);
    if state.is_some() && !FileInfo::of(output.file()).is_ok_and(is_stored) {
        ui::warn(
            "the state is updated once the pipe has taken the archive; if that is then lost, remove the state",
        );
    }

    ui::start_progress(None);
    let mut status = Status::Done;
    let result = encryptor.writer(Counted(&mut output)).map_err(Error::Output).and_then(|writer| {
        packer.pack(writer, |notice| status = status.max(archives::report(notice, &[])))
    });
    ui::progress::finish();
    let packed = result.map_err(failed)?;
    let Written { output, label } = outputs.written(output, &destination);
    label.warn_about(&output.commit().map_err(|error| Failure::from(error).about(&destination))?);
    if let (Some(state), Some(snapshot)) = (state, &packed.snapshot) {
        state.save(snapshot).map_err(|failure| {
            failure.hint(format!(
                "{destination} is whole, but the next increment will not build on it"
            ))
        })?;
    }

    let (entries, bytes) = (packed.entries, HumanBytes(packed.bytes));
    let increment = match packed.sequence {
        0 => String::new(),
        sequence => format!(", increment {sequence} with {} deleted", packed.deleted),
    };
    ui::tell(format_args!("{entries} entries ({bytes}) -> {destination}{increment}"));
    Ok(status)
}

/// The files that the output must not replace. `*` may name the last run's archive, which it may.
fn inputs(args: &PackArgs, destination: &Destination) -> Result<Vec<Job>, Failure> {
    let absolute = |path: &Path| std::path::absolute(path).or_cannot("open", escape(path));
    if let (Some(state), Some(output)) = (&args.snapshot, destination.path())
        && absolute(state)? == absolute(output)?
    {
        return Err(Failure::usage("the archive and the snapshot's state need two names"));
    }
    let output = destination.path().and_then(|path| FileInfo::at(path).ok()).map(|info| info.id);
    let jobs = args.paths.iter().chain(&args.snapshot).map(|path| Job::new(Origin::named(path)));
    let is_at_risk = |job: &Job| {
        job.id == output
            && matches!(&job.origin, Origin::File(file) if job.size.is_some() && !may_be_an_output(file))
    };
    Ok(jobs.filter(is_at_risk).collect())
}

/// Moves the progress bar.
struct Counted<'a>(&'a mut Output);

impl Write for Counted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&count| ui::progress::advance(count))
    }

    fn write_vectored(&mut self, pieces: &[io::IoSlice<'_>]) -> io::Result<usize> {
        self.0.write_vectored(pieces).inspect(|&count| ui::progress::advance(count))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
