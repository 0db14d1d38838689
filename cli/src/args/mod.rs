//! The command line: clap's structs, and nothing else.

#[cfg(feature = "bench")]
pub mod bench;
pub mod container;
pub mod decrypt;
pub mod duration;
pub mod encrypt;
pub mod groups;
mod headings;
pub mod history;
pub mod inspect;
pub mod keygen;
pub mod list;
#[cfg(feature = "manual")]
pub mod manual;
pub mod pack;
pub mod protect;
#[cfg(feature = "prune")]
pub mod prune;
pub mod pubkey;
pub mod rekey;
pub mod repair;
pub mod size;
pub mod unpack;
pub mod verify;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

const AFTER_HELP: &str = "\
Examples:
  sivcrypt keygen -o backup.key
  sivcrypt encrypt -k backup.key notes.txt
  sivcrypt decrypt -k backup.key notes.txt.siv
  sivcrypt pack -k backup.key photos --snapshot state --output-dir backups
  sivcrypt unpack -k backup.key backups -C restored

Exit status:
  0  all done and, for files, on stable storage
  1  a file or credential could not be read or written, or the producer failed
  2  wrong usage
  3  no credential, or the context, fits
  4  damaged, truncated, or not a sivcrypt file
  5  needs a newer sivcrypt, or too much memory, work or slots
  6  the output is kept and authentic, but something may be missing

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

    #[command(flatten)]
    pub general: GeneralArgs,
}

impl Cli {
    pub fn from_process() -> Result<Self, clap::Error> {
        let whole = || Self::from_arg_matches_mut(&mut Self::parser().try_get_matches()?);
        Self::main_job().map_or_else(whole, Ok)
    }

    pub fn parser() -> clap::Command {
        Self::command().mut_subcommands(headings::sort_options)
    }

    /// Knows only the command that is named, since defining them all takes longer than a small file
    /// does. Help and errors are left to the whole parser.
    fn main_job() -> Option<Self> {
        let job = match std::env::args_os().nth(1)?.to_str()? {
            "encrypt" => encrypt::EncryptArgs::augment_args(clap::Command::new("encrypt")),
            "decrypt" => decrypt::DecryptArgs::augment_args(clap::Command::new("decrypt")),
            _ => return None,
        };
        let parser = GeneralArgs::augment_args(clap::Command::new("sivcrypt")).subcommand(job);
        Self::from_arg_matches_mut(&mut parser.try_get_matches().ok()?).ok()
    }
}

#[derive(Args)]
pub struct GeneralArgs {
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
    Keygen(keygen::KeygenArgs),
    /// Print the recipients of an identity file
    Pubkey(pubkey::PubkeyArgs),
    /// Encrypt files or a pipe
    Encrypt(encrypt::EncryptArgs),
    /// Decrypt files or a pipe
    Decrypt(decrypt::DecryptArgs),
    /// Store files and folders in one archive, or only what changed
    Pack(pack::PackArgs),
    /// Show what an archive holds
    List(list::ListArgs),
    /// Restore the files of an archive and its increments
    Unpack(unpack::UnpackArgs),
    /// Show the nights in folders of archives, and whether they can be restored
    History(history::HistoryArgs),
    /// Drop old nights, by merging them into those that are kept
    #[cfg(feature = "prune")]
    Prune(prune::PruneArgs),
    /// Check that files are whole, and list every damaged range
    Verify(verify::VerifyArgs),
    /// Show what a file's header claims, without a key
    Inspect(inspect::InspectArgs),
    /// Replace, add or remove keys
    Rekey(rekey::RekeyArgs),
    /// Check or mend files that have repair data, or add it, without a key
    Repair(repair::RepairArgs),
    /// Measure the ciphers on this machine
    #[cfg(feature = "bench")]
    Bench(bench::BenchArgs),
    /// Print a completion script for a shell
    #[cfg(feature = "manual")]
    Completions(manual::CompletionsArgs),
    /// Write the manual pages into a folder
    #[cfg(feature = "manual")]
    Manpages(manual::ManpagesArgs),
}
