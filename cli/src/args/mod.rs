//! The command line. Names and defaults are kept for good.

mod groups;
pub mod size;

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Parser, Subcommand};

pub use groups::{
    ContextArgs, InputArgs, KeyArgs, LockArgs, NewLockArgs, OutputArgs, SecretArgs, WriterArgs,
};

use crate::commands;
use crate::failure::{Attempt, Failure, Status};
use crate::{output, ui};

const AFTER_HELP: &str = "\
Examples:
  sivcrypt keygen -o backup.key
  tar c photos | sivcrypt encrypt -k backup.key >photos.tar.siv
  sivcrypt decrypt -k backup.key <photos.tar.siv | tar x

Exit status:
  0  all done and, for files, on stable storage
  1  a file or credential could not be read or written, or the producer failed
  2  wrong usage
  3  no credential, or the context, fits
  4  damaged, truncated, or not a sivcrypt file
  5  needs a newer sivcrypt, or is past a limit

Environment:
  SIVCRYPT_KEY_FILE   the key file to use when no credential is given
  SIVCRYPT_SEED_FILE  the default for --seed-file
  SIVCRYPT_TRUST_RNG  1, true, yes or on: the same as --trust-rng
  SIVCRYPT_BACKEND    portable, or a kernel's name: caps the kernels used
  NO_COLOR            no colour in messages";

/// Fast file encryption that stays safe when the random generator does not
#[derive(Parser)]
#[command(name = "sivcrypt", bin_name = "sivcrypt", version, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    /// Use at most N threads; 0 follows the machine and the input
    #[arg(
        short = 'T',
        long,
        value_name = "N",
        default_value_t = 0,
        global = true,
        help_heading = "General"
    )]
    pub threads: usize,

    /// Print errors only
    #[arg(short, long, global = true, help_heading = "General")]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Make a key, an identity or a seed
    Keygen(commands::keygen::Args),
    /// Print the recipients of an identity file
    Pubkey(commands::pubkey::Args),
    /// Encrypt files or a pipe
    Encrypt(commands::encrypt::Args),
    /// Decrypt files or a pipe
    Decrypt(commands::decrypt::Args),
    /// Check that files are whole, and list every damaged range
    Verify(commands::verify::Args),
    /// Show what a file's header claims, without a key
    Inspect(commands::inspect::Args),
    /// Replace or add keys, without re-encrypting
    Rekey(commands::rekey::Args),
    /// Measure the ciphers on this machine
    Bench(commands::bench::Args),
    /// Print a completion script for a shell
    Completions(commands::manual::CompletionsArgs),
    /// Write the manual pages into a folder
    Manpages(commands::manual::ManpagesArgs),
}

impl Cli {
    /// The inner error means that help or a usage error has been printed.
    pub fn from_arguments() -> Result<Result<Self, Status>, Failure> {
        let mut error = match Self::try_parse() {
            Ok(cli) => return Ok(Ok(cli)),
            Err(error) => error,
        };
        if error.use_stderr() {
            defuse(&mut error);
            ui::print(&error.render().to_string());
            return Ok(Err(Status::Usage));
        }
        let mut stdout = output::stdout()?;
        if std::io::stdout().is_terminal() {
            error.print()
        } else {
            stdout.write_all(error.render().to_string().as_bytes())
        }
        .or_cannot("write", output::STDOUT)?;
        Ok(Err(Status::Done))
    }
}

/// Escapes the arguments that an error repeats, and hides the value in `--passphrase=SECRET`.
fn defuse(error: &mut clap::Error) {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand]
    {
        let Some(ContextValue::String(text)) = error.get(kind) else { continue };
        let hidden = kind == ContextKind::InvalidValue && error.kind() == ErrorKind::TooManyValues;
        let shown = if hidden { "[hidden]".into() } else { ui::escape(text) };
        if shown != *text {
            error.insert(kind, ContextValue::String(shown));
            error.remove(ContextKind::Suggested);
        }
    }
}

pub fn default_key_file() -> Option<PathBuf> {
    environment("SIVCRYPT_KEY_FILE").map(PathBuf::from)
}

pub fn default_seed_file() -> Option<PathBuf> {
    environment("SIVCRYPT_SEED_FILE").map(PathBuf::from)
}

/// A variable that is set and not empty.
pub fn environment(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
