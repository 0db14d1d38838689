use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use sivcrypt_format::{Container, Encryptor, Input, OldSlots, SlotKind};

use crate::args::{InputArgs, KeyArgs, LockArgs, NewLockArgs, WriterArgs, default_seed_file};
use crate::batch::{self, Outcome};
use crate::credentials::{self, Keys, Locks, Sources};
use crate::failure::{Attempt, Failure, Status};
use crate::locked_file::LockedFile;
use crate::output::FileWriter;
use crate::plan::{Origin, Plan, Selection};
use crate::{Context, ui};

const EXAMPLES: &str = "\
Examples:
  sivcrypt rekey notes.txt.siv -p --new-passphrase
  sivcrypt rekey --recursive backups -k backup.key --add --new-recipients-file operator.pub

The payload keeps its key, so this shuts out nobody who kept the old file. After a key or
passphrase leaks, decrypt and encrypt again.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files to change in place
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Take the .siv files in folders too
    #[arg(long)]
    recursive: bool,

    /// Keep the present slots, instead of replacing them all
    #[arg(long)]
    add: bool,

    /// Do not wait for stable storage
    #[arg(long)]
    no_sync: bool,

    #[command(flatten)]
    keys: KeyArgs,

    #[command(flatten)]
    locks: NewLockArgs,

    #[command(flatten)]
    writer: WriterArgs,
}

struct Change {
    keys: Keys,
    locks: Encryptor,
    old_slots: OldSlots,
    sync: bool,
}

pub fn run(mut args: Args, context: &Context) -> Result<Status, Failure> {
    args.writer.seed_file = args.writer.seed_file.or_else(default_seed_file);
    let lock_args = LockArgs::from(args.locks);
    if lock_args.is_empty() {
        return Err(Failure::usage("no new lock was given")
            .hint("use --new-key-file, --new-passphrase or --new-recipient"));
    }
    let mut plan = Plan::new(
        &InputArgs { paths: args.files, recursive: args.recursive },
        &Selection::Containers,
    )?;
    plan.drop_missing();
    plan.drop_repeats();
    if plan.jobs.is_empty() {
        return Ok(plan.status);
    }
    let in_place_only =
        || Failure::usage("rekey changes files in place, so it cannot take standard input");
    let paths = plan.jobs.iter().map(|job| {
        if let Origin::Path(path) = &job.origin { Ok(path) } else { Err(in_place_only()) }
    });
    let paths = paths.collect::<Result<Vec<_>, _>>()?;

    let mut sources = Sources::new(false);
    let keys = Keys::read(args.keys, &mut sources, context)?;
    let locks = Locks::read(&lock_args, &args.writer, &mut sources, context)?;
    // The old credential is tried first: a wrong one spares the user a prompt, and the seed a step.
    if (lock_args.secrets.passphrase || args.writer.seed_file.is_some()) && paths[0].is_file() {
        let origin = &plan.jobs[0].origin;
        let trial = File::open(paths[0])
            .or_cannot("open", origin)
            .and_then(|file| open(&file, &keys).map(drop).map_err(|failure| failure.about(origin)));
        if let (Err(failure), 1) = (trial, paths.len()) {
            return Ok(plan.status.max(ui::report(&failure)));
        }
    }
    let locks = locks.build("--new-passphrase-file or --new-passphrase-env", |builder| builder)?;
    let old_slots = if args.add { OldSlots::Keep } else { OldSlots::Replace };
    let change = Change { keys, locks, old_slots, sync: !args.no_sync };

    Ok(batch::run(&plan, context.threads, |index, _| {
        let origin = &plan.jobs[index].origin;
        change.apply(paths[index]).map_err(|failure| failure.about(origin))?;
        Ok(Outcome::noting(|| format!("{origin}: keys changed")))
    }))
}

/// The unlocked file, and where its payload starts unless it is armored.
fn open<'a>(
    file: &'a File,
    keys: &Keys,
) -> Result<(sivcrypt_format::Unlocked<'a>, Option<u64>), Failure> {
    let container = Container::open(Input::positioned(file))?;
    let payload_start =
        (!container.is_armored()).then(|| container.header().as_bytes().len() as u64);
    Ok((keys.unlock(container)?, payload_start))
}

impl Change {
    fn apply(&self, path: &Path) -> Result<(), Failure> {
        let cannot = |action| move |error| Failure::cannot(action, &error);
        if !std::fs::metadata(path).map_err(cannot("open"))?.is_file() {
            return Err(Failure::io("it is not a regular file"));
        }
        let locked = LockedFile::open(path).map_err(cannot("open"))?;
        let (unlocked, payload_start) = open(&locked.file, &self.keys)?;
        let header = unlocked.rekeyed_header(&self.locks, self.old_slots)?;
        let staged = locked.stage().map_err(cannot("create its replacement"))?;
        match payload_start {
            Some(start) => copy_under(header.as_bytes(), &locked, start, &staged.file)
                .map_err(cannot("copy"))?,
            None => unlocked.rekey(&self.locks, self.old_slots, FileWriter::new(&staged.file))?,
        }
        let has_other_links = locked.has_other_links().map_err(cannot("open"))?;
        locked.replace_with(staged, self.sync).map_err(cannot("replace"))?;

        if has_other_links {
            ui::warn(format_args!("{}: its other hard links keep the old keys", ui::escape(path)));
        }
        let has = |kind| header.slots().any(|slot| slot == kind);
        credentials::warn_of_mixed_recipients(has(SlotKind::X25519), has(SlotKind::XWing));
        Ok(())
    }
}

/// Between two files, `io::copy` leaves the work to the kernel where it can.
fn copy_under(
    header: &[u8],
    old: &LockedFile,
    payload_start: u64,
    mut new: &File,
) -> io::Result<()> {
    new.write_all(header)?;
    let mut source = &old.file;
    source.seek(SeekFrom::Start(payload_start))?;
    if payload_start + io::copy(&mut source, &mut new)? != old.metadata.len() {
        return Err(io::Error::other("the file changed while it was being read"));
    }
    Ok(())
}
