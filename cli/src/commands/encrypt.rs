use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;

use clap::ValueEnum;
use sivcrypt_format::{Encryptor, Error, Suite};

use crate::args::{
    ContextArgs, InputArgs, LockArgs, OutputArgs, WriterArgs, default_seed_file, environment,
};
use crate::batch::{self, Outcome};
use crate::credentials::{self, Locks, Sources};
use crate::failure::{Attempt, Failure, Status};
use crate::input::{self, Reading};
use crate::output::{Content, Guard, Outputs};
use crate::plan::{self, Destination, Job, Origin, Plan, Rename, Selection};
use crate::producer::CommandLine;
use crate::{Context, ui};

const EXAMPLES: &str = "\
Examples:
  sivcrypt encrypt -k backup.key notes.txt
  sivcrypt encrypt -p -a notes.txt -o notes.asc
  sivcrypt encrypt -k backup.key -o photos.tar.siv --from-command -- tar c photos
  sivcrypt encrypt -R operator.pub --seed-file device.seed --recursive logs --output-dir outbox

FILE becomes FILE.siv, and is never removed. Any mix of keys, recipients and one passphrase can
lock a file, and each of them opens it.";

#[derive(Clone, Copy, ValueEnum)]
enum Cipher {
    /// The first of the two below where the CPU has AES, else the second
    Auto,
    #[value(name = "aes-256-gcm-siv")]
    Aes,
    #[value(name = "chacha20-poly1305-psiv")]
    Psiv,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    inputs: InputArgs,

    /// With --from-command, a program and its arguments; otherwise more inputs
    #[arg(last = true, value_name = "ARG")]
    trailing: Vec<OsString>,

    /// Encrypt what the program after -- prints, and complete the output only if it exits 0
    #[arg(long, conflicts_with_all = ["paths", "recursive", "deterministic"], requires = "trailing")]
    from_command: bool,

    /// The cipher; either opens on every CPU
    #[arg(long, value_name = "NAME", default_value = "auto")]
    cipher: Cipher,

    /// Give equal files for equal inputs; takes keys only, and reads each input twice
    #[arg(long, conflicts_with = "seed_file")]
    deterministic: bool,

    /// Write base64 text instead of binary
    #[arg(short, long)]
    armor: bool,

    #[command(flatten)]
    locks: LockArgs,

    #[command(flatten)]
    writer: WriterArgs,

    #[command(flatten)]
    context: ContextArgs,

    #[command(flatten)]
    output: OutputArgs,
}

/// A value that is not understood is refused, since it decides whether files are safe.
fn trust_from_environment() -> Result<bool, Failure> {
    match environment("SIVCRYPT_TRUST_RNG").unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("1" | "true" | "yes" | "on") => Ok(true),
        Some("" | "0" | "false" | "no" | "off") => Ok(false),
        _ => Err(Failure::usage(
            "SIVCRYPT_TRUST_RNG must be 1, true, yes or on, or 0, false, no or off",
        )),
    }
}

impl Args {
    /// Fills in the environment's defaults, and refuses what cannot work before anything is read.
    fn settle(&mut self) -> Result<(), Failure> {
        if self.locks.is_empty() {
            credentials::add_default_key(&mut self.locks.secrets);
        }
        if self.locks.is_empty() {
            return Err(Failure::from(Error::NoLocks).hint("use -k KEYFILE, -r RECIPIENT, -p or --passphrase-file; `sivcrypt keygen -o KEYFILE` makes a key"));
        }
        if self.deterministic
            && (self.locks.has_recipients() || self.locks.secrets.has_passphrase())
        {
            return Err(Error::DeterministicNeedsKeys.into());
        }
        if !self.deterministic {
            self.writer.seed_file = self.writer.seed_file.take().or_else(default_seed_file);
        }
        let rests_on_generator = self.locks.secrets.is_empty() && self.writer.seed_file.is_none();
        self.writer.trust_rng =
            rests_on_generator && (self.writer.trust_rng || trust_from_environment()?);
        if rests_on_generator && !self.writer.trust_rng {
            return Err(Error::UntrustedGenerator.into());
        }
        self.context.bytes().map(drop)
    }

    fn plan(&mut self) -> Result<Plan, Failure> {
        let mut trailing = std::mem::take(&mut self.trailing).into_iter();
        if self.from_command {
            let program = trailing.next().expect("clap requires a program");
            let line = CommandLine {
                program,
                arguments: trailing.collect(),
                withheld: credentials::secret_variables(&self.locks.secrets),
            };
            return Ok(Plan {
                jobs: vec![Job::new(Origin::Command(line.into()))],
                status: Status::Done,
            });
        }
        self.inputs.paths.extend(trailing.map(PathBuf::from));
        // Deterministic mode takes no seed, but must not back it up either.
        let seed_file = self.writer.seed_file.clone().or_else(default_seed_file);
        Plan::new(
            &self.inputs,
            &Selection::Plaintext {
                output_dir: self.output.output_dir.as_deref(),
                seed_file: seed_file.as_deref(),
            },
        )
    }
}

pub fn run(mut args: Args, context: &Context) -> Result<Status, Failure> {
    args.settle()?;
    let mut plan = args.plan()?;
    let destinations =
        plan::assign_destinations(&mut plan, &args.inputs, &args.output, Rename::AddExtension)?;
    let mut sources = Sources::new(plan.reads_stdin());
    let locks = Locks::read(&args.locks, &args.writer, &mut sources, context)?;
    credentials::warn_of_mixed_recipients(locks.has_x25519, locks.has_x_wing);
    let content = if args.armor { Content::Armored } else { Content::Binary };
    let outputs = Outputs::new(&args.output, content, Guard::new(sources.paths, &plan.jobs));

    // What can be seen to fail should do so before a prompt, and before the seed advances.
    if plan.jobs.is_empty() {
        return Ok(plan.status);
    }
    let check = || {
        if let [Job { origin: origin @ Origin::Path(path), size: Some(_), .. }] = &plan.jobs[..] {
            File::open(path).or_cannot("open", origin)?;
        }
        destinations
            .iter()
            .filter(|destination| {
                plan.jobs.len() == 1 || matches!(destination, Destination::Stdout)
            })
            .try_for_each(|destination| outputs.check(destination).map(drop))
    };
    if let Err(failure) = check() {
        return Ok(plan.status.max(ui::report(&failure)));
    }
    if args.writer.trust_rng {
        super::say_if_waiting_for_entropy();
    }
    let label = args.context.bytes()?;
    let encryptor = locks.build(credentials::PASSPHRASE_OPTIONS, |builder| {
        let builder = builder
            .context(label)
            .trust_rng(args.writer.trust_rng)
            .deterministic(args.deterministic)
            .armor(args.armor);
        match args.cipher {
            Cipher::Auto => builder,
            Cipher::Aes => builder.suite(Suite::Aes256GcmSiv),
            Cipher::Psiv => builder.suite(Suite::ChaCha20Poly1305Psiv),
        }
    })?;

    if !plan::uses_terminal(&plan, &destinations) {
        ui::progress::start(
            plan.total_size().map(|size| size.saturating_mul(1 + u64::from(args.deterministic))),
        );
    }
    Ok(batch::run(&plan, context.threads, |index, threads| {
        encrypt(
            &encryptor.with_threads(threads),
            &plan.jobs[index].origin,
            &destinations[index],
            &outputs,
        )
    }))
}

fn encrypt(
    encryptor: &Encryptor,
    origin: &Origin,
    destination: &Destination,
    outputs: &Outputs,
) -> Result<Outcome, Failure> {
    // A producer starts only once its output is sure; a file is opened before folders are made for it.
    let opened = matches!(origin, Origin::Path(_) | Origin::Stdin)
        .then(|| input::open(origin, Reading::Plaintext))
        .transpose()?;
    let Some(output) = outputs.open(destination)? else {
        return Ok(super::skipped(origin, destination));
    };
    let opened = opened.map_or_else(|| input::open(origin, Reading::Plaintext), Ok)?;
    let bytes = encryptor.encrypt(opened.input, output.writer()).map_err(|error| match error {
        Error::NotSeekable => {
            Failure::usage("--deterministic reads its input twice, so it needs a file, not a pipe")
                .about(origin)
        }
        _ => Failure::in_transfer(error, origin, destination),
    })?;
    output.commit(opened.modified)?;
    Ok(super::transferred(origin, destination, bytes))
}
