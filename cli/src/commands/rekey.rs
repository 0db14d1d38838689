use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use sivcrypt_format::{Container, Error, Input, OldSlots, Rekeyed, Rekeyer, Repairer};
use sivcrypt_fs::{FileWriter, Location, LockedFile, Reading};

use crate::args::groups::{InputArgs, LockArgs, OutputArgs};
use crate::args::rekey::RekeyArgs;
use crate::credentials::files::CredentialFiles;
use crate::credentials::keys::Keys;
use crate::credentials::locks::Locks;
use crate::failure::{Failure, Status};
use crate::output::{self, Content, Outputs};
use crate::plan::inputs::Plan;
use crate::plan::job::{Destination, Job, Origin};
use crate::plan::tree::Selection;
use crate::run::outcome::Outcome;
use crate::run::summary::{Effect, SlotChange};
use crate::settings::Settings;
use crate::ui::escape::escape;
use crate::{environment, input, repair_report, run};

struct Change {
    keys: Keys,
    rekeyer: Rekeyer,
    sync: bool,
    /// For a file that does not open, if an earlier run could have left it so.
    rerun_hint: Option<&'static str>,
}

pub fn run(mut args: RekeyArgs, settings: &Settings) -> Result<Status, Failure> {
    args.writer.seed_file = args.writer.seed_file.or_else(environment::seed_file);
    let lock_args = LockArgs::from(args.locks);
    if lock_args.is_empty() && !args.remove {
        return Err(Failure::usage("no new lock was given")
            .hint("use --new-key-file, --new-passphrase or --new-recipient, or --remove"));
    }
    let inputs = InputArgs { paths: args.files, recursive: args.recursive };
    let mut plan = Plan::new(&inputs, &Selection::Containers)?;
    if plan.reads_stdin() && (plan.jobs.len() > 1 || args.json) {
        return Err(Failure::usage(
            "standard input goes to standard output, so it takes neither other files nor --json",
        ));
    }
    plan.drop_missing();
    plan.drop_repeats();
    if plan.jobs.is_empty() {
        return Ok(run::nothing(&plan, args.json));
    }

    let mut files = CredentialFiles::new(plan.reads_stdin());
    let keys = Keys::read(args.keys, &mut files, settings)?;
    let locks = Locks::read(&lock_args, &args.writer, &mut files, settings)?;
    let protected = || output::protected(files.paths.clone(), &plan.jobs);
    if args.json {
        output::check_report(protected())?;
    }
    let output_args = OutputArgs { no_sync: args.no_sync, ..OutputArgs::default() };
    let stdout = |content| Outputs::new(&output_args, content, protected());

    // The old credential is tried first: a wrong one spares the user a prompt, and the seed a step.
    // An interrupted run is least likely to have changed the last file.
    if (lock_args.secrets.passphrase || args.writer.seed_file.is_some())
        && let Some(Job { origin: origin @ Origin::File(last), size: Some(_), .. }) =
            plan.jobs.last()
        && let (Err(failure), 1) = (try_opening(last, &keys, &locks), plan.jobs.len())
    {
        let origin = origin.clone();
        plan.fail(&origin, failure.about(&origin));
        return Ok(run::nothing(&plan, args.json));
    }
    let old_slots = match args {
        RekeyArgs { remove: true, .. } => OldSlots::Remove,
        RekeyArgs { add: true, .. } => OldSlots::Keep,
        RekeyArgs { keep_payload: true, .. } => OldSlots::ReplaceKeepingPayload,
        _ => OldSlots::Replace,
    };
    let instead = "--new-passphrase-file or --new-passphrase-env";
    let build = || locks.build(instead, sivcrypt_format::EncryptorBuilder::build);
    let rekeyer = Rekeyer::new((!lock_args.is_empty()).then(build).transpose()?, old_slots);
    let rerun_hint = match (lock_args.secrets.is_empty() && !args.add, lock_args.has_recipients()) {
        (true, true) => {
            Some("if an earlier run has changed it, give the new identity too, with -i")
        }
        (true, false) => Some("an earlier run may have removed this credential's slot"),
        _ => None,
    };
    let change = Change { keys, rekeyer, sync: !args.no_sync, rerun_hint };

    Ok(run::each_write(&plan, settings.threads, args.json, |index, _| {
        let job = &plan.jobs[index];
        match &job.origin {
            Origin::File(target) => {
                change.in_place(target).map_err(|failure| failure.about(&job.origin))
            }
            _ => change.pipe(job, stdout),
        }
    }))
}

fn try_opening(target: &Location, keys: &Keys, locks: &Locks) -> Result<(), Failure> {
    let file = target.open()?;
    let container = || Container::open(Input::positioned(&file));
    match keys.would_open(&locks.secrets, container()?) {
        true => Ok(()),
        false => keys.unlock(container()?).map(drop),
    }
}

fn outcome(name: &str, rekeyed: &Rekeyed) -> Outcome {
    let (added, dropped) = rekeyed.slots_changed();
    let skipped = added + dropped == 0;
    let slots = Some(SlotChange { slots_added: added, slots_dropped: dropped });
    let noted = Outcome::noting(|| match skipped {
        true => format!("{name}: it has these keys already"),
        false => format!("{name}: keys changed (slots: {added} added, {dropped} dropped)"),
    });
    Outcome {
        effect: Effect { output: Some(name.into()), skipped, slots, ..Effect::default() },
        ..noted
    }
}

impl Change {
    fn prepare<'a>(&self, container: Container<'a>) -> Result<Rekeyed<'a>, Failure> {
        let prepared = self.keys.open_with(container, |credentials, container| {
            self.rekeyer.prepare(credentials, container)
        });
        let rekeyed = prepared.map_err(|failure| match (failure.status, self.rerun_hint) {
            (Status::NoMatch, Some(hint)) if failure.message == Error::NoMatch.to_string() => {
                failure.hint(hint)
            }
            _ => failure,
        })?;
        Ok(rekeyed)
    }

    fn pipe(&self, job: &Job, outputs: impl Fn(Content) -> Outputs) -> Result<Outcome, Failure> {
        let (origin, stdout) = (&job.origin, &Destination::Stdout);
        let failed = |error| Failure::in_transfer(error, origin, stdout);
        let container =
            Container::open(input::open(job, Reading::Container)?.input).map_err(failed)?;
        let outputs = outputs(if container.is_armored() { Content::Text } else { Content::Binary });
        let mut output = outputs.create(stdout, None)?.expect("stdout is never skipped");
        let rekeyed = self.prepare(container).map_err(|failure| failure.about(origin))?;
        let outcome = outcome(&origin.to_string(), &rekeyed);
        rekeyed.write(&mut output).map_err(failed)?;
        Ok(Outcome { written: Some(outputs.written(output, stdout).into()), ..outcome })
    }

    fn in_place(&self, target: &Location) -> Result<Outcome, Failure> {
        let (locked, name) = (LockedFile::open(target)?, escape(target.path()));
        let container = Container::open(Input::positioned(locked.file()))?;
        let has_blocks = container.parity_percent().is_some();
        let payload_start = (!container.is_armored() && !has_blocks)
            .then(|| container.header().as_bytes().len() as u64);
        let rekeyed = self.prepare(container)?;
        let outcome = outcome(&name, &rekeyed);
        if outcome.effect.skipped {
            return Ok(outcome);
        }
        if has_blocks && Repairer::new(Input::positioned(locked.file())).check()?.holds_more() {
            return Err(Error::HoldsMore.into());
        }
        let replacement = locked.start_replacement()?.nudge_times().sync(self.sync);
        match payload_start.filter(|_| rekeyed.keeps_payload()) {
            Some(start) => {
                let header = rekeyed.header().clone();
                drop(rekeyed);
                copy_under(header.as_bytes(), &locked, start, replacement.file())
                    .map_err(|error| Failure::cannot("copy", &error))?
            }
            None => rekeyed.write(FileWriter::new(replacement.file()))?,
        }
        output::replace(locked, replacement, &name, "keys")?;
        Ok(outcome)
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
    let mut source = old.file();
    source.seek(SeekFrom::Start(payload_start))?;
    if payload_start + io::copy(&mut source, &mut new)? != old.size() {
        return Err(io::Error::other("the file changed while it was being read"));
    }
    Ok(())
}
