use std::ffi::OsString;
use std::path::PathBuf;

use super::groups::{KeyArgs, NightArgs};

const EXAMPLES: &str = "\
Examples:
  sivcrypt unpack -k backup.key home.siv -C restored
  sivcrypt unpack -k backup.key /mnt/backups --at 12 -C restored --only etc/fstab --only 'srv/*.db'
  sivcrypt unpack -k backup.key --salvage damaged.siv -C rescued

Nothing is written outside DIR, and nothing gets its name until all that was read is verified.
Owners are restored only by root. So are set-id bits and devices, if a key or a passphrase opened
the archive, or --signer matched.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct UnpackArgs {
    #[command(flatten)]
    pub night: NightArgs,

    /// Restore into DIR, which is made if need be
    #[arg(short = 'C', long, value_name = "DIR", default_value = ".")]
    pub directory: PathBuf,

    /// Restore only the names that match PATTERN, and all below them (repeatable)
    #[arg(long, value_name = "PATTERN")]
    pub only: Vec<OsString>,

    /// Leave out names that match PATTERN, as `pack` does (repeatable)
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<OsString>,

    /// Take the first N components off each name
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub strip_components: usize,

    /// Write the one file that --only names to standard output
    #[arg(short = 'c', long, requires = "only", conflicts_with_all = ["directory", "salvage", "verbose"])]
    pub stdout: bool,

    /// Name each entry that is restored
    #[arg(short, long)]
    pub verbose: bool,

    /// As root, restore set-id bits and devices even if only an identity opened the archive
    #[arg(long)]
    pub trust_archive: bool,

    /// Restore the newest version of each file that damage has left, and list those that are older or lost
    #[arg(long)]
    pub salvage: bool,

    /// Take owners by number, not by name
    #[arg(long)]
    pub numeric_owner: bool,

    /// Replace files, links and empty folders that exist
    #[arg(short, long)]
    pub force: bool,

    /// Do not wait for stable storage
    #[arg(long)]
    pub no_sync: bool,

    #[command(flatten)]
    pub keys: KeyArgs,
}
