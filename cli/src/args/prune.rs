use std::ffi::OsString;
use std::path::PathBuf;

use super::groups::{KeyArgs, WriterArgs};

const EXAMPLES: &str = "\
Examples:
  sivcrypt prune -k backup.key /mnt/backups --keep-daily 7 --keep-weekly 4 --keep-monthly 6
  sivcrypt prune -i op.id -R op.pub --trust-rng /srv/uploads/* --keep-last 30 --dry-run

A night that is dropped is merged into the next one that is kept, so each of those restores as
before, and the device sends nothing again. A key or a passphrase that opens also locks; with an
identity, name the recipients. Days are in UTC.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct PruneArgs {
    /// Folders of archives
    #[arg(value_name = "DIR", required = true)]
    pub folders: Vec<PathBuf>,

    /// Keep the last N nights
    #[arg(long, value_name = "N")]
    pub keep_last: Option<u32>,

    /// Keep the last night of each of the last N days that have one
    #[arg(long, value_name = "N")]
    pub keep_daily: Option<u32>,

    /// The same for weeks, which start on Monday
    #[arg(long, value_name = "N")]
    pub keep_weekly: Option<u32>,

    /// The same for months
    #[arg(long, value_name = "N")]
    pub keep_monthly: Option<u32>,

    /// The same for years
    #[arg(long, value_name = "N")]
    pub keep_yearly: Option<u32>,

    /// Only say what would be kept and dropped
    #[arg(short = 'n', long)]
    pub dry_run: bool,

    /// Print one line of JSON for each series
    #[arg(long)]
    pub json: bool,

    /// Lock merged archives to the public key KEY (repeatable)
    #[arg(short, long, value_name = "KEY")]
    pub recipient: Vec<OsString>,

    /// Lock merged archives to the public keys in FILE (repeatable)
    #[arg(short = 'R', long, value_name = "FILE")]
    pub recipients_file: Vec<PathBuf>,

    /// Take locks of other kinds or number than the archives have
    #[arg(long)]
    pub change_locks: bool,

    /// Sign merged archives with the OpenSSH Ed25519 private key in FILE, which --signer must list
    #[arg(long, value_name = "FILE")]
    pub sign: Option<PathBuf>,

    /// Hide the exact length of merged archives
    #[arg(long)]
    pub pad: bool,

    #[command(flatten)]
    pub writer: WriterArgs,

    #[command(flatten)]
    pub keys: KeyArgs,
}
